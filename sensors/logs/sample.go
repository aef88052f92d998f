package logs

import (
	"cmp"
	"math"
	"slices"
)

// sampleSize places a quantile to within about 2%.
const sampleSize = 4096

// sample keeps an even spread of a stream of any length.
type sample[T any] struct {
	kept   []T
	seen   int
	halved int // how often every second value has been dropped
}

func (s *sample[T]) add(v T) {
	if s.seen++; (s.seen-1)&(1<<s.halved-1) != 0 {
		return
	}
	if s.kept = append(s.kept, v); len(s.kept) == sampleSize {
		for i := range sampleSize / 2 {
			s.kept[i] = s.kept[2*i]
		}
		s.kept = s.kept[:sampleSize/2]
		s.halved++
	}
}

type weighted struct{ value, weight float64 }

// distribution is a set of weighted values.
type distribution []weighted

func (d distribution) total() (sum float64) {
	for _, w := range d {
		sum += w.weight
	}
	return sum
}

// quantile returns the least value that has a share q of the weight at or below it, or
// NaN if there are no values. It sorts them.
func (d distribution) quantile(q float64) float64 {
	slices.SortFunc(d, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	rest := q * d.total()
	for i, w := range d {
		if rest -= w.weight; rest <= 0 || i == len(d)-1 {
			return w.value
		}
	}
	return math.NaN()
}
