package daemon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/control"
)

// healthEvery is how often faults are looked for while no tick comes.
const healthEvery = 250 * time.Millisecond

// reporter publishes the vehicle's state and health. It has a goroutine of its own, so that
// what an operator sees does not wait for a fit.
type reporter struct {
	cfg    *config.Config
	loop   *loop
	peers  exchange
	faults *faults

	last       tick
	health     []byte
	dropped    uint64
	unrecorded uint64
}

func newReporter(cfg *config.Config, l *loop, peers exchange, faults *faults) *reporter {
	return &reporter{cfg: cfg, loop: l, peers: peers, faults: faults, last: tick{guard: actuators.Disarmed}}
}

// run returns once the loop is closed.
func (r *reporter) run() {
	check := time.NewTicker(healthEvery)
	defer check.Stop()
	r.publishHealth()
	defer r.publishHealth()
	for {
		select {
		case t, open := <-r.loop.reports:
			if !open {
				return
			}
			news := t.guard != r.last.guard || t.status.Reason != r.last.status.Reason || t.status.WheelDoubted != r.last.status.WheelDoubted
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
	health, err := json.Marshal(healthMessage{Mode: r.cfg.Control.Mode, Guard: r.last.guard, Faults: r.faults.list()})
	if err == nil && !bytes.Equal(health, r.health) {
		r.health = health
		r.peers.Health(health)
	}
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
	t, s := &r.last, &r.last.status
	when(armedAtStart, t.guard == actuators.Locked, "the arming input has been on since the start")
	when(guardTripped, t.guard == actuators.Tripped, "a frame could not be read, or the controller gave no number")
	when(noSpeed, s.Reason == control.NoSpeed, "neither the wheels nor the fixes gave a speed")
	when(noPosition, s.Reason == control.NoPosition, "there has been no usable fix")
	when(offRoute, s.Reason == control.OffRoute, "the vehicle is beside its route, or facing the wrong way")
	when(noTarget, s.Reason == control.NoTarget, "there is no route and no live target")
	when(wheelDoubted, s.WheelDoubted, "the wheels read far slower than the fixes, which now give the speed")
	when(mapDistrusted, s.Road.Known() && s.Trust < 0.5, "the vehicle feels less than half of what the map says")

	var unmodelled error
	if t.reading.Throttle.Known && !t.reading.Power.Known {
		unmodelled = r.cfg.ThrottleModel()
	}
	r.faults.set(noEngine, unmodelled)
	r.faults.set(brokerDown, r.peers.Status().Err)

	dropped := r.loop.learning.dropped.Load()
	when(learnerBehind, dropped > r.dropped, fmt.Sprintf("%d ticks were not learnt from", dropped))
	r.dropped = dropped

	unrecorded := r.loop.recording.dropped.Load()
	when(recordBehind, unrecorded > r.unrecorded, fmt.Sprintf("%d ticks were not recorded", unrecorded))
	r.unrecorded = unrecorded
}
