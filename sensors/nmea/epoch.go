package nmea

import (
	"cmp"

	"roadforce/sensors"
)

// grade is how a position was found.
type grade int

const (
	unstated grade = iota
	autonomous
	differential
	floatRTK
	fixedRTK
)

// errorAtUnitHDOP is a grade's error on each axis, in metres. Data sheets give a median radial
// error, which is 1.2 times this, of about 2.5 m alone, 1 m with corrections, decimetres
// with float RTK and 2 cm with fixed.
var errorAtUnitHDOP = [...]float64{unstated: 2, autonomous: 2, differential: 1, floatRTK: 0.3, fixedRTK: 0.02}

// report is what one or more sentences say about an instant.
type report struct {
	time     sensors.Value // of day, s
	midnight sensors.Value // Unix time
	// void says that the receiver has measured no position, whatever it prints.
	void, placed  bool
	lat, lon      float64
	grade         grade
	speed, course sensors.Value
	hdop, sigma   sensors.Value
}

// epoch gathers the sentences that share a time, and those without one that follow them.
type epoch struct {
	report
	arrived float64
	given   bool // its fix has been handed out
}

// merge keeps the first of each value. If the start of the next epoch is lost, its sentences
// without a time arrive in this one, and must not overwrite it.
func (e *epoch) merge(r *report) {
	if r.placed && !e.placed {
		e.placed, e.lat, e.lon = true, r.lat, r.lon
	}
	e.void = e.void || r.void
	e.grade = max(e.grade, r.grade) // older sentences cannot say RTK
	e.midnight = cmp.Or(e.midnight, r.midnight)
	e.speed, e.course = cmp.Or(e.speed, r.speed), cmp.Or(e.course, r.course)
	e.hdop, e.sigma = cmp.Or(e.hdop, r.hdop), cmp.Or(e.sigma, r.sigma)
}

// accuracy prefers the receiver's own estimate to one from the satellites' geometry.
func (e *epoch) accuracy() sensors.Value {
	if e.sigma.Known || !e.hdop.Known {
		return e.sigma
	}
	return sensors.Measured(e.hdop.V * errorAtUnitHDOP[e.grade])
}
