package csvlog

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// fixes tells a new position from one that is held.
type fixes struct{ lat, lon float64 }

func (f *fixes) isNew(r *row) bool {
	if !known(r[Lat]) || (*f == fixes{r[Lat], r[Lon]}) {
		return false
	}
	*f = fixes{r[Lat], r[Lon]}
	return true
}

// place returns a row's position in earth-centred metres, on the WGS 84 ellipsoid.
func place(r *row) r3.Vec {
	const radius, eccentricity2 = 6378137, 6.69437999014e-3
	sinLat, cosLat := math.Sincos(r[Lat] * math.Pi / 180)
	sinLon, cosLon := math.Sincos(r[Lon] * math.Pi / 180)
	n := radius / math.Sqrt(1-eccentricity2*sinLat*sinLat)
	return r3.Vec{X: n * cosLat * cosLon, Y: n * cosLat * sinLon, Z: n * (1 - eccentricity2) * sinLat}
}

// stride is the least time between two fixes that are compared: long enough to outrun
// their noise, and short enough to follow a bend. It is just under a 1 Hz receiver's period.
const stride = 0.9 // s

// pacer derives speed from positions.
type pacer struct {
	started bool
	time    float64
	at      r3.Vec
}

// add returns the mean speed over a stride, at its middle, once the stride is complete.
func (p *pacer) add(r *row, fresh bool) (speed knot, ok bool) {
	// A position that stands for longer than a receiver would hold it is a vehicle that stands.
	const longestHold = longestBridge * 0.75
	dt := r[Time] - p.time
	if !known(r[Lat]) || p.started && (dt < stride || !fresh && dt < longestHold) {
		return knot{}, false
	}
	last := *p
	*p = pacer{true, r[Time], place(r)}
	return knot{p.time - dt/2, r3.Norm(r3.Sub(p.at, last.at)) / dt}, last.started && dt <= longestBridge
}

// odometer measures the speed column's unit against the fixes.
type odometer struct {
	started     bool
	time, speed float64 // of the last row with a speed
	travelled   float64 // in the column's unit times seconds
	marks       [4]mark // the latest last
	count       int
	scales      sample[weighted]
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
	if o.count++; o.count < len(m) {
		return
	}
	// Noise lengthens a chord, but not the product of two that overlap and share no fix.
	ground := r3.Dot(r3.Sub(m[2].at, m[0].at), r3.Sub(m[3].at, m[1].at))
	counted := (m[2].travelled - m[0].travelled) * (m[3].travelled - m[1].travelled)
	if counted > 0 {
		// The faster the vehicle, the less the noise matters.
		o.scales.add(weighted{math.Sqrt(max(ground, 0) / counted), math.Sqrt(counted) / (m[3].time - m[0].time)})
	}
}

// estimate is a value with a range that very likely holds the truth. All are NaN if unknown.
type estimate struct {
	value, low, high float64
	// firm says that there is enough evidence to refuse a log on.
	firm bool
}

func (e estimate) allows(v, slack float64) bool { return e.low/slack <= v && v <= e.high*slack }

// scale estimates the speed column's unit in m/s. As a median, it ignores wild fixes and gaps.
func (o *odometer) scale() estimate {
	const enough = 5 // strides
	d := distribution(o.scales.kept)
	squares := 0.0
	for _, w := range d {
		squares += w.weight * w.weight
	}
	// The median of n values has a standard error of 0.5/√n in rank; this is three of them.
	margin := 1.5 * math.Sqrt(squares) / d.total()
	e := estimate{value: d.quantile(0.5), low: d.quantile(0.5 - margin), high: d.quantile(0.5 + margin)}
	e.firm = len(d) >= enough && e.high < 2*e.low
	return e
}
