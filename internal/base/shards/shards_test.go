package shards

import (
	"fmt"
	"reflect"
	"testing"

	"example.com/strata/internal/testkit"
)

func TestKeysSpreadEvenlyAndAlikeOnEveryMachine(t *testing.T) {
	var counts [7]float64
	for i := range 70_000 {
		counts[Of(fmt.Append(nil, i), len(counts))]++
	}
	for _, count := range counts {
		testkit.Near(t, "the keys of a shard", count, 10_000, 0.05)
	}
	// This is XXH3's published hash of no bytes, so the hash has no seed of the process.
	if got := Of(nil, 1000); got != 0x2d06800538d394c2%1000 {
		t.Errorf("the empty key is in shard %d", got)
	}
}

func TestShardsReadBackAndACutOneDoesNot(t *testing.T) {
	parts := []map[string][]byte{{"a": {0, 0xfe}}, {}, {"": {1}, "b": {2}}}
	encoded, err := EncodeAll(parts)
	testkit.Check(t, err)
	for i, shard := range encoded {
		got, err := Decode[map[string][]byte](shard)
		testkit.Check(t, err)
		if !reflect.DeepEqual(got, parts[i]) {
			t.Errorf("got %v, want %v", got, parts[i])
		}
		if _, err := Decode[map[string][]byte](shard[:len(shard)-1]); err == nil {
			t.Errorf("shard %d is read without its end", i)
		}
	}
	if _, err := EncodeAll([]any{func() {}, 1}); err == nil {
		t.Error("an error is lost to the shard after it")
	}
}
