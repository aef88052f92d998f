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
type Limits struct {
	Speed, Accel, Decel, Jerk float64
	// RunUp is how far above its target the vehicle may go before a hill, and Floor the speed below
	// which no slick bend slows it. Neither is ever +Inf.
	RunUp, Floor float64
}

// Unlimited leaves only the limits of the vehicle itself.
func Unlimited() Limits { return Limits{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1), 0, 1} }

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
	// speedLife is how long the vehicle may be driven with no measurement of its speed, in seconds.
	speedLife = 1.5
	// holding is the brake, in m/s², that is kept on at rest on top of what the slope needs.
	// By itself it holds on 30%.
	holding = 3.0
	// cautious is the speed in m/s past which a vehicle does not accelerate until it has been
	// seen to face along its route.
	cautious = 2.0
	// obstacle is a sudden force, in m/s², that is no hill if it brings the vehicle to rest.
	obstacle = 2.0
)

// Controller drives one vehicle. It is not safe for concurrent use.
type Controller struct {
	clock     clock
	screen    Screen
	estimator estimator
	locator   locator
	tracker   tracker
	traction  traction
	outlook   outlook
	target    target
	journey   journey // its plan is nil when following the live target

	speedTime float64 // when the speed was last measured
	date      float64 // Unix time, or NaN
	trialEnds float64 // on the odometer
	halt      Reason  // one that lasts until disengaged
	status    Status
}

// New returns a controller for a vehicle that knows no map yet.
func New(s Settings) *Controller {
	c := &Controller{
		clock:     clock{tick: 1 / s.Rate},
		screen:    NewScreen(s.Rate, AssumedAccuracy(s.Cell)),
		estimator: newEstimator(&s.Spec, s.Cell, s.Rate),
		locator:   locator{cell: s.Cell},
		tracker:   newTracker(&s.Spec, s.Limits, s.Rate),
		traction:  newTraction(),
		outlook:   outlook{limits: s.Limits},
		target:    newTarget(s.Rate),
		speedTime: math.Inf(-1),
		status:    Status{Phase: Idle, Target: math.NaN(), Calibration: vehicle.Nominal()},
	}
	if s.Route != nil {
		c.locator.path, c.journey.plan = s.Route.Path, newPlan(s.Route, &s.Spec, s.Limits)
	}
	return c
}

// UseMap gives the controller the road ahead. With a route, it must lie along the route's path.
func (c *Controller) UseMap(profile *road.Profile) {
	c.locator.follow(profile, &c.estimator, c.status.Pose.Accuracy)
	c.outlook.stale = true
}

// UsePace gives the controller speeds that it keeps under on its route.
func (c *Controller) UsePace(pace geo.Pace) { c.outlook.pace, c.outlook.stale = pace, true }

// try holds a position that is on trial to its distance. One that fails is lost, so on a route the
// vehicle stops as if it had left that.
func (c *Controller) try(r *sensors.Reading) {
	s, odometer := &c.status, c.estimator.odometer.Last()
	switch {
	case r.HasFix && r.Fix.Trial == 0:
		s.OnTrial = false
	case r.HasFix && !c.locator.located:
		s.OnTrial, c.trialEnds = true, odometer+r.Fix.Trial
	case s.OnTrial && odometer > c.trialEnds:
		c.locator.lose(&c.estimator)
		c.screen.believeNext()
	}
}

// Step takes the next reading, removes from it whatever is not to be believed, and brings its wheel
// speed up to date. While engaged is false someone else drives, and the controller only advises.
func (c *Controller) Step(r *sensors.Reading, engaged bool) Status {
	stamp, fixStamp := r.Time, r.Fix.Time
	c.date = r.Time + r.Epoch.Or(math.NaN())
	c.estimate(r)
	r.Time, r.Fix.Time = stamp, fixStamp

	e, s := &c.estimator, &c.status
	f := e.forecast(r, c.clock.tick)
	c.tracker.adapt(&e.noise, e.last.Known(), f.speed > 0)
	s.Reason = c.reasonToStop(r, &f, engaged)
	c.lookAhead()
	// The hold must be on by the time that the vehicle would start to roll back.
	slow := e.resting || f.speed < c.stoppingRate()/c.tracker.steady
	s.Phase = s.Phase.next(engaged, s.Reason, slow)
	s.Target = c.targetNow()

	s.Parts, s.Throttle, s.Advice = Parts{}, 0, math.NaN()
	if engaged {
		s.Parts, s.Throttle = c.command(&f, s.Phase)
		return *s
	}
	if !math.IsNaN(s.Target) && !s.Blind {
		s.Parts, s.Advice = c.command(&f, Idle.next(true, s.Reason, slow))
	}
	s.Reason = NoReason
	return *s
}

