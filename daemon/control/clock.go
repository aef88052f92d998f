package control

import "roadforce/sensors"

// longestTick is the most time, in seconds, that the model is run across without a reading.
const longestTick = 2.0

// clock gives the controller a time that always advances. A reading whose time stands still,
// runs back or leaps counts as one tick, so every timeout goes on working.
type clock struct {
	tick      float64
	now, last float64 // ours, and the readings'
	credit    float64 // counted while their time stood still, in case it is only coarse
	started   bool
}

// restamp moves a reading to this clock. If it leapt forward, restamp returns by how many seconds.
func (c *clock) restamp(r *sensors.Reading) (leap float64) {
	const shortest = 1e-5 // s
	dt := r.Time - c.last
	switch owed := dt - c.credit; {
	case !c.started:
		dt = c.tick
	case dt == 0:
		dt, c.credit = c.tick, c.credit+c.tick
	case owed >= shortest && owed <= longestTick:
		dt, c.credit = owed, 0
	default:
		if owed > longestTick {
			leap = min(owed, 3600)
		}
		dt, c.credit = c.tick, 0
	}
	age := r.Time - r.Fix.Time
	c.now, c.last, c.started = c.now+dt, r.Time, true
	r.Time, r.Fix.Time = c.now, c.now-age
	return leap
}
