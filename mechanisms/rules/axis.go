package rules

import (
	"math"
	"slices"
	"sort"
	"strconv"
)

// maxCuts places a threshold to within about half a percent of the episodes, and more finely in the tails.
const maxCuts = 256

// axis is an input with its values sorted into bins. Bin 0 holds the missing ones. Each other
// is a word or, for a number, bin b runs from edges[b-1] up to edges[b].
type axis struct {
	*series
	bin    []uint16 // of each episode
	bins   int
	edges  []float64
	prices []float64 // of naming each edge, in nats
	binary bool      // the numbers are 0 and 1
}

func newAxis(s *series, episodes int) axis {
	x := axis{series: s, bin: make([]uint16, episodes), bins: len(s.words) + 1}
	if !s.Numeric {
		copy(x.bin, s.codes)
		return x
	}
	sorted := slices.DeleteFunc(slices.Clone(s.numbers), math.IsNaN)
	slices.Sort(sorted)
	marks := slices.Compact(slices.Clone(sorted))
	x.binary = slices.Equal(marks, []float64{0, 1})
	if len(marks) > maxCuts {
		marks = marks[:0]
		for k := range maxCuts + 1 {
			share := (1 - math.Cos(math.Pi*float64(k)/maxCuts)) / 2
			marks = append(marks, sorted[int(share*float64(len(sorted)-1))])
		}
		marks = slices.Compact(marks)
	}
	x.cut(marks)
	for i, v := range s.numbers {
		if !math.IsNaN(v) {
			x.bin[i] = uint16(x.binOf(v))
		}
	}
	return x
}

// cut puts an edge at the roundest number between each pair of marks. An edge's price is halfway between the logarithms
// of how many there are and of how many are at least as round, so a threshold has no more digits than the episodes pay for.
func (x *axis) cut(marks []float64) {
	x.edges, x.prices = []float64{math.Inf(-1)}, []float64{0}
	var steps []float64
	for i := 1; i < len(marks); i++ {
		edge, step := roundest(marks[i-1], marks[i])
		x.edges, steps = append(x.edges, edge), append(steps, step)
	}
	for _, step := range steps {
		rivals := 0.0
		for _, other := range steps {
			if other >= step {
				rivals++
			}
		}
		x.prices = append(x.prices, boundPrice+math.Log(rivals*float64(len(steps)))/2)
	}
	x.edges, x.prices = append(x.edges, math.Inf(1)), append(x.prices, 0)
	x.bins = len(x.edges)
}

// roundest returns the number above low and up to high that is a multiple of the largest step of 1 or 5 times a power of ten.
func roundest(low, high float64) (edge, step float64) {
	const digits = 15 // that a float64 always holds
	if low < 0 && 0 <= high {
		return 0, math.Inf(1)
	}
	top := int(math.Ceil(math.Log10(max(-low, high))))
	for power := top; power > top-digits; power-- {
		for _, unit := range []float64{5, 1} {
			step = unit * math.Pow10(power)
			middle := math.Round((low + high) / 2 / step)
			for _, multiple := range []float64{middle, middle + 1} {
				// Parsing gives the very number that a table spells so, where multiplying would give 0.30000000000000004.
				edge, err := strconv.ParseFloat(strconv.FormatFloat(multiple*unit, 'f', 0, 64)+"e"+strconv.Itoa(power), 64)
				if err == nil && low < edge && edge <= high {
					return edge, step
				}
			}
		}
	}
	return high, 0
}

func (x *axis) binOf(v float64) int {
	return min(sort.Search(len(x.edges), func(i int) bool { return x.edges[i] > v }), x.bins-1)
}

// term writes some bins, which are in order, as a term.
func (x *axis) term(bins []int) Term {
	t := Term{Name: x.Name}
	switch {
	case !x.Numeric:
		for _, b := range bins {
			t.Words = append(t.Words, x.words[b-1])
		}
		slices.Sort(t.Words)
	case x.binary && len(bins) == 1:
		t.Low, t.High = float64(bins[0]-1), float64(bins[0]-1)
	default:
		t.Low, t.High = x.edges[bins[0]-1], x.edges[bins[len(bins)-1]]
	}
	return t
}

// binsOf returns those that a term touches, in order.
func (x *axis) binsOf(t Term) (bins []int) {
	if x.Numeric {
		return binRange(x.binOf(t.Low), x.binOf(t.High))
	}
	for _, word := range t.Words {
		if code := x.codeOf[word]; code > 0 {
			bins = append(bins, int(code))
		}
	}
	slices.Sort(bins)
	return bins
}

func binRange(first, last int) (bins []int) {
	for b := first; b <= last; b++ {
		bins = append(bins, b)
	}
	return bins
}

// price is that of naming some bins, in nats.
func (x *axis) price(bins []int) float64 {
	if x.Numeric {
		return x.prices[bins[0]-1] + x.prices[bins[len(bins)-1]]
	}
	return x.wordsPrice(len(bins))
}

// wordsPrice is a little more than the logarithm of the number of such lists. It grows with every
// word, so a list names the exceptions, and a word never seen goes with the rest.
func (x *axis) wordsPrice(n int) float64 {
	orders, _ := math.Lgamma(float64(n + 1))
	return float64(n)*(boundPrice+math.Log(float64(len(x.words)))) - orders
}