// command returns the throttle for a phase other than Idle.
func (c *Controller) command(f *forecast, phase Phase) (p Parts, throttle float64) {
	switch phase {
	case Driving:
		p = c.drive(*f)
	case Stopping:
		p = c.tracker.brake(*f, c.stoppingRate())
	case Holding, Idle:
		p = c.hold(f)
	}
	limit := c.gripLimit(f, phase)
	p.Feedback += clamp(p.sum(), -limit, limit) - p.sum()
	if throttle = c.tracker.throttle(f, p.sum()); phase == Holding {
		throttle = min(0, throttle)
	}
	return p, throttle
}

// estimate brings all that the controller knows up to a reading, which it moves to its own clock.
func (c *Controller) estimate(r *sensors.Reading) {
	e, s, first := &c.estimator, &c.status, !c.clock.started
	unseen := c.clock.restamp(r)
	if unseen > 0 {
		c.screen.believeNext()
		c.target.live = false
	}
	c.screen.Apply(r)

	began := !first && c.traction.step(r, &c.screen.wheel, e)
	wheel, doubted := r.WheelSpeed, c.screen.wheel.doubted && !c.traction.Sliding
	if doubted {
		r.WheelSpeed = sensors.Value{}
	}

	switch throttle := clamp(r.Throttle.Or(s.Throttle), -1, 1); {
	case first:
		e.begin(r, throttle)
	case began:
		e.x[speed] = r.Fix.Speed.V + c.traction.accel()*(r.Time-r.Fix.Time)
		e.recant(&c.traction.calm, c.traction.outside)
		fallthrough
	case c.traction.Sliding:
		e.slide(r, throttle, c.traction.accel())
	default:
		switch told := wheel.Or(e.x[speed]); {
		case unseen > 0:
			e.doubtMotion(unseen, told)
		case doubted && !s.WheelDoubted && c.screen.wheel.dropped == 0 && r.Time-c.traction.silent > 0.1: // they have misled it
			e.doubtMotion(1, r.Fix.Speed.Or(e.x[speed]))
		case !doubted && s.WheelDoubted && math.Abs(told-e.x[speed]) > 0.5: // they were right
			e.recant(&c.traction.calm, c.traction.outside)
			e.reset(speed, told, 0.1)
		}
		moved := !e.resting
		if e.step(r, throttle); moved && e.resting && e.outside() < c.traction.outside-obstacle {
			e.recant(&c.traction.calm, c.traction.outside)
		}
	}
	if r.WheelSpeed.Known || (r.HasFix && r.Fix.Speed.Known) {
		c.speedTime = r.Time
	}
	if s.Blind = r.Time-c.speedTime >= speedLife; doubted {
		r.WheelSpeed = wheel // the map has its own use for wheels that lock
	}
	s.WheelDoubted, s.DriveCut, s.Traction = doubted, e.cut.Cut, c.traction.Traction
	c.try(r)
	if s.Pose, s.HasPose = c.screen.Pose(); r.HasFix {
		s.ByCamera = r.Fix.ByCamera
		c.locator.sight(s.Pose, r.Fix.Time, e)
	}
	c.target.step(r.Time, r.TargetSpeed)

	s.Speed, s.Along, s.Road, s.Trust, s.Calibration = e.x[speed], e.x[along], e.last, e.x[trust], e.calibration()
	s.Lag, s.Delay = e.x[lag], e.x[delay]
	if s.Located = c.locator.located; s.Located {
		s.Distance = c.locator.path.Wrap(s.Along)
	}
}

func (c *Controller) reasonToStop(r *sensors.Reading, f *forecast, engaged bool) Reason {
	routed := c.journey.plan != nil
	switch {
	case !engaged:
		if c.halt == OffRoute {
			c.screen.forgetHeading() // someone is about to put the vehicle right
		}
		c.halt = NoReason
	case routed && c.status.HasPose && !c.locator.located:
		c.halt = OffRoute
	case c.estimator.overcome(c.traction.limit):
		c.halt = TooSteep
	}

	switch {
	case c.halt != NoReason:
		return c.halt
	case routed:
		return c.reasonOnRoute(r, f, engaged)
	case !c.target.live:
		return NoTarget
	case c.target.history.Last() == 0:
		return ZeroTarget
	default:
		return NoReason
	}
}

func (c *Controller) reasonOnRoute(r *sensors.Reading, f *forecast, engaged bool) Reason {
	if !c.locator.located {
		return NoPosition
	}
	j, e := &c.journey, &c.estimator
	if !engaged || j.joins != c.locator.joins {
		j.choose(&c.locator, e.x[along], c.status.Pose.Accuracy, e.resting)
	}
	if !engaged {
		return NoReason
	}
	return j.advance(r.Go, c.status.Phase == Holding && e.resting, f.along, f.speed/c.tracker.steady)
}
