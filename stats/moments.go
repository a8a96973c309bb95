package stats

import (
	"math"

	"golang.org/x/sys/cpu"

	"example.com/strata/internal/base/large"
	"example.com/strata/internal/base/vector"
)

type farWindow struct {
	window
	exponent int // the lowest that it takes
	next     *farWindow
}

// Moments accumulates count, sum, sum of |x| and sum of x² for many groups, without rounding.
// The zero value has no groups.
type Moments struct {
	// groups has no pointers, so that the garbage collector never reads it.
	groups []groupMoments
	// far is empty until some value lies outside the home window.
	far      []*farWindow
	farCount int64
}

type groupMoments struct {
	home           window
	_              uint64 // makes it two cache lines
	count, missing int64
	// The extremes are kept as order keys, the least complemented, so that zero means none.
	notLeast, greatest uint64
}

// Extend makes sure that there are so many groups.
func (m *Moments) Extend(groups int) { m.groups = large.Extend(m.groups, groups) }

// Add adds each values[i] to the group groups[i].
func (m *Moments) Add(groups []int32, values []float64) {
	add := addHome
	if vector.AVX512 && cpu.X86.HasAVX512IFMA {
		add = addHomeVector
	} else if vector.AVX2 {
		add = addHomeInFours
	}
	large.Prefetch(m.groups, groups)
	if !add(m.groups, groups[:len(values)], values) {
		return
	}
	for i, x := range values {
		if g, raw := &m.groups[groups[i]], math.Float64bits(x); homeShift(raw) >= windowExponents && x == x && x != 0 {
			exponent, mantissa, shift := farPlace(raw)
			g.add(m.farWindow(int(groups[i]), exponent), x, mantissa, shift)
		}
	}
}

// addHome adds the zeros, the missing values and those in the home window, and reports whether
// there are others.
func addHome(moments []groupMoments, groups []int32, values []float64) (skipped bool) {
	for i, x := range values {
		raw := math.Float64bits(x)
		mantissa, shift := raw&(1<<mantissaBits-1)|1<<mantissaBits, homeShift(raw)
		if raw<<1 == 0 {
			mantissa, shift = 0, 0
		}
		switch g := &moments[groups[i]]; {
		case shift < windowExponents:
			g.add(&g.home, x, mantissa, shift)
		case x != x:
			g.missing++
		default:
			skipped = true
		}
	}
	return skipped
}

// addHomeInFours is [addHome] with AVX2, whose loop leaves the carries and the last rows to this one.
func addHomeInFours(moments []groupMoments, groups []int32, values []float64) (skipped bool) {
	for {
		done, hasSkipped := addFours(moments, groups, values)
		if done == 0 {
			return addHome(moments, groups, values) || skipped
		}
		for _, group := range groups[done-4 : done] {
			moments[group].home.carry()
		}
		groups, values, skipped = groups[done:], values[done:], skipped || hasSkipped
	}
}

func homeShift(raw uint64) uint64 { return raw<<1>>(mantissaBits+1) - homeExponent }

// add counts x, whose magnitude is mantissa·2^shift in the window's unit.
func (g *groupMoments) add(w *window, x float64, mantissa, shift uint64) {
	g.count++
	g.notLeast, g.greatest = max(g.notLeast, ^orderKey(x)), max(g.greatest, orderKey(x))
	w.add(mantissa, shift, math.Float64bits(x)>>63)
}

// farPlace returns the window's exponent, the integer and its shift for a value outside the home window.
func farPlace(raw uint64) (windowExponent int, mantissa, shift uint64) {
	exponent := int(raw << 1 >> (mantissaBits + 1))
	if mantissa = raw & (1<<mantissaBits - 1); exponent == 0 {
		exponent = 1 // subnormal
	} else {
		mantissa |= 1 << mantissaBits
	}
	above := (exponent + windowExponents - homeExponent%windowExponents) % windowExponents
	return exponent - above, mantissa, uint64(above)
}

func (m *Moments) firstFar(group int) *farWindow {
	if group < len(m.far) {
		return m.far[group]
	}
	return nil
}

func (m *Moments) farWindow(group, exponent int) *window {
	for w := m.firstFar(group); w != nil; w = w.next {
		if w.exponent == exponent {
			return &w.window
		}
	}
	m.far = large.Extend(m.far, len(m.groups))
	m.farCount++
	m.far[group] = &farWindow{exponent: exponent, next: m.far[group]}
	return &m.far[group].window
}

// Rows returns the number of a group's values, missing ones included.
func (m *Moments) Rows(group int) int64 { return m.groups[group].count + m.groups[group].missing }

// prefetchStep is how many groups are fetched ahead of a loop that jumps among them.
const prefetchStep = 256

// Merge adds each group i of other to the group into[i].
func (m *Moments) Merge(other *Moments, into []int32) {
	for from, group := range into {
		if from%prefetchStep == 0 {
			large.Prefetch(m.groups, into[from:min(from+prefetchStep, len(into))])
		}
		m.MergeGroup(int(group), other, from)
	}
}

// MergeGroup adds one group of other to a group.
func (m *Moments) MergeGroup(group int, other *Moments, from int) {
	m.groups[group].merge(&other.groups[from])
	for w := other.firstFar(from); w != nil; w = w.next {
		m.farWindow(group, w.exponent).merge(&w.window)
	}
}

// FarBytes returns the memory that very large and very small values take, beyond that of the groups.
func (m *Moments) FarBytes() int64 {
	// The summary's exact sums grow with each window too.
	const bytesEach = 112 + 32
	return m.farCount * bytesEach
}

func (g *groupMoments) merge(other *groupMoments) {
	g.count, g.missing = g.count+other.count, g.missing+other.missing
	g.notLeast, g.greatest = max(g.notLeast, other.notLeast), max(g.greatest, other.greatest)
	g.home.merge(&other.home)
}
