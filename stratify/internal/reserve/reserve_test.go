package reserve

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"example.com/strata/internal/testkit"
	"example.com/strata/stats"
)

func TestChancesAddUpExactlyAndNoneIsZero(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 3000 {
		wants := make([]float64, 1+random.IntN(40))
		for i := range wants {
			wants[i] = math.Exp(float64(trial%30) * random.NormFloat64())
		}
		size, chances, sum := 1+random.Int64N(int64(len(wants))), make([]uint64, len(wants)), uint64(0)
		shareOut(chances, wants, size)
		for _, chance := range chances {
			if sum += chance; chance == 0 || chance > certain {
				t.Fatalf("trial %d has the chances %v", trial, chances)
			}
		}
		if sum != uint64(size)*certain {
			t.Fatalf("trial %d: %v do not add up to %d", trial, chances, size)
		}
	}
}

// admitted passes rows of one stratum, with the values 1 to count, through a gate without rules.
func admitted(count int, random *rand.Rand) (rows Rows) {
	batch := Batch{Strata: make([]int32, count), Values: make([][]float64, 1)}
	batch.AppendRow = func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(row+1), 10) }
	for row := range count {
		batch.Hashes, batch.Values[0] = append(batch.Hashes, random.Uint64()), append(batch.Values[0], float64(row+1))
	}
	var gate Gate
	gate.Open(NewRules(1, Outlook{}), func(int32) int32 { return -1 })
	gate.Admit(batch, 1)
	for _, some := range gate.Close([]int32{0}) {
		rows = append(rows, some.Segment)
	}
	return rows
}

func TestEachRowIsHeldAsOftenAsItsChanceSays(t *testing.T) {
	const count, trials = 1000, 1000
	random, rules := rand.New(rand.NewPCG(2, 2)), NewRules(1, Outlook{})
	rules.Add(100, count, func(int) stats.Summary { return stats.Summary{Count: count, Mean: 500, MeanAbs: 500, StdDev: 289} })
	var tenths [10]float64
	for range trials {
		for _, s := range admitted(count, random).Lower(rules) {
			for row, value := range s.values[0] {
				if string(s.textOf(row)) != strconv.Itoa(int(value)) {
					t.Fatalf("the value %v has the text %s", value, s.textOf(row))
				}
				tenths[int(value-1)*10/count] += 1 / float64(s.chance[row]) / (count / 10) / trials
			}
		}
	}
	for _, tenth := range tenths {
		testkit.Near(t, "the mean weight", tenth, 1, 0.04)
	}
}

func TestASegmentIsReadAsItWasWritten(t *testing.T) {
	written := admitted(300, rand.New(rand.NewPCG(3, 3)))[0]
	data := written.Append(nil)
	read, err := ReadSegment(data, 1)
	if testkit.Check(t, err); !reflect.DeepEqual(read, written) {
		t.Error("it differs")
	}
	_, err = ReadSegment(data[:len(data)-1], 1)
	testkit.Fails(t, err, "damaged")
}
