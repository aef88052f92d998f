// Package control turns readings into a throttle: it estimates the vehicle's state, finds it
// on its route, reads the map ahead and tracks the speed. docs/control.md gives the mathematics.
//
// It is pure: time is an argument, and a step neither blocks nor allocates.
package control

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// Limits bound the motion that the controller asks for. +Inf is no limit.
type Limits struct{ Speed, Accel, Decel, Jerk float64 }

// Unlimited leaves only the limits of the vehicle itself.
func Unlimited() Limits { return Limits{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)} }

// Settings are all that a Controller needs. There are no gains among them.
type Settings struct {
	Spec   vehicle.Spec
	Limits Limits
	Rate   float64 // ticks a second
	Cell   float64 // the map's finest detail, m
	// Route is what to drive. If it is nil or has no speeds, the controller follows the live target.
	Route *geo.Route
}

const (
	// longestTick is the gap between readings, in seconds, past which the motion is picked up afresh.
	longestTick = 2.0
	// speedLife is how long the vehicle may be driven with no measurement of its speed, in seconds.
	speedLife = 1.5
	// holding is the brake, in m/s², that is kept on at rest on top of what the slope needs.
	// By itself it holds on 30%.
	holding = 3.0
)

// Controller drives one vehicle. It is not safe for concurrent use.
type Controller struct {
	screen    Screen
	estimator estimator
	locator   locator
	tracker   tracker
	target    target
	plan      *plan // nil when following the live target

	started   bool
	speedTime float64 // when the speed was last measured
	status    Status

	leg   leg
	joins int    // the locator's count when leg was chosen
	halt  Reason // a reason to stop that lasts until a go, or until disengaged
}

// New returns a controller for a vehicle that knows no map yet.
func New(s Settings) *Controller {
	c := &Controller{
		screen:    NewScreen(s.Rate),
		estimator: newEstimator(&s.Spec, s.Cell, s.Rate),
		locator:   locator{cell: s.Cell},
		tracker:   newTracker(&s.Spec, s.Limits, s.Rate),
		target:    newTarget(s.Rate),
		status:    Status{Phase: Idle, Target: math.NaN(), Calibration: vehicle.Nominal()},
	}
	if s.Route != nil {
		c.locator.path, c.plan = s.Route.Path, newPlan(s.Route, &s.Spec, s.Limits)
	}
	return c
}

// UseMap gives the controller the road ahead. With a route, it must lie along the route's path.
func (c *Controller) UseMap(profile *road.Profile) {
	c.locator.follow(profile, &c.estimator, c.status.Pose.Accuracy)
}

// Step takes the next reading, and removes from it whatever is not to be believed. While engaged
// is false someone else drives, and the controller only keeps its estimate.
func (c *Controller) Step(r *sensors.Reading, engaged bool) Status {
	if math.IsNaN(r.Time) || math.IsInf(r.Time, 0) {
		*r = sensors.Reading{Time: c.estimator.now + c.tracker.tick}
	}
	c.estimate(r)
	e := &c.estimator
	s := &c.status
	s.Speed, s.Along, s.Road, s.Trust, s.Calibration = e.x[speed], e.x[along], e.last, e.x[trust], e.calibration()
	s.Pose, s.HasPose = c.screen.Pose()
	if s.Path = nil; c.locator.located {
		s.Path = c.locator.path
	}

	f := e.forecast()
	c.tracker.adapt(e.noise.explained(e.last.Known()), f.speed > 0)
	s.Reason = c.reasonToStop(r, &f, engaged)
	// The hold must be on by the time that the vehicle would start to roll back.
	s.Phase = s.Phase.next(engaged, s.Reason, e.resting || f.speed < c.stoppingRate()/c.tracker.steady)
	s.Target = c.targetNow()

	switch s.Phase {
	case Idle:
		s.Reason, s.Parts, s.Throttle = NoReason, Parts{}, 0
		return *s
	case Driving:
		s.Parts = c.drive(f)
	case Stopping:
		s.Parts = c.tracker.brake(f, c.stoppingRate())
	case Holding:
		s.Parts = c.hold(&f)
	}
	at := e.operating(r)
	at.RPM *= max(f.speed, creep) / max(at.Speed, creep) // the gear is taken to stay
	at.Speed = f.speed
	s.Throttle = c.tracker.throttle(&f, s.Parts.sum(), at)
	if s.Phase == Holding {
		s.Throttle = min(s.Throttle, 0)
	}
	return *s
}

