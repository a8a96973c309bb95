package expr

import (
	"bytes"
	"regexp"
	"strings"
	"time"
)

func init() {
	functions["strftime"] = function{2, 2, 0, strftime}
	functions["strptime"] = function{2, 2, 1, strptime}
}

// goLayouts has the layout of package time for each code that strftime and strptime know.
var goLayouts = map[string]string{
	"%Y": "2006", "%y": "06", "%m": "01", "%d": "02", "%H": "15", "%I": "03", "%M": "04", "%S": "05",
	"%p": "PM", "%b": "Jan", "%B": "January", "%a": "Mon", "%A": "Monday",
}

var layoutPiece = regexp.MustCompile(`(?s)%.?|[^%]+`)

// readLayout cuts a layout into codes and the texts between them.
func readLayout(layout *node) []string {
	pieces := layoutPiece.FindAllString(layout.constantText(), -1)
	for _, piece := range pieces {
		if piece[0] == '%' && goLayouts[piece] == "" {
			layout.refuse("there is no code %s; the codes are %%Y, %%y, %%m, %%b, %%B, %%d, %%a, %%A, %%H, %%I, %%p, %%M and %%S", piece)
		}
	}
	return pieces
}

func strftime(at place, args []*node) *node {
	x, pieces := asTimestamp(at, args[0]), readLayout(args[1])
	layouts := make([]string, len(pieces))
	for i, piece := range pieces {
		layouts[i] = goLayouts[piece]
	}
	return textNode(at, func(dst []byte, row int) []byte {
		moment := time.UnixMicro(x.Integers[row]).UTC()
		for i, layout := range layouts {
			if layout == "" {
				dst = append(dst, pieces[i]...)
			} else {
				dst = moment.AppendFormat(dst, layout)
			}
		}
		return dst
	}, x)
}

func strptime(at place, args []*node) *node {
	x, pieces := asText(at, args[0]), readLayout(args[1])
	return partial(at, timestampType, "the text does not fit the layout", func(n *node, row int) (ok bool) {
		n.Integers[row], ok = parseByLayout(x.Text(row), pieces)
		return ok
	}, x, args[1])
}

// A reading is the fields of a timestamp, as far as they have been read.
type reading struct {
	rest                                   []byte
	year, month, day, hour, minute, second int
	// half is 1 before noon, 2 after it, and 0 if the text does not say.
	half int
	ok   bool
}

// parseByLayout is not left to package time, which would find codes in the layout's plain text.
func parseByLayout(text []byte, pieces []string) (micros int64, ok bool) {
	r := reading{rest: bytes.TrimSpace(text), year: 1900, month: 1, day: 1, ok: true}
	for _, piece := range pieces {
		r.read(piece)
	}
	if r.half > 0 {
		r.ok = r.ok && r.hour <= 12
		r.hour = r.hour%12 + 12*(r.half-1)
	}
	moment := time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second, 0, time.UTC)
	return moment.UnixMicro(), r.ok && len(r.rest) == 0 && moment.Day() == r.day
}

func (r *reading) read(piece string) {
	switch piece {
	case "%Y":
		r.year = r.number(0, 9999)
	case "%y":
		const firstOfLastCentury = 69
		if r.year = 2000 + r.number(0, 99); r.year >= 2000+firstOfLastCentury {
			r.year -= 100
		}
	case "%m":
		r.month = r.number(1, 12)
	case "%d":
		r.day = r.number(1, 31)
	case "%H":
		r.hour = r.number(0, 23)
	case "%I":
		r.hour = r.number(1, 12)
	case "%M":
		r.minute = r.number(0, 59)
	case "%S":
		r.second = r.number(0, 59)
	case "%p":
		r.half = r.word(2, func(i int) string { return [...]string{"AM", "PM"}[i-1] })
	case "%B":
		r.month = r.word(12, func(i int) string { return time.Month(i).String() })
	case "%b":
		r.month = r.word(12, func(i int) string { return time.Month(i).String()[:3] })
	case "%A":
		r.word(7, func(i int) string { return time.Weekday(i - 1).String() })
	case "%a":
		r.word(7, func(i int) string { return time.Weekday(i - 1).String()[:3] })
	default:
		r.plain(piece)
	}
}

// number reads up to as many digits as the greatest value has.
func (r *reading) number(least, greatest int) int {
	x, size, most := 0, 0, len("99")
	if greatest > 99 {
		most = len("9999")
	}
	for ; size < min(most, len(r.rest)) && r.rest[size]-'0' <= 9; size++ {
		x = 10*x + int(r.rest[size]-'0')
	}
	r.rest, r.ok = r.rest[size:], r.ok && size > 0 && least <= x && x <= greatest
	return x
}

// word reads one of so many names, in any case, and returns its number from 1.
func (r *reading) word(count int, nameOf func(i int) string) int {
	for i := 1; i <= count; i++ {
		if name := nameOf(i); len(r.rest) >= len(name) && strings.EqualFold(string(r.rest[:len(name)]), name) {
			r.rest = r.rest[len(name):]
			return i
		}
	}
	r.ok = false
	return 1
}

// plain reads text in which a space stands for one or more.
func (r *reading) plain(text string) {
	for i := range len(text) {
		switch {
		case text[i] == ' ' && i > 0 && text[i-1] == ' ':
		case len(r.rest) == 0 || r.rest[0] != text[i]:
			r.ok = false
		case text[i] == ' ':
			r.rest = bytes.TrimLeft(r.rest, " ")
		default:
			r.rest = r.rest[1:]
		}
	}
}
