package daemon

import (
	"cmp"
	"math"
	"time"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/daemon/hardware"
	"roadforce/mechanisms/geo"
	"roadforce/sensors"
)

// reportEvery is the time between two state messages, in seconds of the vehicle's clock.
const reportEvery = 0.1

// loop is the real-time part of the daemon. It meets the rest only through its queues, and
// never waits for any of them.
type loop struct {
	*queues
	pulse      pulse
	settings   control.Settings
	limits     actuators.Limits
	drives     bool
	controller *control.Controller
	guard      actuators.Guard
	chart      chart
	last       tick
	reported   float64
	targeted   float64 // when the vehicle's own software last gave a target
}

func newLoop(cfg *config.Config, route *geo.Route, q *queues) *loop {
	return &loop{queues: q, limits: cfg.GuardLimits(), drives: cfg.Control.Mode == config.Drive, settings: Settings(cfg, route)}
}

// Settings are the controller's, for a config and a route.
func Settings(cfg *config.Config, route *geo.Route) control.Settings {
	c := cfg.Control
	return control.Settings{
		Spec: cfg.Vehicle, Rate: c.Rate, Cell: cfg.Map.Cell, Route: route,
		Limits: control.Limits{Speed: c.MaxSpeed, Accel: c.MaxAccel, Decel: c.MaxDecel, Jerk: c.MaxJerk, RunUp: c.RunUp, Floor: c.HazardFloor},
	}
}

// begin starts a trip: disarmed, and assuming nothing of the vehicle but its spec.
func (l *loop) begin() {
	l.controller, l.guard, l.last.First = control.New(l.settings), actuators.NewGuard(l.limits), true
	l.targeted = math.Inf(-1)
	l.sight(&sensors.Reading{}) // any that waits is of the last trip
	if l.controller.UsePace(l.chart.pace); l.chart.profile != nil {
		l.controller.UseMap(l.chart.profile)
	}
}

// step is one control tick. A fault other than NoCause trips the guard. It does not block or allocate.
func (l *loop) step(r sensors.Reading, fault actuators.Cause) actuators.Command {
	select {
	case l.chart = <-l.charts:
		l.controller.UseMap(l.chart.profile)
		l.controller.UsePace(l.chart.pace)
	default:
	}

	if len(l.sightings) > 0 && !r.HasFix {
		l.sight(&r)
	}
	fault = cmp.Or(fault, l.obey(&r))
	t, before := &l.last, l.last.Guard
	phase, followed := t.Status.Phase, before == actuators.Armed && t.Status.Reason != control.NoTarget
	engaged := l.guard.Engage(l.since(r.Time), l.controls(&r), fault)
	t.Reading, t.Path = r, l.chart.path
	if t.Status = l.controller.Step(&t.Reading, engaged); followed && t.Status.Reason == control.NoTarget {
		l.guard.Trip(actuators.NoTarget)
	}
	l.pass()

	if t.Guard == actuators.Disarmed || t.Guard == actuators.Locked {
		l.pulse.release()
	}
	l.pulse.ticks.Add(1)
	l.put(*t)
	t.First = false
	since := r.Time - l.reported
	if due := since < 0 || since > reportEvery-1e-3 || t.Guard != before || t.Status.Phase != phase; due && l.report(*t) {
		l.reported, t.Timing = r.Time, timing{Missed: t.Timing.Missed}
	}
	return t.Command
}

// sight adds the camera's fix to a reading. The spotter gives none while the receiver does.
func (l *loop) sight(r *sensors.Reading) {
	select {
	case r.Fix = <-l.sightings:
		r.HasFix = true
	default:
	}
}

// obey adds an operator's orders to a reading. A target from the vehicle's own software comes first.
func (l *loop) obey(r *sensors.Reading) actuators.Cause {
	if r.TargetSpeed.Known {
		l.targeted = r.Time
	}
	for range len(l.orders) {
		if o := <-l.orders; time.Now().UnixMilli() <= o.Expires {
			if r.Go = r.Go || o.Go; o.Target.Known && math.Abs(r.Time-l.targeted) > control.TargetLife {
				r.TargetSpeed = o.Target
			}
		}
	}
	select {
	case <-l.stops:
		return actuators.Commanded
	default:
		return actuators.NoCause
	}
}

// since returns the length of the tick that ends at a time. A rig's clock may do anything.
func (l *loop) since(now float64) float64 {
	const longest = 0.2 // s: a tick at the slowest rate that may drive
	if dt := now - l.last.Reading.Time; dt > 0 && dt <= longest {
		return dt
	}
	return 1 / l.settings.Rate
}

func (l *loop) controls(r *sensors.Reading) actuators.Controls {
	if !l.drives || (r.Armed && l.guard.State() == actuators.Disarmed && !l.pulse.claim()) {
		return actuators.Controls{Arm: actuators.Off}
	}
	return hardware.Controls(r)
}

// pass puts the controller's last word through the guard. A trip shows as a stop, with its cause
// as the reason.
func (l *loop) pass() {
	t, s := &l.last, &l.last.Status
	request := actuators.Request{Throttle: s.Throttle, Speed: s.Speed, Target: s.Target}
	request.Stopping, request.Holding = s.Phase == control.Stopping, s.Phase == control.Holding
	if s.Blind {
		request.Speed = math.NaN()
	}
	t.Command = l.guard.Pass(request)
	if t.Guard = l.guard.State(); t.Guard == actuators.Tripped {
		if s.Phase, s.Reason = control.Stopping, control.Reason(l.guard.Cause()); t.Command.Hold {
			s.Phase = control.Holding
		}
	}
}

// abort returns the command for a tick that cannot be run. A vehicle that was being
// driven brakes until it is disarmed.
func (l *loop) abort(cause actuators.Cause) actuators.Command {
	l.guard.Trip(cause)
	l.pass()
	return l.last.Command
}

// end closes a trip. With no readings, nothing is armed.
func (l *loop) end() {
	l.pulse.release()
	t := &l.last
	t.Guard, t.Command = actuators.Disarmed, actuators.Command{}
	t.Status.Phase, t.Status.Reason, t.Status.Advice = control.Idle, control.NoReason, math.NaN()
	if t.Reading.Time != 0 {
		l.reports <- *t
	}
}
