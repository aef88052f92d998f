package rules

import (
	"math"
	"slices"
)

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
