package avro

import "example.com/strata/internal/base/value"

const (
	uuidBytes     = 16
	durationBytes = 12
	// mostDecimalBytes keeps the conversion of digits, which is quadratic, quick.
	mostDecimalBytes = 1024
	secondsPerDay    = 24 * 60 * 60
)

// timeTypes are by the Avro type and the logical type.
var timeTypes = map[[2]string]value.Type{
	{"int", "date"}:                    {Kind: value.Date},
	{"int", "time-millis"}:             {Kind: value.Time, Scale: value.Millis},
	{"long", "time-micros"}:            {Kind: value.Time, Scale: value.Micros},
	{"long", "timestamp-millis"}:       {Kind: value.Timestamp, Scale: value.Millis, Zone: "UTC"},
	{"long", "timestamp-micros"}:       {Kind: value.Timestamp, Scale: value.Micros, Zone: "UTC"},
	{"long", "timestamp-nanos"}:        {Kind: value.Timestamp, Scale: value.Nanos, Zone: "UTC"},
	{"long", "local-timestamp-millis"}: {Kind: value.Timestamp, Scale: value.Millis},
	{"long", "local-timestamp-micros"}: {Kind: value.Timestamp, Scale: value.Micros},
	{"long", "local-timestamp-nanos"}:  {Kind: value.Timestamp, Scale: value.Nanos},
}

// applyLogicalType ignores one that is unknown or does not suit the type, as Avro prescribes. A
// string that is called a UUID stays text, since nothing makes a writer put one there.
func (n *node) applyLogicalType(d definition) {
	logical, _ := get[string](d, "logicalType")
	if t, ok := timeTypes[[2]string{n.name, logical}]; ok {
		n.value = t
	}
	switch {
	case logical == "time-millis" && n.value.Kind == value.Time:
		n.safeBytes, n.low, n.high = 0, 0, secondsPerDay*1e3
	case logical == "time-micros" && n.value.Kind == value.Time:
		n.safeBytes, n.low, n.high = 0, 0, secondsPerDay*1e6
	case logical == "uuid" && n.kind == fixedKind && n.low == uuidBytes:
		n.value = value.Type{Kind: value.UUID}
	case logical == "duration" && n.kind == fixedKind && n.low == durationBytes:
		n.value = value.Type{Kind: value.Interval}
	case logical == "decimal" && n.value.Kind == value.Binary && n.low <= mostDecimalBytes:
		n.makeDecimal(d)
	}
}

func (n *node) makeDecimal(d definition) {
	precision, _ := get[int](d, "precision")
	scale, _ := get[int](d, "scale")
	if precision < 1 || scale < 0 || scale > min(precision, 2*mostDecimalBytes) {
		return
	}
	n.isDecimal, n.decimalScale, n.high = true, scale, min(n.high, mostDecimalBytes)
	if n.value = (value.Type{Kind: value.Decimal, Precision: precision, Scale: scale}); !n.value.IsValid() {
		n.value = value.TextType
	}
}
