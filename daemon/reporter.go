package daemon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/daemon/record"
)

// healthEvery is how often faults are looked for while no tick comes.
const healthEvery = 250 * time.Millisecond

// reporter publishes the vehicle's state and health. It has a goroutine of its own, so that
// what an operator sees does not wait for a fit.
type reporter struct {
	cfg    *config.Config
	queues *queues
	peers  exchange
	faults *faults
	dir    string // for a copy of the health, unless it is empty

	last                tick
	health              []byte
	dropped, unrecorded tally
}

func newReporter(cfg *config.Config, q *queues, peers exchange, faults *faults, dir string) *reporter {
	return &reporter{cfg: cfg, queues: q, peers: peers, faults: faults, dir: dir, last: tick{Tick: record.Tick{Guard: actuators.Disarmed}}}
}

// run returns once the queues are closed.
func (r *reporter) run() {
	check := time.NewTicker(healthEvery)
	defer check.Stop()
	r.publishHealth()
	defer r.publishHealth()
	for {
		select {
		case t, open := <-r.queues.reports:
			if !open {
				return
			}
			news := t.Guard != r.last.Guard || t.Reading.Armed != r.last.Reading.Armed || t.Status.Reason != r.last.Status.Reason ||
				t.Status.WheelDoubted != r.last.Status.WheelDoubted || t.Status.DriveCut != r.last.Status.DriveCut
			r.last = t
			if payload, err := json.Marshal(newStateMessage(&t)); err == nil {
				r.peers.State(payload)
			}
			if news {
				r.publishHealth()
			}
		case <-check.C:
			r.publishHealth()
		}
	}
}

func (r *reporter) publishHealth() {
	r.diagnose()
	health, err := json.Marshal(healthMessage{Mode: r.cfg.Control.Mode, Guard: r.last.Guard, Faults: r.faults.list()})
	if err == nil && !bytes.Equal(health, r.health) {
		r.health = health
		r.peers.Health(health)
		if err := r.leave(health); err != nil {
			r.faults.log.Warn("cannot write the health file", "error", err)
		}
	}
}

// leave puts the health where it can be read with no broker.
func (r *reporter) leave(health []byte) error {
	if r.dir == "" {
		return nil
	}
	path := filepath.Join(r.dir, healthFile)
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
	r.faults.set(brokerDown, r.peers.Status().Err)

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
