// Package series remembers the recent past of a signal.
package series

import "sort"

// Trace is the last few values of a signal, joined by straight lines.
// Only NewTrace allocates.
type Trace struct {
	ring   []knot // its length is a power of two
	pushed int    // index after the newest knot; it wraps with the ring
	count  int
}

type knot struct{ t, value float64 }

// NewTrace returns a trace that remembers at least n values.
func NewTrace(n int) Trace {
	size := 2
	for size < n {
		size *= 2
	}
	return Trace{ring: make([]knot, size)}
}

// Reset forgets every value.
func (tr *Trace) Reset() { tr.count = 0 }

// Push adds the value at time t, which must be later than the last one.
func (tr *Trace) Push(t, value float64) {
	tr.ring[tr.pushed] = knot{t, value}
	tr.pushed = (tr.pushed + 1) & (len(tr.ring) - 1)
	tr.count = min(tr.count+1, len(tr.ring))
}

// knot returns the i-th oldest knot.
func (tr *Trace) knot(i int) knot { return tr.ring[(tr.pushed-tr.count+i)&(len(tr.ring)-1)] }

// Last returns the newest value, or 0 if there is none.
func (tr *Trace) Last() float64 {
	if tr.count == 0 {
		return 0
	}
	return tr.knot(tr.count - 1).value
}

// At returns the value at time t. The first and last lines go on beyond the ends, so the
// trace of an integral keeps the rate that it had there.
func (tr *Trace) At(t float64) float64 {
	if tr.count < 2 {
		return tr.Last()
	}
	i := sort.Search(tr.count-2, func(i int) bool { return tr.knot(i+1).t >= t })
	a, b := tr.knot(i), tr.knot(i+1)
	return a.value + (b.value-a.value)*(t-a.t)/(b.t-a.t)
}
