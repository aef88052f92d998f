// Package whatif answers from the map what a vehicle would do on a route, or would have done on a recorded pass.
// Each answer sums up runs in worlds that are drawn from the map's uncertainty.
package whatif

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Question is what both kinds have in common.
type Question struct {
	Profile *road.Profile
	Cell    float64
	// Payload is in kg, on top of the spec's mass.
	Payload float64
	// Now is the Unix time by which hazards have faded.
	Now float64
	// Runs is the number of worlds.
	Runs int
}

// Range is the median over the runs, and the range that nine in ten lie in.
type Range struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

func rangeOf(runs []run, value func(run) float64) Range {
	var values []float64
	for _, r := range runs {
		values = append(values, value(r))
	}
	slices.Sort(values)
	at := func(p float64) float64 { return math.Round(1e3*stat.Quantile(p, stat.Empirical, values, nil)) / 1e3 }
	return Range{at(0.5), at(0.05), at(0.95)}
}

// Mishap is a stall or a slide that some share of the runs had, between two distances.
type Mishap struct {
	Kind  string  `json:"kind"`
	From  float64 `json:"from_m"`
	To    float64 `json:"to_m"`
	Share float64 `json:"share"`
}

// The kinds of Mishap.
const (
	Stall = "stall"
	Slide = "slide"
)

// Answer is what the runs came to.
type Answer struct {
	// Finishes is the share that did not stall. Time and Energy are of those, if there are any.
	Finishes float64 `json:"finishes"`
	Time     Range   `json:"time_s"`
	// Energy is the drive's work at the wheels.
	Energy Range `json:"energy_kj"`
	// End is how far along the route a run ended, and EndSpeed how fast.
	End      Range    `json:"end_m"`
	EndSpeed Range    `json:"end_speed_m_s"`
	Mishaps  []Mishap `json:"mishaps"`

	runs []run
}

// moment is a place, and the speed there.
type moment struct{ along, speed float64 }

// run is one drive in one world.
type run struct {
	seconds, joules float64
	trace           []moment // a few thousand at most, and the last
	last            moment
	mishaps         []Mishap
}

// advance notes a step, and keeps it if that is some metres past the last one kept.
func (r *run) advance(m moment, seconds, watts, every float64) {
	r.seconds, r.joules, r.last = r.seconds+seconds, r.joules+max(0, watts)*seconds, m
	if n := len(r.trace); n == 0 || m.along >= r.trace[n-1].along+every {
		r.trace = append(r.trace, m)
	}
}

// together is how near, in metres, two mishaps are one.
const together = 10

func (r *run) befell(kind string) {
	at := math.Round(r.last.along)
	if n := len(r.mishaps) - 1; n >= 0 && r.mishaps[n].Kind == kind && at < r.mishaps[n].To+together {
		r.mishaps[n].To = max(r.mishaps[n].To, at)
	} else {
		r.mishaps = append(r.mishaps, Mishap{Kind: kind, From: at, To: at})
	}
}

func sumUp(runs []run) Answer {
	a, all := Answer{runs: runs, Mishaps: []Mishap{}}, []Mishap{}
	for i, r := range runs {
		runs[i].trace = append(runs[i].trace, r.last)
		all = append(all, r.mishaps...)
	}
	slices.SortStableFunc(all, func(a, b Mishap) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.From, b.From)) })
	for _, m := range all {
		if n := len(a.Mishaps) - 1; n >= 0 && a.Mishaps[n].Kind == m.Kind && m.From < a.Mishaps[n].To+together {
			a.Mishaps[n].To = max(a.Mishaps[n].To, m.To)
		} else {
			a.Mishaps = append(a.Mishaps, m)
		}
	}
	for i, m := range a.Mishaps {
		spared := slices.DeleteFunc(slices.Clone(runs), func(r run) bool {
			return slices.ContainsFunc(r.mishaps, func(own Mishap) bool { return own.Kind == m.Kind && own.From >= m.From && own.To <= m.To })
		})
		a.Mishaps[i].Share = 1 - float64(len(spared))/float64(len(runs))
	}
	a.End, a.EndSpeed = rangeOf(runs, func(r run) float64 { return r.last.along }), rangeOf(runs, func(r run) float64 { return r.last.speed })
	finished := slices.DeleteFunc(slices.Clone(runs), func(r run) bool {
		return slices.ContainsFunc(r.mishaps, func(m Mishap) bool { return m.Kind == Stall })
	})
	if a.Finishes = float64(len(finished)) / float64(len(runs)); len(finished) > 0 {
		runs = finished
	}
	a.Time, a.Energy = rangeOf(runs, func(r run) float64 { return r.seconds }), rangeOf(runs, func(r run) float64 { return r.joules / 1e3 })
	return a
}

// world is one draw of all that is uncertain.
type world struct {
	road         []float64 // in each cell
	cell         float64
	drive, brake float64 // the real ones over what is believed
	grip         func(along float64) float64
}

// draw returns a world. They come in opposite pairs, so that a few have the right middle.
func (q *Question) draw(number int) world {
	const (
		unmapped = 0.3  // m/s²: the doubt of taking a road for level tarmac
		wear     = 0.05 // of an engine or a brake
		slick    = 0.15 // of a grip
		stretch  = 50   // cells over which the map's own errors hang together
	)
	rng, sign := rand.New(rand.NewPCG(uint64(number/2), 0)), float64(1-2*(number%2))
	normal := func() float64 { return sign * rng.NormFloat64() }
	common, local, grip := normal(), 0.0, math.Exp(slick*normal())
	w := world{cell: q.Cell, drive: math.Exp(wear * normal()), brake: math.Exp(wear * normal())}
	w.grip = func(along float64) float64 { return grip * q.Profile.Grip(along).At(q.Now) }
	for i := range int(q.Profile.Path().Length()/q.Cell) + 1 {
		if i%stretch == 0 {
			local = normal()
		}
		c := q.Profile.At((float64(i) + 0.5) * q.Cell)
		if !c.Known() {
			c = road.Cell{Road: vehicle.FlatRoad, Sigma: unmapped}
			w.road = append(w.road, c.Road+c.Sigma*local)
		} else {
			w.road = append(w.road, c.Road+c.Sigma*(common+local)/math.Sqrt2)
		}
	}
	return w
}

func (w *world) roadAt(along float64) float64 {
	return w.road[max(0, min(len(w.road)-1, int(along/w.cell)))]
}

// Mapped is the share of the route that the map knows.
func (q *Question) Mapped() float64 {
	known, cells := 0, int(q.Profile.Path().Length()/q.Cell)+1
	for i := range cells {
		if q.Profile.At(float64(i) * q.Cell).Known() {
			known++
		}
	}
	return float64(known) / float64(cells)
}

// laden returns a spec with the payload, and the share of its forces that is left where they do not follow from the mass.
func (q *Question) laden(spec vehicle.Spec) (_ vehicle.Spec, share float64) {
	share = 1
	if spec.Engine.Table != nil {
		share = spec.Mass / (spec.Mass + q.Payload)
	}
	spec.Mass += q.Payload
	return spec, share
}

func (q *Question) traceEvery() float64 { return max(q.Cell/2, q.Profile.Path().Length()/2000) }
