package fleet

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
)

const (
	// batchSize is how many experiences of a tile may await acknowledgement at once.
	batchSize = 16
	// probesAtOnce, for each of tilesAtOnce, stays within brokerQueue.
	probesAtOnce = 64
	// A vehicle waits from one to five times relayAfter before it relays, so that the author goes first,
	// and then one peer and not all.
	relayAfter = 200 * time.Millisecond
)

type shelfSlot struct {
	tile geo.Tile
	slot
}

// chores are the next steps for some shelves.
type chores struct {
	probes []string
	posts  []message
	posted []shelfSlot
	// words are holdings. They go last, so that they never list what has yet to be sent.
	words         []message
	arrived, done []geo.Tile
}

// tend takes the shelves that are due one step on.
func (l *librarian) tend() (busy bool, err error) {
	now := time.Now()
	due := l.pick(func(s *shelf) bool { return !s.due.IsZero() && (l.leaving || !s.due.After(now)) })
	var c chores
	for _, tile := range due[:min(len(due), tilesAtOnce)] {
		l.plan(tile, &c)
	}
	if !l.mirror.deaf() {
		l.setArrived(c.arrived)
	}
	if err = l.client.retain(slices.Concat(c.posts, c.words)...); err != nil {
		return false, err
	}
	if len(c.posted) > 0 {
		// NATS acknowledges and passes on a message that it has failed to keep, so the slots are read back.
		l.settled = false
		if err := l.settle(); err != nil {
			return false, err
		}
		for _, p := range c.posted {
			if c.probes = append(c.probes, l.topics.slot(p.tile, p.slot)); !l.stale && !l.mirror.deaf() {
				l.with(p.tile, func(s *shelf) { delete(s.seen, p.slot) })
			}
		}
	}
	if len(c.probes) > 0 {
		if err := l.mirror.peek(l.client, c.probes...); err != nil {
			return false, err
		}
	}
	return len(due) > 0, l.close(c.done)
}

func (l *librarian) plan(tile geo.Tile, c *chores) {
	held, rumours := l.db.Holdings(tile), l.rumours()
	var v *survey
	l.with(tile, func(s *shelf) {
		s.held, s.due = held, time.Time{}
		v = s.survey(l.db.Rules(), rumours)
	})
	if v.refused { // with no sight of its slots, it could only overwrite them
		if v.closing {
			c.done = append(c.done, tile)
		}
		return
	}
	if probes := v.probes(l.db, v.closing || l.leaving, probesAtOnce); len(probes) > 0 {
		for _, at := range probes {
			c.probes = append(c.probes, l.topics.slot(tile, at))
		}
		l.with(tile, func(s *shelf) { s.schedule(time.Now()) })
		return
	}
	if !v.closing {
		c.arrived = append(c.arrived, tile)
	}

	lacking, strays := v.lacking(l.db), slices.Collect(maps.Values(v.haunted))
	posted := l.restock(v, c)
	if !posted {
		l.speak(v, v.holdings(lacking), c)
	}
	l.with(tile, func(s *shelf) {
		s.relayAt, s.told, s.spoken, s.missing, s.strays = v.relayAt, v.told, v.spoken, len(lacking), strays
		switch {
		case posted:
			s.schedule(time.Now())
		case !s.relayAt.IsZero():
			s.schedule(s.relayAt)
		case s.closing:
			c.done = append(c.done, tile)
		}
	})
}

// restock publishes a batch of what the broker lacks, and clears the slots that are spare. It tells whether there was any.
func (l *librarian) restock(v *survey, c *chores) (posted bool) {
	absent, delivered := v.unshelved()
	for _, h := range delivered {
		l.sent(h)
	}
	post := func(at slot, payload []byte) {
		c.posts, posted = append(c.posts, message{l.topics.slot(v.tile, at), payload}), true
		c.posted = append(c.posted, shelfSlot{v.tile, at})
	}
	spare, relayAt, sending := v.spare(l.db), v.relayAt, 0
	if v.relayAt = (time.Time{}); relayAt.IsZero() {
		relayAt = time.Now().Add(relayAfter + rand.N(4*relayAfter))
	}
	var authors []string
	for _, h := range absent {
		mark, relayed := h.ID.Mark(), h.Vehicle != l.id
		if sending == batchSize || v.tries[mark] >= mostTries {
			continue
		}
		if relayed && !v.closing && !l.leaving && time.Now().Before(relayAt) {
			v.relayAt = relayAt
			continue
		}
		e := l.db.Shareable(h, l.id)
		if e == nil || !e.Within(l.options.Site) {
			if v.withheld[mark] = true; e != nil {
				l.sent(h)
			}
			continue
		}
		if v.rumoured(e) {
			continue
		}
		at, found := v.place(mark, &spare)
		if !found {
			break
		}
		if relayed && !slices.Contains(authors, h.Vehicle) {
			authors, v.relayAt = append(authors, h.Vehicle), relayAt
			c.posts = append(c.posts, message{l.topics.relayed(l.id, h.Vehicle, v.tile.String()), []byte("{}")})
		}
		post(at, e.Bytes())
		v.tries[mark]++
		sending++
	}
	if sending == 0 { // or the next batch may want them
		for _, at := range spare[:min(len(spare), probesAtOnce)] {
			if h := v.held[v.seen[at]]; v.rumours[h.Vehicle].generation > 0 {
				c.posts = append(c.posts, message{topic: l.topics.relayed(l.id, h.Vehicle, v.tile.String())})
			}
			post(at, nil)
			v.tries[v.seen[at]]++
		}
	}
	return posted
}

// speak publishes the vehicle's holdings if what it offers has changed. At first, after an audit and at the
// end, it does so if the broker's differ at all, or if it still has to ask for something.
func (l *librarian) speak(v *survey, h *holdings, c *chores) {
	switch last := v.closing || l.leaving; {
	case !v.spoken && h.equal(v.said[l.id]) && (h == nil || len(h.Missing) == 0):
	case v.spoken && h.offers(v.told) && (!last || h.equal(v.told)):
		return
	case h == nil:
		c.words = append(c.words, message{topic: l.topics.join(kindHoldings, v.tile.String(), l.id)})
	default:
		c.words = append(c.words, message{l.topics.join(kindHoldings, v.tile.String(), l.id), encode(h)})
	}
	v.told, v.spoken = h, true
}

// sent takes one of the vehicle's own experiences out of the outbox.
func (l *librarian) sent(h store.Holding) {
	if h.Vehicle != l.id {
		return
	}
	if err := l.db.Sent(h); err != nil {
		l.log.Warn("cannot empty the outbox", "error", err)
	}
}
