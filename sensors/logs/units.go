package logs

import (
	"cmp"
	"fmt"

	"roadforce/sensors/table"
)

// settleUnits infers each unit that is not stated, and checks every value against its range.
func (l *Log) settleUnits(s *survey) error {
	for _, role := range []Role{Lat, Lon, Power, RPM, Accuracy, FixSpeed, Course, BrakeSwitch, Altitude} {
		if !l.stated(role) {
			l.units[role] = roles[role].Units[0]
			if role == Power && l.logged[role] {
				l.notef("power is taken to be in W; --unit power=kW says otherwise")
			} else if role == Altitude && l.logged[role] {
				l.notef("altitude is taken to be in m; --unit altitude=ft says otherwise")
			}
		}
	}
	// A position off the globe would pass for a fault of the speed, so it is checked first.
	if err := l.checkRanges(s, Time, Lat, Lon, Power, RPM, BrakeSwitch); err != nil {
		return err
	}
	scale := s.odometer.scale()
	return cmp.Or(
		l.settleSpeed(scale, s.extents[Speed]),
		l.format.settleTime(s, scale),
		l.settlePedal(Throttle, s.extents[Throttle]),
		l.settlePedal(Brake, s.extents[Brake]),
		l.checkRanges(s, Speed, Throttle, Brake),
	)
}

func (l *Log) checkRanges(s *survey, checked ...Role) error {
	for _, role := range checked {
		e, limits, u := s.extents[role], roles[role], l.units[role]
		if role == Time {
			u = timeUnits[0] // the scanner has converted it
		}
		v, line := e.high, e.highLine
		if e.low*u.Scale < limits.low {
			v, line = e.low, e.lowLine
		}
		if si := v * u.Scale; si < limits.low || si > limits.high {
			return l.errorf(line, "%s is %g (%s), outside %.6g to %.6g; correct it, or see --unit %[1]s=UNIT and --column %[1]s=NAME",
				role, v, u.Symbol, limits.low/u.Scale, limits.high/u.Scale)
		}
	}
	return nil
}

func (l *Log) settlePedal(role Role, e extent) error {
	switch {
	case l.stated(role):
	case e.large == 0:
		l.units[role] = fraction
	case e.large*10 >= e.small:
		l.units[role] = percent
		l.notef("%s exceeds 1, so it is read as percent; --unit %[1]s=%% confirms it", role)
	default:
		// One corrupt value must not shrink all the others a hundredfold.
		v, line := e.high, e.highLine
		if -e.low > v {
			v, line = e.low, e.lowLine
		}
		return l.errorf(line, "%s is %g, but nearly all its other values are within ±1; correct it, or give --unit %[1]s=%%", role, v)
	}
	return nil
}

// The factors by which speed and fixes may disagree. A speedometer may read 10% high and
// fixes cut corners, while the likeliest mistake, km/h for mph, is a factor of 1.6.
const (
	inferredSlack = 1.25
	statedSlack   = 1.35
)

const walkingPace = 1.4 // m/s

func (l *Log) settleSpeed(scale estimate, e extent) error {
	if !l.logged[Speed] {
		if l.units[Speed] = table.SpeedUnits[0]; l.logged[Lat] {
			l.notef("there is no speed, so it is derived from the positions; %s", l.WhyNo(Speed))
		}
		return nil
	}
	nearest := scale.nearest(table.SpeedUnits)
	fits := scale.allows(nearest.Scale, inferredSlack)
	// A wide range still settles the unit, provided that it rules out m/s.
	vague := scale.value == 0 || scale.high > 2*scale.low && scale.allows(1, inferredSlack)
	column, isColumn := l.format.column(Speed)
	clock, _ := l.format.column(Time)
	remedy := fmt.Sprintf("If the clock in column %s is at fault, give %s, or --unit time=UNIT", clock, l.format.otherClocks())

	switch stated := l.units[Speed]; {
	case l.stated(Speed) && scale.firm && !scale.allows(stated.Scale, statedSlack):
		// A protocol fixes the unit, so no flag could mend it. The fixes of a receiver at rest only wander.
		if !isColumn {
			if e.high > walkingPace {
				l.notef("the speed adds up to %.3g times the distance between the fixes", stated.Scale/scale.value)
			}
			break
		}
		if fits {
			remedy = fmt.Sprintf("--unit speed=%s would fit. %s", nearest.Symbol, remedy)
		}
		return l.errorf(l.headerLine, "in %s, column %s adds up to %.3g times the distance between the fixes. %s",
			stated.Symbol, column, stated.Scale/scale.value, remedy)
	case l.stated(Speed):
	case fits && !vague:
		l.units[Speed] = nearest
		l.notef("speed is read as %s, in which it adds up to %.2f times the distance between the fixes; --unit speed=%[1]s confirms it",
			nearest.Symbol, nearest.Scale/scale.value)
	case !fits && scale.firm:
		return l.errorf(l.headerLine, "column %s fits the distance between the fixes in no unit: in %s, the nearest, it adds up to %.3g times that. %s; if the speed is, --column speed=NAME",
			column, nearest.Symbol, nearest.Scale/scale.value, remedy)
	default:
		l.units[Speed] = table.SpeedUnits[0]
		l.notef("speed is taken to be in m/s, with too few good fixes to check it; --unit speed=km/h says otherwise")
	}
	return nil
}

// stated tells whether a role's unit is settled yet.
func (l *Log) stated(role Role) bool { return l.units[role].Scale != 0 }
