package road

import (
	"iter"
	"math"

	"roadforce/mechanisms/series"
)

// witness is a pass as a fit sees it: with its unknowns, and what is known of its noise.
type witness struct {
	*pass
	own    int // index of its trip's calibration among the fit's unknowns
	shifts int // index of its first shift
	knots  int // how many shifts it has, spaced evenly from its start to its end

	gust  float64 // m/s²
	doubt float64 // how much noisier than modelled its equations have proved, 1 or more

	pinned bool // its gains are held at the data sheet
	// outdated marks the blocks in which the road has changed since. It is nil if there are none.
	outdated []bool

	// The weighted sums of its equations' squared errors: of all, and of those under the brake.
	misfit, brakingMisfit float64
}

// calm is the least gust that a pass is granted, in m/s², so that none can claim to be exact.
const calm = 0.02

// knot returns the shift that comes before sample i, and how far i is on toward the next.
func (w *witness) knot(i int) (index int, fraction float64) {
	x := float64(i) / float64(len(w.along)) * float64(w.knots-1)
	return w.shifts + int(x), x - math.Floor(x)
}

// shift is how far sample i is moved along the path to agree with the other passes.
func (w *witness) shift(i int, unknowns []float64) float64 {
	k, fraction := w.knot(i)
	return unknowns[k]*(1-fraction) + unknowns[k+1]*fraction
}

func (w *witness) note(l link, misfit float64) {
	const lightest = 0.02 // m/s²
	w.misfit += misfit
	if m := &w.motion[w.first+l.sample]; m.brake.rise+m.brake.fall > lightest*m.duration {
		w.brakingMisfit += misfit
	}
}

// link says which two samples an equation joins.
type link struct {
	sample int        // index in the pass of the second
	x      [3]float64 // node positions of their start, their border and their end
	fresh  bool       // the equation before it is missing
}

// equations yields the pass's equations, in one buffer that it reuses.
func (f *fit) equations(w *witness) iter.Seq2[link, *equation] {
	return func(yield func(link, *equation) bool) {
		var e equation
		var x [3]float64
		fresh := true
		for i := range w.along {
			x = [3]float64{x[1], x[2], (w.along[i] + w.shift(i, f.unknowns)) / f.step}
			if i < 2 {
				continue
			}
			a, b := &w.motion[w.first+i-1], &w.motion[w.first+i]
			if !a.telling || !b.telling || min(x[0], x[1], x[2]) < 0 || max(x[0], x[1], x[2]) >= float64(f.nodes-1) ||
				(w.outdated != nil && w.outdated[int(x[1]/f.block)]) {
				fresh = true
				continue
			}
			e.between(a, b, x)
			if !yield(link{i, x, fresh}, &e) {
				return
			}
			fresh = false
		}
	}
}

// innovations yields the pass's equations, whitened.
func (f *fit) innovations(w *witness) iter.Seq2[link, *equation] {
	return func(yield func(link, *equation) bool) {
		filter := whitener{speedNoise: w.speedNoise, gustSize: w.gust}
		for l, e := range f.equations(w) {
			if l.fresh {
				filter.restart(w.motion[w.first+l.sample-1].duration)
			}
			filter.whiten(e, w.motion[w.first+l.sample].duration)
			if !yield(l, e) {
				return
			}
		}
	}
}

// measureGusts sets each witness's gust from how far it drifts from the fitted road in a few
// seconds. A pass that the others contradict thereby loses its weight.
func (f *fit) measureGusts() {
	const (
		span = 2 * gustMemory
		// The mean of a gust over that span has this share of its deviation.
		persistence = 0.75
	)
	var gusts []float64
	for _, w := range f.witnesses {
		var drifts []float64
		var drift, elapsed float64
		for l, e := range f.equations(w) {
			if l.fresh {
				drift, elapsed = 0, 0
			}
			drift += e.residual(f.road, f.calibration(w))
			if elapsed += e.own[offset]; elapsed < span {
				continue
			}
			// The road was fitted to this pass too, and hides its share of the drift.
			if others := float64(f.passes[int(l.x[1])] - 1); others > 0 {
				drifts = append(drifts, drift/elapsed/persistence*math.Sqrt((others+1)/others))
			}
			drift, elapsed = 0, 0
		}
		if w.gust = 0; len(drifts) >= 3 {
			w.gust = spread(drifts)
			gusts = append(gusts, w.gust)
		}
	}
	// None outweighs the usual pass: it would pull the road to itself, and then seem better still.
	usual := series.Median(gusts)
	for _, w := range f.witnesses {
		w.gust = max(w.gust, usual, calm)
	}
}
