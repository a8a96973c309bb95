package pages

import (
	"encoding/binary"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func TestADamagedSizeAllocatesLittle(t *testing.T) {
	const huge = 1 << 30
	for codec, page := range map[format.CompressionCodec][]byte{
		format.Snappy: append(binary.AppendUvarint(nil, huge), 0, 'x'),
		format.Zstd:   append(binary.LittleEndian.AppendUint32([]byte("\x28\xb5\x2f\xfd\x80\x00"), huge), 9, 0, 0, 'x'),
		format.Lz4Raw: []byte("\x1fx\xff\xff"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decompress(codec, nil, page, 100)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > huge/16 {
			t.Errorf("%s allocates %d bytes, and says %v", codec, allocated, err)
		}
	}
}
