package pages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"example.com/strata/internal/base/fault"
	"example.com/strata/internal/base/value"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/typed"
)

// A written chunk is encoded by the library, and so not by the code under test.
type written struct {
	leaf Leaf
	meta format.ColumnMetaData
	data []byte
	// want has each entry's text, which is empty for null.
	want []string
	// bodies has the offset of each page's body.
	bodies []int

	isV2, hasChecksums, hasFrames bool
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func (w *written) compress(data []byte) []byte {
	codec := codecs[w.meta.Codec]
	if codec == nil || len(data) == 0 {
		return data
	}
	if w.meta.Codec != format.Lz4 || !w.hasFrames {
		return must(codec.Encode(nil, data))
	}
	var framed []byte
	for frame := range slices.Chunk(data, 900) {
		framed = binary.BigEndian.AppendUint32(framed, uint32(len(frame)))
		for block := range slices.Chunk(frame, 400) {
			packed := must(codec.Encode(nil, block))
			framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(packed))), packed...)
		}
	}
	return framed
}

func (w *written) addPage(header format.PageHeader, levels, content []byte) {
	body := slices.Concat(levels, w.compress(content))
	header.CompressedPageSize, header.UncompressedPageSize = int32(len(body)), int32(len(levels)+len(content))
	if w.hasChecksums {
		header.CRC = int32(crc32.ChecksumIEEE(body))
	}
	w.data = append(w.data, must(thrift.Marshal(new(thrift.CompactProtocol), &header))...)
	w.bodies, w.data = append(w.bodies, len(w.data)), append(w.data, body...)
}

func (w *written) addData(name format.Encoding, definitions []uint8, values []byte) {
	var levels []byte
	if w.leaf.MaxDefinition > 0 {
		levels = must((&rle.Encoding{BitWidth: 1}).EncodeLevels(nil, definitions))
	}
	count := int32(len(definitions))
	w.meta.NumValues += int64(count)
	if w.isV2 {
		page := format.DataPageHeaderV2{NumValues: count, Encoding: name, DefinitionLevelsByteLength: int32(len(levels))}
		w.addPage(format.PageHeader{Type: format.DataPageV2, DataPageHeaderV2: thrift.New(page)}, levels, values)
		return
	}
	if levels != nil {
		values = slices.Concat(binary.LittleEndian.AppendUint32(nil, uint32(len(levels))), levels, values)
	}
	page := format.DataPageHeader{NumValues: count, Encoding: name, DefinitionLevelEncoding: format.RLE}
	w.addPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(page)}, nil, values)
}

// textOf gives the value that a number stands for.
func (w *written) textOf(number int32) string {
	if w.leaf.Stored == format.ByteArray {
		return fmt.Sprint("é", number)
	}
	return fmt.Sprint(-1000 * int64(number))
}

func (w *written) encode(e encoding.Encoding, numbers []int32) []byte {
	var integers []int64
	var texts []byte
	offsets := []uint32{0}
	for _, number := range numbers {
		integers, texts = append(integers, -1000*int64(number)), append(texts, w.textOf(number)...)
		offsets = append(offsets, uint32(len(texts)))
	}
	if w.leaf.Stored == format.ByteArray {
		return must(e.EncodeByteArray(nil, texts, offsets))
	}
	return must(e.EncodeInt64(nil, integers))
}

// randomChunk has a dictionary, and pages that each use it or some other encoding.
func randomChunk(random *rand.Rand, pageRows int) *written {
	w := &written{isV2: random.IntN(2) == 0, hasChecksums: random.IntN(2) == 0, hasFrames: random.IntN(3) > 0}
	w.meta.Codec = []format.CompressionCodec{format.Uncompressed, format.Snappy, format.Gzip, format.Brotli, format.Zstd, format.Lz4Raw, format.Lz4, format.Lz4}[random.IntN(8)]
	w.leaf = Leaf{Stored: format.Int64, Type: value.Int64Type, MaxDefinition: min(random.IntN(4), 1)}
	names := []format.Encoding{format.RLEDictionary, format.Plain, format.DeltaBinaryPacked, format.ByteStreamSplit}
	if random.IntN(2) == 0 {
		w.leaf.Stored, w.leaf.Type = format.ByteArray, value.TextType
		names[2], names[3] = format.DeltaByteArray, format.DeltaLengthByteArray
	}
	dictionary := make([]int32, 1+random.IntN(pageRows<<3>>random.IntN(8)))
	for i := range dictionary {
		dictionary[i] = int32(i)
	}
	header := format.DictionaryPageHeader{NumValues: int32(len(dictionary))}
	w.addPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, nil, w.encode(&plain.Encoding{}, dictionary))
	for range 1 + random.IntN(5) {
		definitions, numbers := w.randomEntries(random, 1+random.IntN(pageRows), len(dictionary))
		switch name := names[random.IntN(len(names))]; {
		case len(numbers) == 0:
			w.addData(name, definitions, nil)
		case name == format.RLEDictionary:
			w.addData(name, definitions, must(new(rle.DictionaryEncoding).EncodeInt32(nil, numbers)))
		case name == format.Plain:
			w.addData(name, definitions, w.encode(&plain.Encoding{}, numbers))
		default:
			w.addData(name, definitions, w.encode(rarerEncodings[name], numbers))
		}
	}
	return w
}

