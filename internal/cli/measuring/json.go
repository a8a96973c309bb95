package measuring

import (
	"strconv"

	"example.com/strata/internal/base/encode"
	"example.com/strata/internal/base/keys"
	"example.com/strata/stratify"
)

// JSONEncoder returns a function that appends the i-th stratum as one JSON object. A mean and
// a deviation of no values are null.
func JSONEncoder(s *stratify.Statistics) func(dst []byte, i int) []byte {
	var keyNames, aggregateNames [][]byte
	opener := ""
	for _, key := range s.Spec.Keys {
		keyNames = append(keyNames, append(encode.JSONString([]byte(opener), key), ':'))
		opener = ","
	}
	opener = ""
	for _, aggregate := range s.Spec.Aggregates {
		aggregateNames = append(aggregateNames, append(encode.JSONString([]byte(opener), aggregate.Column), `:{"count":`...))
		opener = ","
	}
	closer := append(encode.Float([]byte(`,"gamma":`), s.Gamma, 64), '}')
	return func(dst []byte, i int) []byte {
		stratum := &s.Strata[i]
		dst = append(dst, `{"key":{`...)
		for column, name := range keyNames {
			dst = keys.AppendJSON(append(dst, name...), keys.Value(string(stratum.Key), column), s.Schema.Declared)
		}
		dst = strconv.AppendInt(append(dst, `},"count":`...), stratum.Rows, 10)
		dst = append(dst, `,"aggr":{`...)
		for j, name := range aggregateNames {
			summary := stratum.Aggregate(j)
			dst = strconv.AppendInt(append(dst, name...), summary.Count, 10)
			if summary.Count == 0 {
				dst = append(dst, `,"mean":null,"stddev":null}`...)
				continue
			}
			dst = encode.Float(append(dst, `,"mean":`...), summary.Mean, 64)
			dst = append(encode.Float(append(dst, `,"stddev":`...), summary.StdDev, 64), '}')
		}
		return append(encode.Float(append(dst, `},"gamma_i":`...), stratum.Gamma, 64), closer...)
	}
}
