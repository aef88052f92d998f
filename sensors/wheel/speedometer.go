// Package wheel turns the distance that a wheel has turned into its speed.
package wheel

import (
	"math"

	"roadforce/sensors"
)

// Odometry is how far a wheel has turned.
type Odometry struct {
	// Metres were reached at Time, counting from the time Since.
	Metres, Time, Since float64
	// Until Seen, the wheel had gone less than a Step further.
	Seen, Step float64
}

// Times are in seconds.
const (
	// A step is overdue after twice the time that it should take, within these bounds.
	// The lower one leaves room for a busy board.
	soonest, latest = 0.1, 0.4
	// deaf is how long a device may go without looking at its wheel.
	deaf = 0.2
	// suspect is how long a silence that began too abruptly is not taken for rest.
	suspect = 3.0
	// hardestStop is 3 g, in m/s².
	hardestStop = 30.0
)

// Speedometer measures between counts and not between ticks, so it has no error from rounding.
// The zero Speedometer is ready.
type Speedometer struct {
	last  Odometry
	speed float64
}

// Step returns the speed and its age in seconds, if there is news of it.
func (s *Speedometer) Step(o Odometry, now float64) (speed sensors.Value, age float64) {
	last := s.last
	s.last = o
	switch silence := o.Seen - o.Time; {
	case o.Seen == 0 || now-o.Seen > deaf:
	case o.Since != last.Since:
	case o.Time-last.Time > latest: // the wheel set off at some unknown time
		s.speed = 0
	case o.Time > last.Time:
		s.speed = (o.Metres - last.Metres) / (o.Time - last.Time)
		return sensors.Measured(s.speed), now - (o.Time+last.Time)/2
	case (o.Time > o.Since || s.speed != 0) && silence < max(soonest, min(latest, 2*o.Step/math.Abs(s.speed))):
	case s.speed*s.speed > 2*hardestStop*o.Step && silence < suspect: // a cut wire, or a skid
	default:
		return sensors.Measured(0), 0
	}
	return sensors.Value{}, 0
}
