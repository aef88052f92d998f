package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	*workshop
	feed     *store.Feed
	atlas    *atlas
	lookout  *lookout
	lockstep lockstep
	pacer    *pacer

	context  map[string]any // as it was last heard
	rules    *store.Rules   // that the map shows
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

func newLearner(w *workshop, route *geo.Path, pacer *pacer) *learner {
	atlas := newAtlas(w.db, w.cfg.View(nil), func(err error) { w.faults.set(storeCorrupt, err) })
	want := func(tiles []geo.Tile) {
		w.board.wanted.Store(&tiles)
		w.peers.Want(tiles)
	}
	l := &learner{
		workshop: w, feed: w.db.Watch(), rules: w.db.Rules(), atlas: atlas,
		pacer: pacer, lockstep: lockstep{moved: make(chan struct{}, 1)},
		arrived: map[geo.Tile]bool{}, slides: slideWatch{id: w.cfg.Vehicle.ID, traits: atlas.view.Traits()},
	}
	l.lookout = newLookout(route, w.cfg.Map.Cell, atlas.tile, want, func(s *road.Slide) bool {
		return !l.rules.Excludes(s.Vehicle) && atlas.view.Heeds(s)
	})
	return l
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
		case h := <-l.peers.Hazards():
			if h.From != l.slides.id || l.slides.ticks == 0 { // or it is an echo
				l.heed(h)
			}
		case <-l.feed.Ready():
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
	if t.First || l.recorder == nil {
		l.endTrip()
		l.pacer.restart()
		spec := l.cfg.Vehicle
		l.recorder = road.NewRecorder(road.Trip{Name: TripName(), Generation: l.rules.Generation(spec.ID), Spec: spec, Cell: l.cfg.Map.Cell, Site: l.cfg.Site, Context: latest(&l.board.context)})
	}
	l.last = *t
	l.handled++
	l.announce(l.slides.step(t))
	if t.Status.Phase != control.Idle {
		l.recorder.SetAutomatic()
	}
	// With nothing that gives its own force, a vehicle has nothing to tell of the road's.
	if l.cfg.Vehicle.Engine.Meter == nil || t.Reading.Power.Known {
		l.keep(l.recorder.Add(control.Observation(&t.Reading, t.Status.Calibration)))
	}
}

// TripName makes one up. Passes with no date are ordered by name, and the board's clock is the best guess there is.
func TripName() string { return fmt.Sprintf("%08X%s", uint32(time.Now().Unix()), rand.Text()[:10]) }

func (l *learner) endTrip() {
	if l.recorder != nil {
		l.keep(l.recorder.Flush())
	}
}

func (l *learner) keep(experiences []*road.Experience, err error) {
	for _, e := range experiences {
		_, failed := l.db.Record(e)
		err = errors.Join(err, failed)
		l.board.recorded.Store(true)
		l.gather()
		l.show() // the next lap may need it at once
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
	l.lookout.warn(l.lookout.heard.with(h))
}

// gather takes the store's news. A change of the rules shows in the map at once.
func (l *learner) gather() {
	tiles, amended := l.feed.Take()
	if len(l.arrived) == 0 && len(tiles) > 0 {
		l.gathered = time.Now()
	}
	for _, tile := range tiles {
		l.arrived[tile] = true
		l.lockstep.arrived.Add(1)
	}
	if !amended {
		return
	}
	before := l.rules
	l.rules = l.db.Rules()
	forgotten := func(id string) bool { return l.rules.Generation(id) != before.Generation(id) }
	if forgotten(l.cfg.Vehicle.ID) {
		l.recorder, l.slides.slide = nil, nil // what they hold is from before the order
	}
	l.atlas.clear()
	l.lookout.outdate()
	l.pacer.changed()
	l.lookout.warn(slices.DeleteFunc(slices.Clone(l.lookout.heard), func(s road.Slide) bool { return forgotten(s.Vehicle) }))
}

// takeContext has experiences carry what holds now, and the map pool those that apply in it.
func (l *learner) takeContext() {
	heard := l.peers.Context(l.last.Reading.Time + l.last.Reading.Epoch.Or(0))
	if maps.Equal(heard, l.context) {
		return
	}
	now := l.cfg.Map.Description.Carried(heard)
	if l.context = heard; l.recorder != nil {
		l.recorder.SetContext(now)
	}
	l.board.context.Store(&now)
	before := l.atlas.view
	l.atlas.view = l.cfg.View(now)
	if l.slides.traits = l.atlas.view.Traits(); !before.Alike(l.atlas.view) {
		l.atlas.clear()
		l.lookout.outdate()
		l.lookout.warn(l.lookout.heard)
	}
}

// show has the next fit take in the news.
func (l *learner) show() {
	for tile := range l.arrived {
		l.atlas.changed(tile)
		l.lookout.changed(tile)
		l.pacer.changed(tile)
	}
	clear(l.arrived)
}

// fetching tells whether more of what the broker or a damaged file holds is on its way.
func (l *learner) fetching() bool {
	s := l.peers.Status()
	return (!s.Synced && s.Err == nil) || len(l.peers.Hazards()) > 0 || !l.board.tidied.Load()
}

// look brings the loop's map up to date. Arrivals come in bursts, so it waits for the end of
// one, and never spends more than half its time refitting for them.
func (l *learner) look() {
	began, fetching := time.Now(), l.fetching()
	l.gather()
	l.takeContext()
	news := len(l.arrived) > 0 && began.After(l.rested) && (!fetching || began.Sub(l.gathered) > gatherFor)
	if news {
		l.show()
	}
	learning := l.pacer.waiting(&l.last)
	l.offerMap()
	if news {
		l.rested = time.Now().Add(time.Since(began))
	}
	l.lockstep.report(l.handled, len(l.arrived) == 0 && !fetching && !learning)
}

// offerMap hands the loop a profile if there is a new one. The fit works on what strangers sent,
// and no fault in it may end the sharing or, on a rig, the loop.
func (l *learner) offerMap() {
	const shunFor = 10 * time.Second
	if time.Now().Before(l.shunned) || !l.pacer.ready() {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			l.faults.set(fitFailed, fmt.Errorf("%v", cause))
			l.shunned = time.Now().Add(shunFor)
		}
	}()
	drawn, redrawn := l.pacer.pace(&l.last, l.atlas.view.Traits())
	if profile := l.lookout.look(&l.last); (profile != l.offered || redrawn) && profile != nil {
		c := chart{profile, l.lookout.path, drawn}
		replace(l.queues.charts, c)
		l.board.chart.Store(&c)
		l.board.warnings.Store(new(l.lookout.heeded))
		l.offered = profile
		l.faults.set(fitFailed, nil)
		var liars error
		if len(profile.Distrusted) > 0 {
			liars = fmt.Errorf("%s: the last pass contradicts physics or the other vehicles, and is not used", strings.Join(profile.Distrusted, ", "))
		}
		l.faults.set(peerDistrusted, liars)
	}
}
