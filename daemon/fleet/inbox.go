package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"golang.org/x/sync/semaphore"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// This many bytes may wait for the store. Each message counts for messageCost too.
const inboxBytes = 8 << 20

// inbox is the receiving half of one connection. Commands and hazards are passed on at once. The rest
// waits its turn, in the broker's order, for a goroutine that may have to wait for the disk.
type inbox struct {
	*Link
	running context.Context // once it has ended, only what bears on publishing is looked at
	open    context.Context // ends with the connection
	mirror  mirror
	queue   chan letter
	room    *semaphore.Weighted
	stirred signal
	briefed chan struct{} // closed once the orders to forget have come
	// returning says that an earlier connection has left a sync message.
	returning  bool
	factsHeard map[string]bool // under statusMu

	mu      sync.Mutex
	shelves map[geo.Tile]*shelf
}

// letter is a message whose topic has been read.
type letter struct {
	address
	topic    string
	payload  []byte
	retained bool
}

func newInbox(running, open context.Context, l *Link) *inbox {
	return &inbox{
		Link: l, running: running, open: open, mirror: mirror{topic: l.topics.vehicle(l.id, kindSync), instance: l.instance},
		queue: make(chan letter, inboxBytes/messageCost), room: semaphore.NewWeighted(inboxBytes), stirred: newSignal(), briefed: make(chan struct{}), shelves: map[geo.Tile]*shelf{},
		factsHeard: map[string]bool{},
	}
}

// with calls use on a tile's shelf, under the lock, and tells whether there is one.
func (in *inbox) with(tile geo.Tile, use func(*shelf)) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	s := in.shelves[tile]
	if s != nil {
		use(s)
	}
	return s != nil
}

func (in *inbox) each(use func(*shelf)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, s := range in.shelves {
		use(s)
	}
}

// handle is paho's handler. While it blocks, paho reads no further.
func (in *inbox) handle(_ mqtt.Client, m mqtt.Message) {
	l, err := letter{topic: m.Topic(), payload: m.Payload(), retained: m.Retained()}, error(nil)
	in.received.Add(int64(len(l.topic) + len(l.payload)))
	in.handling.Lock()
	if l.address, err = in.topics.parse(l.topic); err == nil {
		err = in.limits.admit(&l, in.id, time.Now())
	}
	if err == nil {
		switch l.kind { //nolint:exhaustive // it subscribes to no others
		case kindCommand:
			err = in.takeCommand(&l)
		case kindHazard:
			err = in.takeHazard(&l)
		case kindContext:
			err = in.takeContext(&l)
		default:
			in.handling.Unlock()
			if !in.enqueue(l) {
				in.handled(&l, errors.New("too much is waiting for the store"))
			}
			return
		}
	}
	in.handling.Unlock()
	in.handled(&l, err)
}

// enqueue waits for room only for what was asked for, or cannot be asked for again. To wait for the
// rest would let a flood hold up a stop.
func (in *inbox) enqueue(l letter) bool {
	if !in.room.TryAcquire(l.cost()) && (!l.retained && l.kind != kindForget && l.kind != kindSync || in.room.Acquire(in.open, l.cost()) != nil) {
		return false
	}
	in.mirror.waiting.Add(1)
	in.queue <- l
	return true
}

func (l *letter) cost() int64 { return int64(len(l.payload) + messageCost) }

func (in *inbox) handled(l *letter, err error) {
	if l.kind != kindSync {
		in.mirror.heard.Add(1)
	}
	if err != nil {
		in.refuse(l, err)
	}
}

// work empties the queue until the connection ends.
func (in *inbox) work() {
	for {
		select {
		case l := <-in.queue:
			in.handled(&l, in.take(&l))
			in.room.Release(l.cost())
			in.mirror.waiting.Add(-1)
		case <-in.open.Done():
			return
		}
	}
}

func (in *inbox) take(l *letter) error {
	switch l.kind { //nolint:exhaustive // it subscribes to no others
	case kindSync:
		in.takeSync(l)
		in.mirror.hear(l.payload, l.retained)
	case kindForget:
		return in.takeForget(l)
	case kindHoldings:
		return in.takeHoldings(l)
	case kindExperience:
		mark, err := in.takeExperience(l)
		in.stir(l.tile, func(s *shelf) { s.see(l.slot, mark, !l.retained) })
		return err
	}
	return nil
}

// stir changes a shelf, and has the librarian look at it soon.
func (in *inbox) stir(tile geo.Tile, change func(*shelf)) {
	in.with(tile, func(s *shelf) {
		if change(s); s.due.IsZero() || time.Until(s.due) > gatherFor {
			s.due = time.Now().Add(gatherFor)
			in.stirred.raise()
		}
	})
}

func (in *inbox) takeHoldings(l *letter) (err error) {
	var h *holdings
	if len(l.payload) > 0 {
		h, err = decodeHoldings(l.payload)
	}
	if h != nil {
		in.hearRumours(l.vehicle, h.Forgotten)
	}
	in.stir(l.tile, func(s *shelf) { err = errors.Join(err, s.hear(l.vehicle, h, !l.retained)) })
	return err
}

// takeExperience stores an experience, and returns its mark if the slot holds a sound one.
func (in *inbox) takeExperience(l *letter) (none road.Mark, _ error) {
	if len(l.payload) == 0 {
		return none, nil
	}
	mark := road.ID(sha256.Sum256(l.payload)).Mark()
	var held, full bool
	var holding store.Holding
	if !in.with(l.tile, func(s *shelf) { holding, held = s.held[mark]; full = len(s.held) >= MaxInTile }) {
		return none, nil
	}
	own, forgets := l.vehicle == in.id, in.db.Rules().Forgets()
	if leaving := in.running.Err() != nil; leaving && !own || held && in.db.Confirm(holding, l.vehicle) || in.db.Obsolete(mark) && !forgets {
		return mark, nil
	}
	e, err := road.Decode(l.payload)
	switch {
	case err != nil:
		return none, err
	case e.Tile() != l.tile:
		return none, fmt.Errorf("the experience belongs to tile %s", e.Tile())
	case e.Private:
		return none, errors.New("the experience is private")
	case full && !own && !in.knows(l.tile, e.Vehicle()):
		return mark, errCrowded
	}
	if e.Generation < in.db.Rules().Generation(e.Vehicle()) && !own {
		in.with(l.tile, func(s *shelf) { s.haunted[mark] = e.Vehicle() })
	}
	added, err := in.db.Receive(e, l.vehicle)
	if added {
		in.with(l.tile, func(s *shelf) { s.held[mark] = store.HoldingOf(e) })
	}
	return mark, err
}

// knows tells whether a tile holds any of a vehicle's experiences, which its later ones will replace.
func (in *inbox) knows(tile geo.Tile, vehicle string) (known bool) {
	in.with(tile, func(s *shelf) {
		for _, h := range s.held {
			known = known || h.Vehicle == vehicle && len(s.held) < 2*MaxInTile
		}
	})
	return known
}