func (c *Controller) estimate(r *sensors.Reading) {
	e := &c.estimator
	c.screen.Apply(r)
	throttle := clamp(r.Throttle.Or(c.status.Throttle), -1, 1)
	switch dt := r.Time - e.now; {
	case !c.started || dt < 0 || dt > longestTick:
		e.restart(r, throttle)
		c.started, c.speedTime, c.target.live = true, r.Time-speedLife, false
		c.locator.located = false
	case dt > 0:
		e.step(r, throttle)
	default:
		return
	}
	if r.WheelSpeed.Known || (r.HasFix && r.Fix.Speed.Known) {
		c.speedTime = r.Time
	}
	if r.HasFix {
		pose, _ := c.screen.Pose()
		c.locator.sight(pose, r.Fix.Time, e)
	}
	c.target.step(r.Time, r.TargetSpeed)
}

func (c *Controller) reasonToStop(r *sensors.Reading, f *forecast, engaged bool) Reason {
	if !engaged {
		c.halt = NoReason
	}
	if engaged && r.Time-c.speedTime >= speedLife {
		c.halt = NoSpeed
	}
	switch {
	case c.plan != nil:
		return c.reasonOnRoute(r, f, engaged)
	case c.halt != NoReason:
		return c.halt
	case !c.target.live:
		return NoTarget
	case c.target.history.Last() == 0:
		return ZeroTarget
	default:
		return NoReason
	}
}

func (c *Controller) reasonOnRoute(r *sensors.Reading, f *forecast, engaged bool) Reason {
	e := &c.estimator
	switch {
	case c.halt != NoReason && c.halt != StopLine:
		return c.halt
	case !c.status.HasPose:
		return NoPosition
	case !c.locator.located:
		if engaged {
			c.halt = OffRoute
		}
		return OffRoute
	}

	// Arming at a stop line is a go. "At" allows for the fix, and for not having stopped exactly.
	at := c.locator.cell/2 + 3*c.status.Pose.Accuracy
	switch {
	case c.halt == StopLine && r.Go && c.status.Phase == Holding:
		c.leg, c.halt = c.plan.legAt(c.leg.to+0.01), NoReason
	case c.halt == StopLine:
		return StopLine
	case (!engaged || c.joins == 0) && e.resting:
		c.leg = c.plan.legAt(e.x[along] + at)
	case !engaged || c.joins != c.locator.joins:
		c.leg = c.plan.legAt(e.x[along])
	}
	c.joins = c.locator.joins

	// The last moments are left to a steady brake: near a line, speed by distance is infinitely steep.
	if engaged && c.leg.to-f.along <= 0.01+f.speed/c.tracker.steady {
		if c.halt = StopLine; c.plan.last(c.leg) {
			c.halt = RouteEnd
		}
	}
	return c.halt
}

// stoppingRate is the deceleration of a stop, in m/s².
func (c *Controller) stoppingRate() float64 {
	usual := min(correction, c.tracker.limits.Decel)
	if reason := c.status.Reason; (reason == StopLine || reason == RouteEnd) && c.estimator.x[along] < c.leg.to {
		return max(-c.plan.in(c.leg, c.leg.to).accel, usual/10)
	}
	return usual
}

func (c *Controller) targetNow() float64 {
	e := &c.estimator
	switch {
	case c.plan != nil && c.locator.located:
		return c.plan.in(c.leg, e.x[along]).speed
	case c.plan == nil && c.target.live:
		return min(c.target.history.Last(), c.tracker.limits.Speed)
	default:
		return math.NaN()
	}
}

func (c *Controller) drive(f forecast) Parts {
	if c.plan == nil {
		now, dead := f.now, f.x[delay]
		return c.tracker.follow(f, 0, func(_, ahead float64) aim {
			return c.target.aim(now, dead+ahead, c.tracker.limits.Speed)
		})
	}
	urgent := f.speed * f.speed / (2 * (c.leg.to - f.along))
	return c.tracker.follow(f, urgent, func(along, _ float64) aim { return c.plan.in(c.leg, along) })
}

// hold returns the parts that keep the vehicle still, whichever way the ground falls.
func (c *Controller) hold(f *forecast) Parts {
	p := Parts{Aim: -holding, Map: -math.Abs(f.road + f.unmapped)}
	if !f.resting && c.estimator.x[speed] < 0 {
		p.Feedback = -vehicle.Gravity // it is rolling back
	}
	return p
}
