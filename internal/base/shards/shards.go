// Package shards encodes the parts of a state that travel between the machines of one job.
package shards

import (
	"bytes"
	"encoding/gob"

	"github.com/zeebo/xxh3"
)

// Of returns the shard of a group's key, which is the same on every machine.
func Of(key []byte, count int) int { return int(xxh3.Hash(key) % uint64(count)) }

// Encode returns a value as a gob.
func Encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(value)
	return encoded.Bytes(), err
}

// EncodeAll encodes each of the shards.
func EncodeAll[T any](shards []T) (encoded [][]byte, err error) {
	encoded = make([][]byte, len(shards))
	for i := 0; i < len(shards) && err == nil; i++ {
		encoded[i], err = Encode(shards[i])
	}
	return encoded, err
}

// Decode reads what Encode wrote.
func Decode[T any](encoded []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value)
	return value, err
}
