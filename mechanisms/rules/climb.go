package rules

import (
	"math"
	"slices"
)

// slot is a place in a list: the episodes that get that far, and the score of each under the rules below.
type slot struct {
	*search
	reach set
	rival []float64
}

// move confines an axis to some bins, or frees it. Worth is that of the whole rule afterwards.
type move struct {
	axis  int
	bins  []int
	worth float64
}

func (s slot) worth(t *tally, price float64) float64 {
	if s.only != anyClass && t.leaning() != s.only {
		return math.Inf(-1)
	}
	return s.fit(t.classes) - t.rival - s.tariff*price*t.inflation()
}

func (s slot) worthOf(sh shape) float64 {
	t := s.newTally()
	for i := range sh.among(s.reach).all {
		t.add(&s.samples[i], s.rival[i])
	}
	return s.worth(t, s.price(sh))
}

// climb adds, drops or changes one term at a time, for as long as the rule gains by it.
func (s slot) climb(sh shape) shape {
	const mostSteps = 20
	worth := s.worthOf(sh)
	for range mostSteps {
		best := move{axis: -1, worth: worth + negligible}
		for _, m := range s.moves(sh) {
			if m.worth > best.worth {
				best = m
			}
		}
		if best.axis < 0 {
			break
		}
		sh, worth = s.with(sh, best.axis, best.bins), best.worth
	}
	return sh
}

// moves returns the most promising changes along each axis.
func (s slot) moves(sh shape) (moves []move) {
	inside := slices.AppendSeq(s.members[:0], sh.among(s.reach).all)
	for at := range s.axes {
		x, members, others, current := &s.axes[at], inside, sh, sh.bins(at)
		if current != nil {
			others = sh.without(at)
			members = slices.AppendSeq(inside[len(inside):], others.among(s.reach).all)
		}
		sc := scan{s, at, s.histogram[:x.bins], s.price(others) + s.axisPrice()}
		for b := range sc.bins {
			sc.bins[b].reset()
		}
		for _, i := range members {
			sc.bins[x.bin[i]].add(&s.samples[i], s.rival[i])
		}
		s.effort += int64(len(members) + binEffort*x.bins*s.classes)
		if current != nil && len(others) > 0 {
			moves = append(moves, move{at, nil, s.worthOf(others)})
		}
		if x.Numeric {
			moves = append(moves, sc.interval(current))
		} else {
			moves = append(moves, sc.wordLists(current)...)
		}
	}
	return moves
}
