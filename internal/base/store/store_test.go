package store_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"example.com/strata/internal/base/store"
	"example.com/strata/internal/testkit"
	"example.com/strata/internal/testkit/storetest"
	_ "example.com/strata/rows/remote"
)

func TestRedact(t *testing.T) {
	for name, want := range map[string]string{
		"https://me:p@ss@host/a.csv?X-Amz-Signature=1#b": "https://host/a.csv",
		"HTTP://host?token=a@b":                          "HTTP://host",
		"s3://key:secret@bucket/a@b/part-?.csv":          "s3://bucket/a@b/part-?.csv",
		"data/what?.csv":                                 "data/what?.csv",
	} {
		if got := store.Redact(name); got != want {
			t.Errorf("%s becomes %s", name, got)
		}
	}
}

func randomObject(t *testing.T, fake *storetest.Fake, size int) (store.Object, []byte) {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	object, err := store.Stat(t.Context(), fake.Put("a", data))
	testkit.Check(t, err)
	return object, data
}

func TestAnyReadsGiveTheBytesWithinAnyLimits(t *testing.T) {
	fake := storetest.Start(t)
	object, data := randomObject(t, fake, 1<<20)
	const little = 100 << 10
	for _, limits := range []store.Limits{store.DefaultLimits, {Memory: little, Disk: 1 << 30}, {Memory: little, Disk: 3 * little}, {Memory: 1}} {
		fake.Bytes.Store(0)
		cache := store.NewCache(t.Context(), limits)
		reader := cache.NewReader(object)
		var group sync.WaitGroup
		for seed := range uint64(4) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 60 {
					begin, buffer := random.IntN(len(data)), make([]byte, random.IntN(40<<10))
					reader.Prefetch(store.Range{Begin: int64(begin + random.IntN(9000)), End: int64(begin + random.IntN(50000))})
					size, err := reader.ReadAt(buffer, int64(begin))
					want := data[begin:min(begin+len(buffer), len(data))]
					if !bytes.Equal(buffer[:size], want) || (err == nil) != (size == len(buffer)) {
						t.Errorf("%+v, seed %d: %d bytes at %d give %d, %v", limits, seed, len(buffer), begin, size, err)
					}
				}
			})
		}
		group.Wait()
		cache.Close()
		if hasRoom := limits.Disk >= object.Size; hasRoom != (fake.Bytes.Load() <= object.Size) {
			t.Errorf("%+v: %d bytes were downloaded of %d", limits, fake.Bytes.Load(), object.Size)
		}
	}
}

func TestReadsInOrderNeedFewRequests(t *testing.T) {
	fake := storetest.Start(t)
	object, data := randomObject(t, fake, 10<<20)
	cache := store.NewCache(t.Context(), store.DefaultLimits)
	defer cache.Close()
	for name, stream := range map[string]io.Reader{
		"a stream": cache.NewReader(object).Stream(), "small reads": io.NewSectionReader(cache.NewReader(object), 0, object.Size),
	} {
		fake.Requests.Store(0)
		got, err := io.ReadAll(stream)
		if err != nil || !bytes.Equal(got, data) || fake.Requests.Load() > 15 {
			t.Errorf("%s: %d bytes in %d requests, %v", name, len(got), fake.Requests.Load(), err)
		}
	}
}

func TestACutTransferGoesOnWhereItWas(t *testing.T) {
	fake := storetest.Start(t)
	object, data := randomObject(t, fake, 1<<20)
	fake.CutEvery.Store(2)
	buffer := make([]byte, len(data))
	testkit.Check(t, store.Read(t.Context(), object, buffer, 0))
	if !bytes.Equal(buffer, data) || fake.Faults.Load() != 1 || fake.Bytes.Load() != object.Size {
		t.Errorf("%d bytes were sent, with %d faults", fake.Bytes.Load(), fake.Faults.Load())
	}
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	fake := storetest.Start(t)
	object, _ := randomObject(t, fake, 100)
	fake.ThrottleEvery.Store(1)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	cache := store.NewCache(ctx, store.DefaultLimits)
	defer cache.Close()
	if _, err := cache.NewReader(object).ReadAt(make([]byte, 1), 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}
