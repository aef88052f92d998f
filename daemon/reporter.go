package daemon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"roadforce/actuators"
	"roadforce/daemon/control"
	"roadforce/daemon/record"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

const (
	// healthEvery is how often faults are looked for while no tick comes.
	healthEvery = 250 * time.Millisecond
	// figuresEvery is how often the health is published when only its figures have changed.
	figuresEvery = 10 * time.Second
	// dynamicsEvery is in seconds of the vehicle's clock.
	dynamicsEvery = 0.5
)

// reporter publishes the vehicle's state, dynamics and health. It has a goroutine of its own and never
// reads the store, so that what an operator sees waits neither for a fit nor for the disk.
type reporter struct {
	*workshop

	last                tick
	timing              timing // since the health's figures were last published
	described           float64
	news                []byte // the last health, without its figures
	figured             time.Time
	dropped, unrecorded tally
}

func newReporter(w *workshop) *reporter {
	return &reporter{workshop: w, last: tick{Tick: record.Tick{Guard: actuators.Disarmed, Status: control.Status{Calibration: vehicle.Nominal()}}}}
}

// run returns once the queues are closed.
func (r *reporter) run() {
	check := time.NewTicker(healthEvery)
	defer check.Stop()
	r.publishHealth(false)
	defer r.publishHealth(true)
	for {
		select {
		case t, open := <-r.queues.reports:
			if !open {
				return
			}
			news := t.Guard != r.last.Guard || t.Reading.Armed != r.last.Reading.Armed || t.Status.Reason != r.last.Status.Reason ||
				t.Status.WheelDoubted != r.last.Status.WheelDoubted || t.Status.DriveCut != r.last.Status.DriveCut
			r.last = t
			r.timing.merge(t.Timing)
			r.board.report.Store(&t)
			if r.cfg.Fleet != nil && r.onSite() {
				r.publishSample(&t)
			}
			if news {
				r.publishHealth(false)
			}
		case <-check.C:
			r.publishHealth(false)
		}
	}
}

// onSite tells whether the vehicle is known to be where it may tell of itself. Its speed alone would give a journey away.
func (r *reporter) onSite() bool {
	return r.cfg.Site == nil || r.last.Status.HasPose && r.cfg.Site.Contains(r.last.Status.Pose.At)
}

func (r *reporter) publishSample(t *tick) {
	state := newStateMessage(t)
	if payload, err := json.Marshal(state); err == nil {
		r.peers.State(payload)
	}
	if math.Abs(state.Time-r.described) < dynamicsEvery-1e-3 {
		return
	}
	r.described = state.Time
	dynamics := newDynamicsMessage(r.cfg, t, r.ahead())
	dynamics.Time, dynamics.Context = state.Time, r.peers.Context(state.Time)
	dynamics.Care = newCareMessage(r.cfg, t, r.board.advice.Load())
	if payload, err := json.Marshal(dynamics); err == nil {
		r.peers.Dynamics(payload)
	}
}

// ahead returns the map along the path that the vehicle is on, or nil.
func (r *reporter) ahead() *road.Profile {
	if c := latest(&r.board.chart); r.last.Status.Located && c.path == r.last.Path {
		return c.profile
	}
	return nil
}

func (r *reporter) publishHealth(final bool) {
	r.diagnose()
	h := r.health()
	news, _ := json.Marshal(h) // it holds no number yet that could fail
	due := time.Since(r.figured) >= figuresEvery
	if bytes.Equal(news, r.news) && !due && !final {
		return
	}
	r.news = news
	r.addFigures(&h)
	if due {
		r.figured, r.timing = time.Now(), timing{Missed: r.timing.Missed}
	}
	health, err := json.Marshal(h)
	if err == nil {
		r.peers.Health(health)
		err = r.leave(health)
	}
	if err != nil {
		r.faults.log.Warn("cannot write the health file", "error", err)
	}
}

// leave puts the health where it can be read with no broker.
func (r *reporter) leave(health []byte) error {
	if r.about.Dir == "" {
		return nil
	}
	path := filepath.Join(r.about.Dir, healthFile)
	if err := os.WriteFile(path+".new", append(health, '\n'), 0o640); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// diagnose raises and clears the faults that show in the loop's ticks and in the fleet link.
func (r *reporter) diagnose() {
	when := func(f fault, active bool, detail string) {
		var cause error
		if active {
			cause = errors.New(detail)
		}
		r.faults.set(f, cause)
	}
	t, s := &r.last, &r.last.Status
	when(armedAtStart, t.Guard == actuators.Locked && t.Reading.Armed, "the arming input has not been seen off since the start, or since it was last silent")
	cause := actuators.Cause(s.Reason)
	when(guardTripped, t.Guard == actuators.Tripped, string(cause)+": "+trips[cause])
	when(overridden, t.Guard == actuators.Overridden, "the driver moved a pedal or the stick")
	when(noSpeed, cause == actuators.NoSpeed, "neither the wheels nor the fixes gave a speed")
	when(noPosition, s.Reason == control.NoPosition, "there has been no usable fix")
	when(offRoute, s.Reason == control.OffRoute, "the vehicle is beside its route, or facing the wrong way")
	when(noTarget, s.Reason == control.NoTarget, "there is no route and no live target")
	when(tooSteep, s.Reason == control.TooSteep, "the vehicle rolled back at full throttle, or at its tyres' limit")
	when(driveCut, s.DriveCut, "the throttle has stopped moving the vehicle")
	when(wheelDoubted, s.WheelDoubted, "the wheels read far slower than the fixes, which now give the speed")
	when(mapDistrusted, s.Road.Known() && s.Trust < 0.5, "the vehicle feels less than half of what the map says")

	var unmodelled error
	if t.Reading.Throttle.Known && !t.Reading.Power.Known {
		unmodelled = r.cfg.ThrottleModel()
	}
	r.faults.set(noEngine, unmodelled)
	link := r.peers.Status()
	r.faults.set(brokerDown, link.Err)
	when(duplicateID, link.Twin, "another daemon on the broker has this vehicle's id")
	when(forgetIncomplete, link.Strays != "", link.Strays+": forgotten, but experiences are left on the broker, or the order has not reached this vehicle")

	r.faults.set(learnerBehind, r.dropped.rising(&r.queues.learning.dropped, "ticks were not learnt from"))
	r.faults.set(recordBehind, r.unrecorded.rising(&r.queues.recording.dropped, "ticks were not recorded"))
}

// tally watches a count of mishaps.
type tally struct {
	count uint64
	rose  time.Time
}

// rising returns an error while the count has risen lately, which is long enough to be seen and
// to be logged once.
func (t *tally) rising(count *atomic.Uint64, what string) error {
	const lately = 5 * time.Second
	if n := count.Load(); n > t.count {
		t.count, t.rose = n, time.Now()
	}
	if time.Since(t.rose) > lately {
		return nil
	}
	return fmt.Errorf("%d %s", t.count, what)
}
