package stats

import "math/rand/v2"

// A Pivot draws from a line of candidates, each with its own probability, by the ordered pivotal
// method (Deville and Tillé, 1998): neighbours compete for a place. If the probabilities add up to
// a whole number, exactly so many win.
type Pivot struct {
	// Unit stands for a probability of 1.
	Unit uint64

	holder int
	held   uint64
}

// Enter adds the next candidate, whose probability is below 1. It or an earlier one may now have won.
func (p *Pivot) Enter(newcomer int, chance uint64, random *rand.Rand) (winner int, hasWon bool) {
	total := p.held + chance
	switch {
	case chance == 0:
	case total < p.Unit:
		if p.held == 0 || random.Uint64N(total) < chance {
			p.holder = newcomer
		}
		p.held = total
	default:
		if random.Uint64N(2*p.Unit-total) < p.Unit-chance {
			p.holder, newcomer = newcomer, p.holder
		}
		p.held = total - p.Unit
		return newcomer, true
	}
	return 0, false
}
