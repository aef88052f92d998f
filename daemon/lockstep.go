package daemon

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// longestHold keeps an answer well inside the 3 s that a rig allows.
	longestHold = 2500 * time.Millisecond
	// lead is how many ticks a rig may run ahead of the learner.
	lead = 16
)

// lockstep lets a lock-step rig wait for the learner. Such a rig can run hundreds of times faster
// than a vehicle, and would otherwise be at the end of the road before its map was ready.
// The loop itself never waits: this happens between its ticks.
type lockstep struct {
	// Set by the learner.
	handled atomic.Uint64 // ticks learnt from
	settled atomic.Bool   // the map is fitted from everything that can be fetched
	arrived atomic.Uint64 // experiences fetched
	moved   chan struct{}

	// A wait that was in vain is not repeated until the learner has caught up by itself.
	givenUpOnTicks, givenUpOnTiles bool
}

// report is how the learner says where it stands.
func (p *lockstep) report(handled uint64, settled bool) {
	p.settled.Store(settled)
	p.handled.Store(handled)
	nudge(p.moved)
}

// await holds the rig until the learner is close behind the loop and, if the vehicle is
// parked, until its map is complete.
func (p *lockstep) await(ctx context.Context, l *loop, parked bool) {
	var timeout <-chan time.Time
	arrived := p.arrived.Load()
	for {
		behind := l.learning.queued.Load() - p.handled.Load()
		slow := behind > lead || (parked && behind > 0)
		missing := parked && !p.settled.Load()
		p.givenUpOnTicks, p.givenUpOnTiles = p.givenUpOnTicks && behind > 1, p.givenUpOnTiles && !p.settled.Load()
		if (!slow || p.givenUpOnTicks) && (!missing || p.givenUpOnTiles) {
			return
		}
		if timeout == nil {
			timeout = time.After(longestHold)
		}
		select {
		case <-p.moved:
		case <-ctx.Done():
			return
		case <-timeout:
			p.givenUpOnTicks, p.givenUpOnTiles = slow, missing && p.arrived.Load() == arrived
			return
		}
	}
}
