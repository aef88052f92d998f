package control

import (
	"math"

	"roadforce/mechanisms/vehicle"
)

// stoppingRate is the deceleration of a stop, in m/s².
func (c *Controller) stoppingRate() float64 {
	usual := min(correction, c.tracker.limits.Decel)
	if reason := c.status.Reason; (reason == StopLine || reason == RouteEnd) && c.estimator.x[along] < c.journey.leg.to {
		return max(-c.journey.aim(c.journey.leg.to).accel, usual/10)
	}
	return usual
}

func (c *Controller) targetNow() float64 {
	e := &c.estimator
	switch {
	case c.journey.plan != nil && c.locator.located:
		return c.journey.aim(e.x[along]).speed
	case c.journey.plan == nil && c.target.live:
		return min(c.target.history.Last(), c.tracker.limits.Speed)
	default:
		return math.NaN()
	}
}

func (c *Controller) drive(f forecast) Parts {
	if c.journey.plan == nil {
		now, dead := f.now, f.x[delay]
		return c.tracker.follow(f, 0, func(_, ahead float64) aim {
			return c.target.aim(now, dead+ahead, c.tracker.limits.Speed)
		})
	}
	urgent := f.speed * f.speed / (2 * (c.journey.leg.to - f.along))
	top := math.Inf(1)
	if !c.locator.aligned {
		top = max(cautious, f.speed)
	}
	return c.tracker.follow(f, urgent, func(along, _ float64) aim {
		if a := c.journey.aim(along); a.speed <= top {
			return a
		}
		return aim{speed: top}
	})
}

// hold returns the parts that keep the vehicle still, whichever way the ground falls.
func (c *Controller) hold(f *forecast) Parts {
	p := Parts{Aim: -holding, Map: -math.Abs(f.road + f.unmapped)}
	if !f.resting && c.estimator.x[speed] < 0 {
		p.Feedback = -vehicle.Gravity // it is rolling back
	}
	return p
}
