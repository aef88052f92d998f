package logs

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
	speed = knot{p.time - dt/2, r3.Norm(r3.Sub(p.at, last.at)) / dt}
	return speed, last.started && dt <= longestBridge && speed.value <= roles[Speed].high
}
