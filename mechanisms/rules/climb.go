package rules

import (
	"math"
	"slices"
)

// tally sums up the episodes that a rule would take.
type tally struct {
	classes               []sums
	weight, squaredWeight float64
	// rival is their score under the rules that would otherwise take them.
	rival float64
}

func (t *tally) reset() { clear(t.classes); *t = tally{classes: t.classes} }

func (t *tally) merge(other *tally) {
	for c, s := range other.classes {
		t.classes[c].weight += s.weight
		t.classes[c].reward += s.reward
	}
	t.weight, t.squaredWeight, t.rival = t.weight+other.weight, t.squaredWeight+other.squaredWeight, t.rival+other.rival
}

func (t *tally) add(e *sample, rival float64) {
	t.classes[e.class].weight += e.weight
	t.classes[e.class].reward += e.weight * e.reward
	t.weight, t.squaredWeight, t.rival = t.weight+e.weight, t.squaredWeight+e.weight*e.weight, t.rival+rival
}

// inflation is the factor by which the weights overstate the evidence, and by which prices are therefore raised.
func (t *tally) inflation() float64 {
	if t.weight == 0 {
		return 1
	}
	return t.squaredWeight / t.weight
}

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

// scan looks along one axis, at the episodes that meet a rule's other terms.
type scan struct {
	slot
	axis  int
	bins  []tally
	fixed float64 // the price of all but the choice of bins
}

// interval moves each end in turn to its best place.
func (s scan) interval(current []int) move {
	first, last := 1, len(s.bins)-1
	if current != nil {
		first, last = current[0], current[len(current)-1]
	}
	low, lowWorth := s.sweep(last, -1)
	high, worth := s.sweep(first, +1)
	if lowWorth > worth {
		high, worth = s.sweep(low, +1)
	} else {
		low, worth = s.sweep(high, -1)
	}
	return move{s.axis, binRange(low, high), worth}
}

// sweep returns the best last bin, in some direction, of an interval that starts at another.
func (s scan) sweep(start, direction int) (end int, worth float64) {
	prices, t := s.axes[s.axis].prices, s.newTally()
	gain, tariff := 0.0, s.tariff
	end, worth = start, math.Inf(-1)
	for b := start; 1 <= b && b < len(s.bins); b += direction {
		if s.bins[b].weight > 0 {
			t.merge(&s.bins[b])
			gain, tariff = s.worth(t, 0), s.tariff*t.inflation()
		}
		if w := gain - tariff*(s.fixed+prices[min(start, b)-1]+prices[max(start, b)]); w > worth {
			end, worth = b, w
		}
	}
	return end, worth
}

// wordLists returns the few best single words, and the best lists of words that behave like the best one or the current ones.
func (s scan) wordLists(current []int) (moves []move) {
	const singles = 3
	price := s.fixed + s.axes[s.axis].wordsPrice(1)
	for b := 1; b < len(s.bins); b++ {
		if s.bins[b].weight == 0 {
			continue
		}
		if worth := s.worth(&s.bins[b], price); len(moves) < singles || worth > moves[singles-1].worth {
			moves = append(moves, move{s.axis, []int{b}, worth})
			sortByMerit(moves, func(m move) float64 { return m.worth })
			moves = moves[:min(singles, len(moves))]
		}
	}
	if moves != nil {
		moves = append(moves, s.wordsLike(moves[0].bins))
	}
	if current != nil {
		moves = append(moves, s.wordsLike(current))
	}
	return moves
}

// wordsLike ranks the words by what they would gain from the estimates of some, and takes the best number of them.
func (s scan) wordsLike(model []int) move {
	t := s.newTally()
	for _, b := range model {
		t.merge(&s.bins[b])
	}
	lines, gains, ranked := s.lines(t.classes), make([]float64, len(s.bins)), []int{}
	for b := 1; b < len(s.bins); b++ {
		gains[b] = -s.bins[b].rival
		for c, sum := range s.bins[b].classes {
			gains[b] += lines[c].slope*sum.reward + lines[c].intercept*sum.weight
		}
		if gains[b] > 0 {
			ranked = append(ranked, b)
		}
	}
	sortByMerit(ranked, func(b int) float64 { return gains[b] })
	best := move{s.axis, model, math.Inf(-1)}
	t.reset()
	for i, b := range ranked {
		t.merge(&s.bins[b])
		if worth := s.worth(t, s.fixed+s.axes[s.axis].wordsPrice(i+1)); worth > best.worth {
			best.bins, best.worth = ranked[:i+1], worth
		}
	}
	best.bins = slices.Sorted(slices.Values(best.bins))
	return best
}
