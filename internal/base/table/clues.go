package table

import (
	"math"
	"slices"

	"example.com/strata/internal/base/number"
)

// enterFile forgets what is known when another file starts, since each must prove its own
// convention. The partitions of a topic are one input.
func (c *numberColumn) enterFile(frame *Frame) {
	if frame.Offsets == nil && frame.part != c.file && !c.isStrataText {
		c.file, c.fileStart, c.known = frame.part, len(c.evidence), number.Known{}
	}
}

func (c *numberColumn) has(sign clue) bool { return c.evidence[c.fileStart:].find(sign) != nil }

// note keeps the i-th of the rows as a witness, if it is the file's first.
func (c *numberColumn) note(sign clue, text []byte, rows *selection, i int) {
	if !c.has(sign) {
		c.evidence = append(c.evidence, witness{sign, string(text), rows.frame.place(rows.frameRow(i)), c.file})
	}
}

var markSymbols = [256]string{'.': ".", ',': ","}

// learn keeps what the i-th of the rows shows of the column's convention.
func (c *numberColumn) learn(reading number.Reading, text []byte, rows *selection, i int) {
	if slices.Contains(c.missingNumbers, reading.Value) && reading.Open == 0 && reading.Mark != c.mark {
		return
	}
	for _, sign := range [...]clue{{provesMark, markSymbols[reading.Mark]}, {readsBothWays, markSymbols[reading.Open]}, {hasCurrency, reading.Currency}} {
		if sign.Symbol != "" {
			c.note(sign, text, rows, i)
		}
	}
	c.known.Mark = c.known.Mark || reading.Mark == c.mark
	c.known.Open = c.known.Open || reading.Open == c.mark
}

// learnWholes looks for a whole number, and for one like 1.200, while the mark is in doubt. A program
// that writes fractions gives all their zeros or none, so it never writes both.
func (c *numberColumn) learnWholes(data []byte, spans []Span, values []float64, rows *selection) {
	if c.known.Mark || c.strict || c.typed || c.mark != '.' {
		return
	}
	needsWhole := !c.has(clue{Kind: isWhole})
	needsZero := c.known.Open && !c.has(clue{Kind: endsInZero})
	for i := 0; i < len(spans) && (needsWhole || needsZero); i++ {
		text := data[spans[i].Begin:spans[i].End]
		size := len(text)
		isPlainFraction := size > len(".200") && text[size-len(".200")] == '.' && text[size-1]-'0' <= 9
		if math.IsNaN(values[i]) || isPlainFraction && (!needsZero || text[size-1] != '0') {
			continue
		}
		reading, ok := number.Parse(text, '.')
		switch {
		case !ok || reading.Mark != 0 || slices.Contains(c.missingNumbers, reading.Value):
		case reading.Open == '.' && text[slices.Index(text, '.')+len("200")] == '0':
			c.note(clue{Kind: endsInZero}, text, rows, i)
			needsZero = false
		case reading.Open == 0 && !slices.Contains(text, 'e') && !slices.Contains(text, 'E'):
			c.note(clue{Kind: isWhole}, text, rows, i)
			needsWhole = false
		}
	}
}
