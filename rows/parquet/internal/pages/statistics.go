package pages

import (
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/value"
)

// Text returns a value of a chunk's statistics as the text of a type, and false if there is none.
// The leaf has numbers or text.
func Text(leaf *Leaf, kind *value.Type, stored []byte) (string, bool) {
	if leaf.Stored == format.ByteArray || leaf.Stored == format.FixedLenByteArray {
		return string(stored), stored != nil
	}
	var v values
	v.reset(leaf)
	if len(stored) != v.stored {
		return "", false
	}
	_, err := v.take(stored, 1, true)
	return string(value.Append(nil, kind, v.array(), 1)), err == nil
}
