package recordbatch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/strata/internal/testkit"
)

func build(t testing.TB, codec Codec, messages ...string) Batch {
	var builder Builder
	builder.Reset(&Stamp{ProducerID: 7, Codec: codec, HeaderKey: "mark", HeaderValue: "x"}, nil)
	for _, message := range messages {
		builder.Add([]byte(message))
	}
	batch, err := builder.Finish()
	testkit.Check(t, err)
	batch.Seal(0, 1000)
	return batch
}

func read(data []byte) (messages []string, err error) {
	batch, _, err := Next(data)
	if batch == nil {
		return nil, err
	}
	batch.IsAbort()
	var reader Reader
	for _ = reader.Reset(batch); reader.Next(); {
		messages = append(messages, string(reader.Value)+string(reader.Header("mark")))
	}
	return messages, reader.Err()
}

func TestEveryCodecReadsBack(t *testing.T) {
	messages := append(strings.Split(strings.Repeat("a,1 ", 300), " "), strings.Repeat("long", 50_000))
	for codec := None; codec <= Zstd; codec++ {
		batch := build(t, codec, messages...)
		got, err := read(batch)
		if testkit.Check(t, err); got[0] != "a,1x" || !slices.Equal(got[1:], messages[1:]) {
			t.Errorf("codec %d gives other messages", codec)
		}
		if got, err := read(batch[:len(batch)-1]); got != nil || err != nil {
			t.Errorf("codec %d: a cut batch gives %d messages, %v", codec, len(got), err)
		}
		batch[len(batch)/2] ^= 1
		if _, err := read(batch); !errors.Is(err, ErrCorrupt) {
			t.Errorf("codec %d: a flipped bit gives %v", codec, err)
		}
	}
}

func TestSequenceNumbersWrap(t *testing.T) {
	if next := build(t, None, "a", "b", "c").Seal(math.MaxInt32-1, 1000); next != 1 {
		t.Errorf("got %d", next)
	}
}

func TestDecompressionIsBounded(t *testing.T) {
	if _, err := Snappy.decompress(nil, binary.AppendUvarint(nil, 1<<31)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("snappy: %v", err)
	}
	for _, codec := range []Codec{Gzip, Zstd} {
		frame, err := codec.compress(nil, make([]byte, MaxBytes/64))
		testkit.Check(t, err)
		if _, err := codec.decompress(nil, bytes.Repeat(frame, 65)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("codec %d: %v", codec, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for codec := None; codec <= Zstd; codec++ {
		f.Add([]byte(build(f, codec, "a,1", "", "bb,22")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < headerSize {
			return
		}
		// With a right length and checksum, the damage reaches the records.
		batch := Batch(slices.Clone(data))
		binary.BigEndian.PutUint32(batch[atLength:], uint32(len(batch)-atLeaderEpoch))
		batch.Seal(0, 1000)
		if messages, err := read(batch); err == nil && len(messages) != int(batch.Count()) {
			t.Fatalf("%d messages in a batch of %d", len(messages), batch.Count())
		}
	})
}
