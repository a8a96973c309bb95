package table

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/keys"
	"example.com/strata/internal/base/number"
	"example.com/strata/internal/base/value"
)

// maxSpellings bounds the distinct texts of a column that are compared. One with more holds
// measurements, and not codes.
const maxSpellings = 1 << 21

// spellings is a state that gathers the distinct texts of a query's key.
type spellings struct {
	texts keys.Table
}

func (s *spellings) areTooMany() bool { return s.texts.Len() > maxSpellings }

func (s *spellings) Add(batch *Batch) error {
	if !s.areTooMany() {
		FindKeys(batch, &s.texts, s.texts.Add)
	}
	return nil
}

func (s *spellings) merge(other *spellings) {
	if !s.areTooMany() {
		s.texts.AddAll(&other.texts)
	}
}

// findMerge names the first texts that are one float or one timestamp, or returns "".
func (s *spellings) findMerge(kind *ColumnType, rules Rules) string {
	if s.areTooMany() {
		return ""
	}
	type reading struct {
		number         float64
		seconds, nanos int64
	}
	first, missing := make(map[reading]int32, s.texts.Len()), rules.missingNumbers()
	var plain []byte
	for _, id := range keys.Order(s.texts.Len(), s.texts.Key) {
		text := s.texts.Key(int(id))
		if rules.IsMissing(text) {
			continue
		}
		var r reading
		if kind.Kind == value.Float {
			plain, _, _ = number.AppendPlain(plain[:0], text, kind.Mark[0])
			r.number, _ = strconv.ParseFloat(string(plain), 64) // The fold has read it.
			if value.IsRoundedInteger(plain, r.number) {
				return fault.Excerpt(text) + " has more digits than a number keeps"
			}
		} else {
			moment, _ := value.ParseMoment(text)
			r.seconds, r.nanos = moment.Seconds, moment.Nanos
		}
		if other, seen := first[r]; seen && !slices.Contains(missing, r.number) {
			return fmt.Sprintf("%s and %s are one value", fault.Excerpt(s.texts.Key(int(other))), fault.Excerpt(text))
		}
		first[r] = id
	}
	return ""
}
