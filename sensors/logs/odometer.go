package logs

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"roadforce/sensors/table"
)

// odometer measures the speed column's unit against the fixes.
type odometer struct {
	started     bool
	time, speed float64 // of the last row with a speed
	travelled   float64 // in the column's unit times seconds
	marks       [4]mark // the latest last
	count       int
	lows, highs sample[weighted] // bounds on the unit, in m/s
}

type mark struct {
	time, travelled float64
	at              r3.Vec
}

func (o *odometer) add(r *row, fresh bool) {
	t := r[Time]
	if known(r[Speed]) {
		speed := math.Abs(r[Speed])
		if o.started {
			o.travelled += (o.speed + speed) / 2 * (t - o.time)
		}
		o.started, o.time, o.speed = true, t, speed
	}
	m := &o.marks
	if !fresh || !o.started || o.count > 0 && t-m[3].time < stride {
		return
	}
	*m = [4]mark{m[1], m[2], m[3], {t, o.travelled + o.speed*(t-o.time), place(r)}}
	if o.count++; o.count >= len(m) {
		o.compare()
	}
}

// compare takes two chords that overlap and share no fix. Bends shrink their dot product,
// but noise does not bias it. Noise stretches the arcs through them, but bends do not.
// The truth lies between.
func (o *odometer) compare() {
	const wild = 3 // two chords that disagree by this factor hold a fix that jumped
	m := &o.marks
	a, b := r3.Sub(m[2].at, m[0].at), r3.Sub(m[3].at, m[1].at)
	alongA, alongB := m[2].travelled-m[0].travelled, m[3].travelled-m[1].travelled
	// A fix between two speeds is placed by the first, so a stop can seem to go backwards.
	if min(alongA, alongB) <= 0 || !(apart(r3.Norm(a)/alongA, r3.Norm(b)/alongB) < wild) {
		return
	}
	arcs := math.Sqrt(r3.Norm(a) * r3.Norm(b))
	if turn := math.Atan2(r3.Norm(r3.Cross(a, b)), r3.Dot(a, b)); turn > 0 {
		arcs *= turn / math.Sin(turn)
	}
	distance := math.Sqrt(alongA * alongB)
	speed := distance / (m[3].time - m[0].time) // the faster, the less the noise matters
	o.lows.add(weighted{math.Sqrt(max(r3.Dot(a, b), 0)) / distance, speed})
	o.highs.add(weighted{arcs / distance, speed})
}

// apart is the factor between two positive numbers.
func apart(a, b float64) float64 { return max(a/b, b/a) }

// estimate is a value with a range that very likely holds the truth. All are NaN if unknown.
type estimate struct {
	value, low, high float64
	// firm says that there is enough evidence to refuse a log on.
	firm bool
}

func (e estimate) allows(v, slack float64) bool { return e.low/slack <= v && v <= e.high*slack }

// nearest returns the unit that is in the range or closest to it, and of those the one closest to the value.
func (e estimate) nearest(units []table.Unit) table.Unit {
	outside := func(u table.Unit) float64 { return apart(u.Scale, max(e.low, min(e.high, u.Scale))) }
	return slices.MinFunc(units, func(a, b table.Unit) int {
		return cmp.Or(cmp.Compare(outside(a), outside(b)), cmp.Compare(apart(a.Scale, e.value), apart(b.Scale, e.value)))
	})
}

// scale estimates the speed column's unit in m/s. It is a median, which gaps in the log do not move.
func (o *odometer) scale() estimate {
	const enough = 5 // strides
	d := distribution(o.lows.kept)
	squares := 0.0
	for _, w := range d {
		squares += w.weight * w.weight
	}
	// The median of n values has a standard error of 0.5/√n in rank; this is three of them.
	margin := 1.5 * math.Sqrt(squares) / d.total()
	e := estimate{value: d.quantile(0.5), low: d.quantile(0.5 - margin), high: distribution(o.highs.kept).quantile(0.5 + margin)}
	e.firm = len(d) >= enough && e.high < 4*e.low
	return e
}
