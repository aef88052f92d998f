package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// gatherFor is the longest that arrivals are gathered before the map is refitted for them.
const gatherFor = 500 * time.Millisecond

// learner turns the loop's ticks into experiences, takes in the fleet's, and hands the loop
// the map of the road ahead. It may be slow.
type learner struct {
	cfg     *config.Config
	queues  *queues
	db      *store.Store
	peers   exchange
	faults  *faults
	atlas   *atlas
	lookout *lookout
	pace    pace

	recorder *road.Recorder // nil before the first tick
	slides   slideWatch
	last     tick
	handled  uint64
	offered  *road.Profile

	arrived  map[geo.Tile]bool // tiles with news that the map does not show yet
	gathered time.Time         // when the oldest of that news came
	shunned  time.Time         // until when no fit is tried, after one that panicked
	rested   time.Time         // when the learner has idled for as long as its last refit took
}

func newLearner(cfg *config.Config, route *geo.Path, q *queues, db *store.Store, peers exchange, faults *faults) *learner {
	atlas := newAtlas(db, cfg.Map.Exclude, func(err error) { faults.set(storeCorrupt, err) })
	return &learner{
		cfg: cfg, queues: q, db: db, peers: peers, faults: faults, atlas: atlas,
		lookout: newLookout(route, cfg.Map.Cell, atlas.tile, peers.Want),
		pace:    pace{moved: make(chan struct{}, 1)},
		arrived: map[geo.Tile]bool{}, slides: slideWatch{id: cfg.Vehicle.ID},
	}
}

// run returns once the queues are closed and the last experience is in the store.
func (l *learner) run() {
	wake := time.NewTicker(gatherFor / 10)
	defer wake.Stop()
	for {
		select {
		case t, open := <-l.queues.learning.ticks:
			if !open {
				l.endTrip()
				return
			}
			l.learn(&t)
		case arrival := <-l.peers.Arrivals():
			l.receive(arrival)
		case <-l.peers.Changed():
		case <-wake.C:
		}
		// A backlog of ticks is worked off first: the vehicle is no longer where they put it.
		if len(l.queues.learning.ticks) == 0 {
			l.look()
		}
	}
}

func (l *learner) learn(t *tick) {
	if t.First {
		l.endTrip()
		// Passes with no date are ordered by name, and the board's clock is the best guess there is.
		name := fmt.Sprintf("%08X%s", uint32(time.Now().Unix()), rand.Text()[:10])
		l.recorder = road.NewRecorder(road.Trip{Name: name, Spec: l.cfg.Vehicle, Cell: l.cfg.Map.Cell})
	}
	l.last = *t
	l.handled++
	l.announce(l.slides.step(t))
	// With nothing that gives its own force, a vehicle has nothing to tell of the road's.
	if l.cfg.Vehicle.Engine.Meter == nil || t.Reading.Power.Known {
		l.keep(l.recorder.Add(control.Observation(&t.Reading, t.Status.Calibration)))
	}
}

func (l *learner) endTrip() {
	if l.recorder != nil {
		l.keep(l.recorder.Flush())
	}
}

func (l *learner) keep(experiences []*road.Experience, err error) {
	for _, e := range experiences {
		_, failed := l.db.Record(e)
		err = errors.Join(err, failed)
		l.changed(e.Tile())
		l.peers.Wake()
		l.announce(l.slides.handOver())
	}
	if err != nil || len(experiences) > 0 {
		l.faults.set(experienceLost, err)
	}
}

func (l *learner) announce(h fleet.Hazard, news bool) {
	if news {
		l.peers.Warn(h)
		l.heed(h)
	}
}

func (l *learner) heed(h fleet.Hazard) {
	if !slices.Contains(l.cfg.Map.Exclude, h.From) {
		l.lookout.warn(h)
	}
}

func (l *learner) receive(a fleet.Arrival) {
	if l.pace.arrived.Add(1); a.Hazard != nil {
		if a.Hazard.From != l.slides.id || l.slides.ticks == 0 { // or it is an echo
			l.heed(*a.Hazard)
		}
		return
	}
	added, err := l.db.Receive(a.Experience, a.From)
	if err != nil {
		l.faults.set(experienceLost, err)
	}
	if added {
		if len(l.arrived) == 0 {
			l.gathered = time.Now()
		}
		l.arrived[a.Experience.Tile()] = true
	}
}

func (l *learner) changed(tile geo.Tile) {
	l.atlas.changed(tile)
	l.lookout.changed(tile)
}

// fetching tells whether more of what the broker holds is on its way.
func (l *learner) fetching() bool {
	s := l.peers.Status()
	return (!s.Synced && s.Err == nil) || len(l.peers.Arrivals()) > 0
}

// look brings the loop's map up to date. Arrivals come in bursts, so it waits for the end of
// one, and never spends more than half its time refitting for them.
func (l *learner) look() {
	began := time.Now()
	news := len(l.arrived) > 0 && began.After(l.rested) && (!l.fetching() || began.Sub(l.gathered) > gatherFor)
	if news {
		for tile := range l.arrived {
			l.changed(tile)
		}
		clear(l.arrived)
	}
	l.offerMap()
	if news {
		l.rested = time.Now().Add(time.Since(began))
	}
	l.pace.report(l.handled, len(l.arrived) == 0 && !l.fetching())
}

// offerMap hands the loop a profile if there is a new one. The fit works on what strangers sent,
// and no fault in it may end the sharing or, on a rig, the loop.
func (l *learner) offerMap() {
	const shunFor = 10 * time.Second
	if time.Now().Before(l.shunned) {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			l.faults.set(fitFailed, fmt.Errorf("%v", cause))
			l.shunned = time.Now().Add(shunFor)
		}
	}()
	if profile := l.lookout.look(&l.last); profile != l.offered && profile != nil {
		l.queues.offer(chart{profile, l.lookout.path})
		l.offered = profile
		l.faults.set(fitFailed, nil)
		var liars error
		if len(profile.Distrusted) > 0 {
			liars = fmt.Errorf("%s: the last pass contradicts physics or the other vehicles, and is not used", strings.Join(profile.Distrusted, ", "))
		}
		l.faults.set(peerDistrusted, liars)
	}
}
