package sketch

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/datasketches-go/kll"
)

// The sizes of a value in DataSketches' KLL sketches of floats and of doubles. Nothing else differs.
const (
	floatBytes  = 4
	doubleBytes = 8
)

// Bytes implements [Sketch]. It gives a sketch of 32-bit floats, as BigQuery does, unless a value
// is outside their range. Then it gives one of doubles, which BigQuery does not read.
func (k *KLL) Bytes() ([]byte, error) {
	if k.holds(isBeyondFloat32) {
		return k.encode(doubleBytes)
	}
	return k.encode(floatBytes)
}

func (k *KLL) encode(width int) ([]byte, error) {
	k.codec.width = width
	return k.sketch().ToSlice()
}

// losesDigits reports whether a reader of Bytes would know less of the values than the sketch does.
func (k *KLL) losesDigits() bool { return !k.isRounded && k.holds(isLong) && !k.holds(isBeyondFloat32) }

// holds reports whether any value in the library's sketch passes a test.
func (k *KLL) holds(test func(float64) bool) bool {
	sketch := k.sketch()
	if sketch.IsEmpty() {
		return false
	}
	for items := sketch.GetIterator(); items.Next(); {
		if test(items.GetQuantile()) {
			return true
		}
	}
	return test(must(sketch.GetMinItem())) || test(must(sketch.GetMaxItem()))
}

// setRange takes the exact least and greatest value, which show whether the bytes had rounded them.
func (k *KLL) setRange(least, greatest float64) {
	k.isRounded = k.isRounded || least != k.min || greatest != k.max
	k.min, k.max = least, greatest
}

// isTiny reports whether a float32 would hold fewer digits of x than usual, or none.
func isTiny(x float64) bool { return x != 0 && math.Abs(x) < 0x1p-126 }

func isBeyondFloat32(x float64) bool { return isTiny(x) || math.Abs(x) > math.MaxFloat32 }

// isShort reports whether x has so few digits that a float32 holds them, with one to spare.
func isShort(x float64) bool {
	if x == math.Trunc(x) && math.Abs(x) < 1e6 {
		return true
	}
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	return short == x && math.Abs(x) < 1<<24 && !isTiny(x)
}

func isLong(x float64) bool { return !isShort(x) }

// widen turns the float32 nearest to 0.1 back into 0.1, and leaves whole numbers as they are.
func widen(x float32) float64 {
	if exact := float64(x); exact == math.Trunc(exact) {
		return exact
	}
	return must(strconv.ParseFloat(strconv.FormatFloat(float64(x), 'g', -1, 32), 64))
}

// A floatCodec lets the library read and write a sketch's values in either width.
type floatCodec struct{ width int }

func (c *floatCodec) SizeOf(float64) int { return c.width }

func (c *floatCodec) SizeOfMany(_ []byte, _, count int) (int, error) { return count * c.width, nil }

func (c *floatCodec) SerializeOneToSlice(x float64) []byte {
	return c.SerializeManyToSlice([]float64{x})
}

func (c *floatCodec) SerializeManyToSlice(values []float64) []byte {
	data := make([]byte, 0, len(values)*c.width)
	for _, x := range values {
		if c.width == floatBytes {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(x)))
		} else {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(x))
		}
	}
	return data
}

// DeserializeManyFromSlice refuses a count that the bytes cannot hold, before it allocates by it.
func (c *floatCodec) DeserializeManyFromSlice(data []byte, offset, count int) ([]float64, error) {
	if count > (len(data)-offset)/c.width {
		return nil, errMalformed
	}
	values := make([]float64, count)
	for i := range values {
		field := data[offset+i*c.width:]
		if c.width == floatBytes {
			values[i] = widen(math.Float32frombits(binary.LittleEndian.Uint32(field)))
		} else {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(field))
		}
	}
	return values, nil
}

// decodeKLL tries both widths, since only the length of the bytes tells them apart.
func decodeKLL(data []byte) (Sketch, error) {
	k, err := decodeKLLOfWidth(data, floatBytes)
	if err != nil {
		return decodeKLLOfWidth(data, doubleBytes)
	}
	k.isRounded = k.holds(isLong)
	return k, nil
}

func decodeKLLOfWidth(data []byte, width int) (*KLL, error) {
	codec := &floatCodec{width}
	sketch, err := kll.NewKllItemsSketchFromSlice[float64](data, less, codec)
	if err != nil {
		return nil, err
	}
	if size, err := sketch.GetSerializedSizeBytes(); err != nil || size != len(data) {
		return nil, errMalformed
	}
	k := &KLL{fed: sketch, codec: codec, min: math.Inf(1), max: math.Inf(-1)}
	if sketch.IsEmpty() {
		return k, nil
	}
	k.min, k.max = must(sketch.GetMinItem()), must(sketch.GetMaxItem())
	weight := uint64(0)
	for items := sketch.GetIterator(); items.Next(); weight += uint64(items.GetWeight()) {
		if value := items.GetQuantile(); !(value >= k.min && value <= k.max) {
			return nil, errMalformed
		}
	}
	if weight != sketch.GetN() {
		return nil, errMalformed
	}
	return k, nil
}
