package logs

import "math"

// longestBridge is the longest time over which a signal is interpolated. An OBD adapter
// that polls many signals comes round to each in up to 9 s.
const longestBridge = 12.0 // s

// signals are the roles that are interpolated. A switch then counts as on from the last
// time that it was off to the next.
var signals = [...]Role{Speed, RPM, Throttle, Brake, BrakeSwitch, Power}

// rhythm is how often a signal is really measured, in seconds.
type rhythm struct {
	// refresh is the period of a signal that is held in between, and otherwise 0.
	refresh float64
	// bridge is the longest time between two values over which blanks are filled.
	bridge float64
}

// cadence watches how often a column has a value, and how often that value changes.
type cadence struct {
	count       int
	last        knot
	changed     float64 // when
	gaps, holds sample[weighted]
}

func (c *cadence) add(t, v float64) {
	if c.count++; c.count == 1 {
		c.changed = t
	} else {
		c.gaps.add(weighted{t - c.last.time, 1})
		if v != c.last.value {
			c.holds.add(weighted{t - c.changed, 1})
			c.changed = t
		}
	}
	c.last = knot{t, v}
}

// interval is the usual time between two values, or NaN.
func (c *cadence) interval() float64 { return distribution(c.gaps.kept).quantile(0.5) }

// refresh returns the period at which a held value changes, or 0. A held value hardly
// ever changes on two rows running, and mostly does after the same time; a signal that is
// merely steady or coarse does not keep time.
func (c *cadence) refresh() float64 {
	const fewestHolds = 5
	holds, interval := distribution(c.holds.kept), c.interval()
	// A refresh that finds the same value doubles a hold, so the period is among the shorter ones.
	period := holds.quantile(0.35)
	if len(holds) < fewestHolds || holds.quantile(0.1) < 1.5*interval || period > longestBridge {
		return 0
	}
	punctual := 0
	for _, hold := range holds {
		if math.Abs(hold.value-period) <= max(0.2*period, 1.1*interval) {
			punctual++
		}
	}
	if 2*punctual < len(holds) {
		return 0
	}
	return period
}

// lateRefresh is how many periods a refresh may take before one is taken to have come
// in between and found no change.
const lateRefresh = 1.4

func (l *Log) settleRhythms(s *survey) {
	// Speed and rpm cannot jump, so steps in them prove that the logger holds values. A pedal
	// can, so its steps count as held only if they keep about the same time.
	proven := 0.0
	for _, role := range signals {
		if !l.logged[role] {
			continue
		}
		c, r := &s.cadences[role], &l.rhythms[role]
		if c.count > 1 {
			r.bridge = min(max(3.5*c.interval(), 1), longestBridge) // two missed values, or a second
		}
		switch period := c.refresh(); {
		case period == 0:
			continue
		case role == Speed || role == RPM:
			r.refresh, proven = period, max(proven, period)
		case period <= lateRefresh*proven:
			r.refresh = period
		default:
			continue
		}
		l.notef("%s is refreshed only every %.2g s, so it is interpolated in between", role, r.refresh)
	}
}
