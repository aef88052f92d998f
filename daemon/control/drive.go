package control

import (
	"math"

	"roadforce/mechanisms/vehicle"
)

// stoppingRate is the deceleration of a stop, in m/s².
func (c *Controller) stoppingRate() float64 {
	usual := min(correction, c.tracker.limits.Decel)
	if reason := c.status.Reason; (reason == StopLine || reason == RouteEnd) && c.estimator.x[along] < c.journey.leg.to {
		return max(-c.routeAim(c.journey.leg.to-1e-3).accel, usual/10)
	}
	return usual
}

func (c *Controller) routeAim(along float64) aim {
	return c.outlook.shape(c.journey.aim(along), min(along, c.journey.leg.to-1e-6))
}

func (c *Controller) liveAim(float64) aim {
	return aim{speed: min(c.target.history.Last(), c.tracker.limits.Speed)}
}

func (c *Controller) lookAhead() {
	p := prospect{estimator: &c.estimator, path: c.locator.path, date: c.date, line: math.Inf(1), target: math.NaN()}
	switch {
	case c.journey.plan != nil:
		p.line = c.journey.leg.to
		c.outlook.update(&p, c.journey.aim)
	case c.target.live:
		p.target = c.target.history.Last()
		c.outlook.update(&p, c.liveAim)
	}
}

// gripLimit is the most force to ask for. The map's grip is only advice: it binds while the vehicle
// keeps to its plan, and never a stop that was not planned. Its own slides bind always.
func (c *Controller) gripLimit(f *forecast, phase Phase) float64 {
	const (
		astray = 0.4 // m/s above the plan
		// Tyres hold more than they pass on in a slide. That reserve is spent on getting back to the plan.
		reserve = 0.2
	)
	if phase == Holding && (f.resting || f.x[speed] < 0) {
		return math.Inf(1)
	}
	reason := c.status.Reason
	planned := reason == NoReason || reason == StopLine || reason == RouteEnd
	if !c.outlook.active || !planned || f.x[speed] < 0 || f.x[speed] > c.status.Target+astray {
		return c.traction.limit
	}
	grip := min(f.gripAt(f.along, c.date), f.gripAt(f.along+2*f.x[lag]*f.speed, c.date))
	share := usableGrip
	if over := f.x[speed] - c.status.Target; over > 0 {
		share += reserve * min(1, 2*over/astray)
	}
	return min(c.traction.limit, max(share*grip, math.Abs(f.road+f.unmapped-f.drag())+leastControl))
}

func (c *Controller) targetNow() float64 {
	e := &c.estimator
	switch {
	case c.journey.plan != nil && c.locator.located:
		return c.routeAim(e.x[along]).speed
	case c.journey.plan == nil && c.target.live:
		return c.outlook.shape(c.liveAim(e.x[along]), e.x[along]).speed
	default:
		return math.NaN()
	}
}

func (c *Controller) drive(f forecast) Parts {
	if c.journey.plan == nil {
		now, dead := f.now, f.x[delay]
		return c.tracker.follow(f, 0, func(along, ahead float64) aim {
			return c.outlook.shape(c.target.aim(now, dead+ahead, c.tracker.limits.Speed), along)
		})
	}
	urgent := f.speed * f.speed / (2 * (c.journey.leg.to - f.along))
	top := math.Inf(1)
	if !c.locator.aligned {
		top = max(cautious, f.speed)
	}
	braking := f.braking(c.journey.leg.to)
	return c.tracker.follow(f, urgent, func(along, _ float64) aim {
		a := c.routeAim(along)
		// The plan went by the data sheet. A payload or a descent may leave the brake short of that.
		if left := max(c.journey.leg.to-along, 1e-6); a.speed*a.speed > 2*braking*left {
			a = aim{speed: math.Sqrt(2 * braking * left), accel: -braking}
		}
		if a.speed > top {
			a = aim{speed: top}
		}
		return a
	})
}

// braking is the deceleration that the vehicle can count on until a stop line, by the steeper
// of the ground here and there.
func (f *forecast) braking(line float64) float64 {
	const usable, least = 0.9, 0.25 // shares of the brake
	full := -f.calibration().Accel(f.spec.Effort(-1, f.aimed))
	push := f.road + f.unmapped
	if there := f.mapAt(line - 3*f.cell); there.Known() && f.last.Known() {
		push += max(0, f.x[trust]*(there.Road-f.last.Road))
	}
	return max(usable*(full-push), least*full)
}

// hold returns the parts that keep the vehicle still, whichever way the ground falls.
func (c *Controller) hold(f *forecast) Parts {
	p := Parts{Aim: -holding, Map: -math.Abs(f.road + f.unmapped)}
	if !f.resting && c.estimator.x[speed] < 0 {
		p.Feedback = -vehicle.Gravity // it is rolling back
	}
	return p
}
