package testkit

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// Lognormal writes a table of sales. Its amount, fee and stay are lognormal with σ = 2, and
// one in 5,000 is a thousand times larger.
func Lognormal(t testing.TB, rows int) string {
	random := rand.New(rand.NewPCG(7, 7))
	long := func() float64 {
		x := math.Exp(2 * random.NormFloat64())
		if random.IntN(5000) == 0 {
			x *= 1000
		}
		return x
	}
	var text strings.Builder
	text.WriteString("shop,amount,fee,stay,age,channel,product\n")
	for range rows {
		shop := int(12 * math.Pow(random.Float64(), 3))
		product := int(3000 * math.Pow(random.Float64(), 2))
		fmt.Fprintf(&text, "s%d,%.4g,%.4g,%.4g,%d,c%d,p%d\n", shop, long()*float64(1+product%3), long(), long(), 18+random.IntN(60), random.IntN(2+shop), product)
	}
	return File(t, "lognormal.csv", text.String())
}