func (w *written) randomEntries(random *rand.Rand, count, distinct int) (definitions []uint8, numbers []int32) {
	nullShare := []float64{0, 0.3, 1}[random.IntN(3)] * float64(w.leaf.MaxDefinition)
	changeShare, number := []float64{0.02, 1}[random.IntN(2)], int32(0)
	for range count {
		if random.Float64() < nullShare {
			definitions, w.want = append(definitions, 0), append(w.want, "")
			continue
		}
		if random.Float64() < changeShare {
			number = random.Int32N(int32(distinct))
		}
		definitions, numbers, w.want = append(definitions, 1), append(numbers, number), append(w.want, w.textOf(number))
	}
	return definitions, numbers
}

func (w *written) chunk() *Chunk {
	return &Chunk{File: bytes.NewReader(w.data), FileSize: int64(len(w.data)), Meta: &w.meta}
}

// read returns the texts of the next entries. Like the reader above it, it takes a panic for damage.
func read(column *Column, count int) (texts []string, err error) {
	defer fault.Recover(&err, "column")
	window, err := column.Read(count)
	if err != nil {
		return nil, err
	}
	for _, index := range window.Indexes {
		texts = append(texts, string(value.Append(nil, &column.leaf.Type, window.Values, int(index))))
	}
	return texts, nil
}

func (w *written) readAll() ([]string, error) {
	var column Column
	column.Open(&w.leaf, w.chunk(), false)
	return read(&column, len(w.want))
}

func TestAnyPagesGiveTheirValuesBetweenAnySkips(t *testing.T) {
	var column Column // It serves all chunks, as in a reader.
	typed.ForSeeds(t, 200, func(t *testing.T, random *rand.Rand) {
		w := randomChunk(random, 700)
		column.Open(&w.leaf, w.chunk(), false)
		for want := w.want; len(want) > 0; {
			count := min(1+random.IntN(1<<random.IntN(11)), len(want))
			if random.IntN(3) == 0 {
				testkit.Check(t, column.Skip(count))
			} else {
				got, err := read(&column, count)
				testkit.Check(t, err)
				typed.SameLines(t, got, want[:count])
			}
			want = want[count:]
		}
		if _, err := read(&column, 1); !errors.Is(err, ErrShort) {
			t.Errorf("beyond the end, the error is %v", err)
		}
	})
}

func TestAPageThatFailsItsChecksumIsRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		w := randomChunk(random, 50)
		if !w.hasChecksums {
			continue
		}
		w.data[w.bodies[random.IntN(len(w.bodies))]] ^= 1 << random.IntN(8)
		if _, err := w.readAll(); !errors.Is(err, errChecksum) {
			t.Fatalf("the error is %v", err)
		}
	}
}

func TestInt96GetsATypeThatHoldsItsValues(t *testing.T) {
	for texts, want := range map[[2]string]value.Type{
		{"1969-12-31T23:59:59.000001", "9999-12-31T00:00:00"}:      {Kind: value.Timestamp, Scale: value.Micros},
		{"2024-01-01T00:00:00", "1969-12-31T23:59:59.000000005"}:   {Kind: value.Timestamp, Scale: value.Nanos},
		{"1970-01-01T00:00:00.000000005Z", "9999-12-31T00:00:00Z"}: value.TextType,
	} {
		w := &written{leaf: Leaf{Stored: format.Int96}, want: texts[:]}
		for _, text := range texts {
			moment := must(time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(text, "Z")))
			midnight := moment.Truncate(24 * time.Hour)
			stored := binary.LittleEndian.AppendUint64(nil, uint64(moment.Sub(midnight)))
			w.addData(format.Plain, []uint8{1}, binary.LittleEndian.AppendUint32(stored, uint32(midnight.Unix()/86400+2_440_588)))
		}
		w.leaf.Type = must(Int96Type(w.leaf, []Chunk{*w.chunk()}))
		if !w.leaf.Type.Equal(want) {
			t.Errorf("%s are %+v, want %+v", texts, w.leaf.Type, want)
		}
		typed.SameLines(t, must(w.readAll()), w.want)
	}
}

// Damage to a page without a checksum may go unnoticed, but it must not crash, hang or lose entries.
func FuzzPages(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	var chunks []*written
	for i := range 64 {
		chunks = append(chunks, randomChunk(random, 40))
		f.Add(uint8(i), uint16(random.Uint32()), []byte{0xff, byte(i)})
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint16, damage []byte) {
		w := *chunks[int(which)%len(chunks)]
		w.data = slices.Clone(w.data)
		copy(w.data[int(at)%len(w.data):], damage)
		if got, err := w.readAll(); err == nil && len(got) != len(w.want) {
			t.Fatalf("%d of %d entries without an error", len(got), len(w.want))
		}
	})
}
