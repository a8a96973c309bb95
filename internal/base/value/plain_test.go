package value

import (
	"math/rand/v2"
	"testing"
	"time"

	"example.com/strata/internal/base/number"
)

func TestPlainMomentsAreReadAsAnyOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		size := []uint32{DateSize, MinutesSize, SecondsSize}[random.IntN(3)]
		first := time.Unix(random.Int64N(198*365*secondsPerDay)-69*365*secondsPerDay, 0).UTC().Format(time.DateTime)[:size]
		// The second cell differs from the first in one byte at most.
		data := append(make([]byte, 0, 64), first+first...)
		const letters = "01234569-: T/\xb0"
		data[size+random.Uint32N(size)] = letters[random.IntN(len(letters))]
		out := make([]int64, 2)
		count := ReadPlainMoments(data, []number.Span{{End: size}, {Begin: size, End: 2 * size}}, size, ' ', out)
		moment, ok := ParseMoment(data[size:])
		year := time.Unix(moment.Seconds, 0).UTC().Year()
		isPlain := ok && moment.Separator != 'T' && moment.Zone == 0 && year >= firstPlainYear && year < firstPlainYear+plainYears
		want := moment.Seconds * 1e6
		if size == DateSize {
			want = moment.Seconds / secondsPerDay
		}
		if count == 0 || isPlain != (count == 2) || isPlain && out[1] != want {
			t.Fatalf("%q: %d cells, %v, want %d", data, count, out, want)
		}
	}
}

func TestTimestampsAreWrittenAsPackageTimeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		scale := Millis * random.IntN(4)
		ticks := int64(random.Uint64()) >> (random.IntN(40) + 21 - 2*scale) / 100 * 100
		seconds, fraction := FloorDivide(ticks, powersOfTen[scale])
		want := time.Unix(seconds, fraction*powersOfTen[Nanos-scale]).UTC().Format(time.RFC3339Nano)
		if got := appendTimestamp([]byte("10"), ticks, scale, true); string(got) != "10"+want {
			t.Fatalf("%s, want %s", got[2:], want)
		}
	}
}
