package control

import "math"

// journey is a vehicle's progress through a plan: which stop line comes next, and whether it
// has to wait.
type journey struct {
	*plan
	leg   leg
	joins int // the locator's count when leg was chosen
	// halt is StopLine or RouteEnd once the vehicle has reached the end of its leg.
	halt Reason
	// waited says that the vehicle has been held at the line that ends its leg.
	waited bool
	wasGo  bool
}

// choose picks the leg for a vehicle that is not being driven, or has only now been found.
//
// Arming is a go for a vehicle that stands at a line. An extra stop is the safe mistake, so "at"
// is strict, unless the vehicle was brought to that very line and only the fixes say otherwise.
func (j *journey) choose(l *locator, along, accuracy float64, resting bool) {
	const strict = 0.5 // m
	j.halt = NoReason
	j.waited = j.waited && j.joins == l.joins && math.Abs(j.leg.to-along) < strict+3*accuracy
	switch {
	case j.waited:
	case resting:
		j.leg = j.legAt(along + min(strict, l.cell/2))
	default:
		j.leg = j.legAt(along)
	}
	j.joins = l.joins
}

// advance takes the go input and the place that a command given now will act on. It returns
// the reason to stop, if any.
func (j *journey) advance(goInput, held bool, along, closing float64) Reason {
	// A go that was left on does not count.
	released := goInput && !j.wasGo && held
	if j.wasGo = goInput; j.waited && (released || j.halt == NoReason) {
		j.leg, j.halt, j.waited = j.legAt(j.leg.to+0.01), NoReason, false
	}
	// The last moments are left to a steady brake: near a line, speed by distance is infinitely steep.
	if j.leg.to-along <= 0.01+closing {
		j.halt = StopLine
		if j.last(j.leg) {
			j.halt = RouteEnd
		}
	}
	j.waited = j.waited || (j.halt == StopLine && held)
	return j.halt
}

// aim returns the aim at a distance. Before the leg that is the aim at its start, and beyond it
// the braking at its end.
func (j *journey) aim(s float64) aim {
	// At a stop line itself the aim is to stand; a few centimetres on, it is to move.
	start := j.leg.from + min(0.05, (j.leg.to-j.leg.from)/4)
	return j.at(clamp(s, start, j.leg.to-1e-6))
}
