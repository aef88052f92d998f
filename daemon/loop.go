package daemon

import (
	"math"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/daemon/hardware"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/sensors"
)

const (
	// backlog is how many seconds of ticks may wait for a learner that is busy.
	backlog = 60
	// reportEvery is the time between two state messages, in seconds of the vehicle's clock.
	reportEvery = 0.1
)

// tick is what the loop knew and did at one moment.
type tick struct {
	reading sensors.Reading
	status  control.Status
	guard   actuators.State
	command actuators.Command
	// first marks a tick that does not follow on from the last one in the queue.
	first bool
}

// loop is the real-time part of the daemon. It meets the rest only through bounded
// queues of plain values, and never waits for any of them.
type loop struct {
	learning  queue
	recording queue
	reports   chan tick          // a few a second, for the reporter
	profiles  chan *road.Profile // the newest map of the road ahead

	settings   control.Settings
	limits     actuators.Limits
	drives     bool
	controller *control.Controller
	guard      actuators.Guard
	profile    *road.Profile
	last       tick
	reported   float64
}

func newLoop(cfg *config.Config, route *geo.Route) *loop {
	c := cfg.Control
	l := &loop{
		learning: queue{ticks: make(chan tick, int(backlog*min(c.Rate, 200)))},
		reports:  make(chan tick, 16),
		profiles: make(chan *road.Profile, 1),
		limits:   cfg.GuardLimits(),
		drives:   c.Mode == config.Drive,
		settings: control.Settings{
			Spec: cfg.Vehicle, Rate: c.Rate, Cell: cfg.Map.Cell, Route: route,
			Limits: control.Limits{Speed: c.MaxSpeed, Accel: c.MaxAccel, Decel: c.MaxDecel, Jerk: c.MaxJerk},
		},
	}
	if cfg.Record != nil {
		l.recording.ticks = make(chan tick, cap(l.learning.ticks))
	}
	return l
}

// begin starts a trip: disarmed, and assuming nothing of the vehicle but its spec.
func (l *loop) begin() {
	l.controller = control.New(l.settings)
	l.learning.unbroken, l.recording.unbroken = false, false
	l.guard = actuators.NewGuard(l.limits)
	if l.profile != nil {
		l.controller.UseMap(l.profile)
	}
}

// step is one control tick. A fault other than NoCause trips the guard. It does not block or allocate.
func (l *loop) step(r sensors.Reading, fault actuators.Cause) actuators.Command {
	select {
	case l.profile = <-l.profiles:
		l.controller.UseMap(l.profile)
	default:
	}

	t, before := &l.last, l.last.guard
	phase, followed := t.status.Phase, before == actuators.Armed && t.status.Reason != control.NoTarget
	engaged := l.guard.Engage(l.since(r.Time), l.controls(&r), fault)
	t.reading = r
	if t.status = l.controller.Step(&t.reading, engaged); followed && t.status.Reason == control.NoTarget {
		l.guard.Trip(actuators.NoTarget)
	}
	l.pass()

	l.learning.put(*t)
	l.recording.put(*t)
	if since := r.Time - l.reported; since < 0 || since > reportEvery-1e-3 || t.guard != before || t.status.Phase != phase {
		select {
		case l.reports <- *t:
			l.reported = r.Time
		default:
		}
	}
	return t.command
}

// since returns the length of the tick that ends at a time. A rig's clock may do anything.
func (l *loop) since(now float64) float64 {
	const longest = 0.2 // s: a tick at the slowest rate that may drive
	if dt := now - l.last.reading.Time; dt > 0 && dt <= longest {
		return dt
	}
	return 1 / l.settings.Rate
}

func (l *loop) controls(r *sensors.Reading) actuators.Controls {
	if !l.drives {
		return actuators.Controls{Arm: actuators.Off}
	}
	return hardware.Controls(r)
}

// pass puts the controller's last word through the guard. A trip shows as a stop, with its cause
// as the reason.
func (l *loop) pass() {
	t, s := &l.last, &l.last.status
	request := actuators.Request{Throttle: s.Throttle, Hold: s.Phase == control.Holding, Speed: s.Speed, Target: s.Target}
	if s.Blind {
		request.Speed = math.NaN()
	}
	t.command = l.guard.Pass(request)
	if t.guard = l.guard.State(); t.guard == actuators.Tripped {
		if s.Phase, s.Reason = control.Stopping, control.Reason(l.guard.Cause()); t.command.Hold {
			s.Phase = control.Holding
		}
	}
}

// abort returns the command for a tick that cannot be run. A vehicle that was being
// driven brakes until it is disarmed.
func (l *loop) abort(cause actuators.Cause) actuators.Command {
	l.guard.Trip(cause)
	l.pass()
	return l.last.command
}

// end closes a trip. With no readings, nothing is armed.
func (l *loop) end() {
	l.last.guard, l.last.command = actuators.Disarmed, actuators.Command{}
	l.last.status.Phase, l.last.status.Reason, l.last.status.Advice = control.Idle, control.NoReason, math.NaN()
	if l.last.reading.Time != 0 {
		l.reports <- l.last
	}
}

// offer replaces the map that waits for the loop. Only the learner may call it.
func (l *loop) offer(profile *road.Profile) {
	select {
	case <-l.profiles:
	default:
	}
	l.profiles <- profile
}

// close tells those who read its queues that there will be no more ticks.
func (l *loop) close() {
	l.learning.close()
	l.recording.close()
	close(l.reports)
}
