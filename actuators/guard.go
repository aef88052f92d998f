package actuators

import "math"

const (
	// The throttle crosses its whole range in 0.25 s going up, which a hill start needs,
	// and in 0.1 s going down.
	fastestRise, fastestFall = 2 / 0.25, 2 / 0.1 // per second
	// Touch is the share of a control's travel at which its driver takes over.
	Touch = 0.05
	// handover is how long a driver has to let go after arming, in seconds.
	handover = 3.0
	// overspeed is how many times its target a vehicle may go, before the margin.
	overspeed = 1.25
	// tightening is how much brake a trip adds each second while the vehicle fails to stop.
	tightening = 0.4
	// Below standing a vehicle is at rest, and below walking a parking brake does no harm. In m/s.
	standing, walking = 0.05, 0.5
)

// Limits fit a Guard to its vehicle.
type Limits struct {
	// Stop is the brake with which a trip begins, and Hold the least that stays on at rest, from 0 to 1.
	Stop, Hold float64
	// Slowing is the deceleration in m/s² below which a trip tightens its brake.
	Slowing float64
	// Margin is added to the speed limit, in m/s.
	Margin float64
	// Parking is the speed in m/s below which a stop may use the parking brake, if that is above a walk.
	Parking float64
	// Off is how long the arming input must be off, in seconds, to clear a trip or to arm afterwards.
	// Any less is a loose wire.
	Off float64
}

// Switch is the arming input.
type Switch int

// An input that cannot be read is Silent, which is neither off nor on.
const (
	Silent Switch = iota
	Off
	On
)

// Controls are what people ask for in one tick.
type Controls struct {
	Arm Switch
	// Driver is the pedals or the stick, from -1 to 1.
	Driver float64
}

// Request is what the controller asks for in one tick.
type Request struct {
	Throttle float64
	// Stopping says that it is bringing the vehicle to rest, and Holding that it keeps it there.
	Stopping, Holding bool
	// Speed and Target are in m/s, and NaN if there is none.
	Speed, Target float64
}

// Guard passes nothing until it has seen the arming input go from off to on. A tick calls
// Engage, then the controller, then Pass. It is not safe for concurrent use.
type Guard struct {
	limits Limits
	state  State
	cause  Cause
	out    Command

	dt, driver float64 // of this tick
	off        float64 // seconds for which the arming input has been off
	patience   float64 // seconds left for a handover
	allowed    float64 // the target, or a higher speed that the vehicle has yet to come down from
	brake      float64 // of a trip; 0 until its first tick
	deadline   float64 // the speed that a trip should have come down to
}

// NewGuard returns a locked guard.
func NewGuard(limits Limits) Guard { return Guard{limits: limits, state: Locked} }

// State returns the guard's state.
func (g *Guard) State() State { return g.state }

// Cause returns why the guard is Tripped.
func (g *Guard) Cause() Cause { return g.cause }

// Engage begins a tick dt seconds after the last one. A fault other than NoCause trips the guard.
// It reports whether the controller is in charge.
func (g *Guard) Engage(dt float64, c Controls, fault Cause) bool {
	deliberate := g.off >= g.limits.Off
	if g.dt, g.driver, g.off = dt, c.Driver, g.off+dt; c.Arm != Off {
		g.off = 0
	}
	switch {
	case c.Arm == Off && g.state == Tripped && !deliberate:
	case c.Arm == Off:
		g.state, g.cause = Disarmed, NoCause
	case c.Arm == Silent && g.state == Disarmed:
		g.state = Locked // it may come back switched on
	case c.Arm == Silent:
		g.Trip(LostSignal)
	case g.state == Disarmed:
		g.state, g.patience, g.allowed = Handover, handover, math.Inf(1)
		if !deliberate {
			g.Trip(LostSignal)
		}
	}
	if !(math.Abs(c.Driver) <= 1) {
		g.driver, fault = 0, BadInput
	}
	if fault != NoCause {
		g.Trip(fault)
	}

	touched := math.Abs(g.driver) > Touch
	switch g.patience -= dt; {
	case g.state == Handover && !touched && g.patience >= 0:
		g.state = Armed
	case g.state == Handover && !touched, g.state == Armed && touched:
		g.state = Overridden
	}
	return g.state == Armed
}

// Trip brakes a vehicle whose actuators the guard commands. The first cause is kept.
func (g *Guard) Trip(cause Cause) {
	if g.state == Handover || g.state == Armed || g.state == Overridden {
		g.state, g.cause, g.brake, g.out.Hold = Tripped, cause, 0, false
	}
}

// Pass ends a tick. It returns what the actuators may be given in place of the request.
func (g *Guard) Pass(r Request) Command {
	if g.state == Armed {
		g.judge(r)
	}
	switch g.state {
	case Armed:
		lowest, highest := g.out.Throttle-fastestFall*g.dt, g.out.Throttle+fastestRise*g.dt
		g.out = Command{Throttle: max(-1, lowest, min(1, highest, r.Throttle)), Driving: true}
		g.out.Hold = r.Holding || (r.Stopping && r.Speed < g.limits.Parking)
	case Handover: // a pedal that is down already may be stuck
		g.out = Command{Throttle: min(0, g.driver), Driving: true}
	case Overridden:
		// A pedal that was only brushed must not leave a vehicle to roll away.
		if g.out = (Command{Throttle: g.driver, Driving: true}); g.driver <= Touch && r.Speed < walking {
			g.out.Throttle, g.out.Hold = min(g.driver, -g.limits.Hold), true
		}
	case Tripped:
		g.out = g.stop(math.Abs(r.Speed))
	case Locked, Disarmed:
		g.out = Command{}
	}
	return g.out
}

func (g *Guard) judge(r Request) {
	speed := math.Abs(r.Speed)
	if g.allowed = min(g.allowed, speed); r.Target > g.allowed {
		g.allowed = r.Target
	}
	switch {
	case !finite(speed):
		g.Trip(NoSpeed)
	case !finite(r.Throttle):
		g.Trip(BadInput)
	case speed > overspeed*g.allowed+g.limits.Margin:
		g.Trip(Overspeed)
	}
}

// stop needs no model of the road: it tightens the brake for as long as the vehicle is not seen
// to slow, and calls on the parking brake once it is slow or nothing else is left.
func (g *Guard) stop(speed float64) Command {
	if g.brake == 0 {
		g.brake, g.deadline = g.limits.Stop, speed+g.limits.Slowing // a second for the brake to bite
	}
	if g.deadline = max(standing, g.deadline-g.limits.Slowing*g.dt); !(speed <= g.deadline) {
		g.brake = min(1, g.brake+tightening*g.dt)
	}
	if speed < walking {
		g.brake = max(g.brake, g.limits.Hold)
	}
	hold := g.out.Hold || speed < max(walking, g.limits.Parking) || g.cause == FailedWrite || (g.brake == 1 && !(speed <= g.deadline))
	return Command{Throttle: min(-g.brake, g.driver), Driving: true, Hold: hold}
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
