//go:build cgo

package sqlengine

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"example.com/strata/internal/base/encode"
)

// Text writes a value of a result whose column has that type. Null is empty, a BLOB is base64,
// and lists and structs are JSON.
func Text(value any, kind string) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return string(encode.Float(nil, v, 64))
	case []byte:
		if kind == "UUID" {
			return (*duckdb.UUID)(v).String()
		}
		return base64.StdEncoding.EncodeToString(v)
	case time.Time:
		layouts := map[string]string{"DATE": time.DateOnly, "TIME": "15:04:05.999999", "TIMESTAMPTZ": "2006-01-02 15:04:05.999999Z07:00"}
		if layout, special := layouts[kind]; special {
			return v.Format(layout)
		}
		return v.Format("2006-01-02 15:04:05.999999999")
	case duckdb.Interval:
		return fmt.Sprintf("%d months %d days %v seconds", v.Months, v.Days, float64(v.Micros)/1e6)
	case []any, map[string]any, duckdb.OrderedMap:
		return string(JSON(value, kind))
	}
	return fmt.Sprint(value)
}

// JSON writes a value of a result as JSON.
func JSON(value any, kind string) []byte {
	encoded, err := json.Marshal(jsonValue(value, kind))
	if err != nil {
		return encode.JSONString(nil, fmt.Sprint(value))
	}
	return encoded
}

func jsonValue(value any, kind string) any {
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return Text(v, kind)
		}
	case duckdb.Decimal:
		return json.Number(v.String())
	case []byte, time.Time, duckdb.Interval:
		return Text(v, kind)
	case []any:
		for i := range v {
			v[i] = jsonValue(v[i], "")
		}
	case map[string]any:
		for key := range v {
			v[key] = jsonValue(v[key], "")
		}
	}
	return value
}
