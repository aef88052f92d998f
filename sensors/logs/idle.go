package logs

import "math"

const (
	// idleTolerance covers the one count by which an OBD throttle in whole percent wanders.
	idleTolerance = 0.015
	// highestIdle is above the 6 to 20% at which the throttle plates of road cars rest.
	highestIdle = 0.26
	// idleSpread is how far a plate closes beyond its idle when the car overruns the engine.
	idleSpread = 0.055
	// leastRest is how long a throttle must rest, in all, to count as evidence.
	leastRest = 2.0 // s
	// longestLaunch is more than any vehicle takes to move off under power.
	longestLaunch = 8.0 // s

	standing = 0.15 // m/s; the noise of a speed sensor at rest
	slowing  = 0.25 // m/s²; rolling resistance and a little engine braking
)

// pedal gathers how the vehicle moved under each throttle, in the file's own units.
type pedal struct {
	spans   sample[span]
	current span
	started bool
	live    bool    // the throttle has been other than 0, as it is not before the first reply
	last    float64 // throttle
	moved   bool
	launch  float64 // the throttle when the vehicle first moved
}

// span is a second or more of a log.
type span struct {
	start, duration float64
	from, to        float64 // speed
	low, high       float64 // throttle
	moved           bool    // by the start
}

func (p *pedal) add(t, speed, throttle float64) {
	if known(throttle) {
		p.last, p.live = throttle, p.live || throttle != 0
	}
	s := &p.current
	s.low, s.high = min(s.low, p.last), max(s.high, p.last)
	if !p.live || !known(speed) {
		return
	}
	speed = math.Abs(speed)
	if !p.moved && speed > 2*standing {
		p.moved, p.launch = true, p.last
	}
	if p.started {
		// A held speed shows its change only when it is refreshed.
		s.duration, s.to = t-s.start, speed
		if s.duration < stride || speed == s.from && speed != 0 && s.duration < longestBridge {
			return
		}
		if s.duration < 2*longestBridge {
			p.spans.add(*s)
		}
	}
	*s, p.started = span{start: t, from: speed, low: p.last, high: p.last, moved: p.moved}, true
}

// idle returns the level at which the throttle rests, or 0 if nothing shows one, and the
// level that it hardly falls below. The arguments are the units in SI.
func (p *pedal) idle(speedUnit, throttleUnit float64) (idle, floor float64) {
	var lows, highs, stood, waited, slowed, steady distribution
	for _, s := range p.spans.kept {
		low, high := s.low*throttleUnit, s.high*throttleUnit
		lows, highs = append(lows, weighted{low, s.duration}), append(highs, weighted{high, s.duration})
		level := weighted{(low + high) / 2, s.duration}
		switch stands := max(s.from, s.to)*speedUnit <= standing; {
		case high-low > 2*idleTolerance:
		case stands && (s.moved || p.launch*throttleUnit > high+idleTolerance):
			stood = append(stood, level)
		case stands: // it may be straining at the throttle that will launch it
			waited = append(waited, level)
		case low != high: // the trough of a smooth throttle is no plateau
		case (s.from-s.to)*speedUnit >= slowing*s.duration:
			slowed = append(slowed, level)
		default:
			steady = append(steady, level)
		}
	}

	floor = lows.quantile(0.05)
	isLowPlateau := func(level float64) bool {
		return level <= highestIdle && level-floor <= idleSpread && highs.quantile(0.9) > level+2*idleTolerance
	}
	if level := stood.quantile(0.5); stood.near(level) >= leastRest && isLowPlateau(level) {
		return level, floor
	}
	// A light throttle slows a vehicle too, but only on a hill or until it has settled. So
	// slowing must be the rule at that level, or the vehicle must also have waited at it.
	level := slowed.quantile(0.5)
	isRule := slowed.near(level) >= max(steady.near(level), 0.03*lows.total())
	if slowed.near(level) >= leastRest && (isRule || waited.near(level) > longestLaunch) && isLowPlateau(level) {
		return level, floor
	}
	return 0, floor
}

// near returns the time that the throttle spent at a level.
func (d distribution) near(level float64) (seconds float64) {
	for _, w := range d {
		if math.Abs(w.value-level) <= idleTolerance {
			seconds += w.weight
		}
	}
	return seconds
}

func (l *Log) settleIdle(s *survey) {
	if l.options.Idle.Known || !l.logged[Throttle] || l.signed {
		l.idle = l.options.Idle.Or(0)
		return
	}
	var floor float64
	switch l.idle, floor = s.pedal.idle(l.units[Speed].Scale, l.units[Throttle].Scale); {
	case l.idle > 0:
		l.notef("the throttle idles at %.3g, which learning counts as 0; --idle sets another level", l.idle)
	case floor > idleTolerance && floor <= highestIdle:
		l.notef("the throttle hardly falls below %.3g, but nothing shows that to be its idle; if it is, give --idle %.3[1]g", floor)
	}
}

// aboveIdle rescales a throttle to run from 0 at idle to 1.
func (l *Log) aboveIdle(throttle float64) float64 {
	switch {
	case l.idle == 0 || throttle < 0:
		return throttle
	case throttle <= l.idle+idleTolerance:
		return 0
	}
	return (throttle - l.idle) / (1 - l.idle)
}
