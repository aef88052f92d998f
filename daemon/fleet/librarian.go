package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"roadforce/mechanisms/geo"
)

const (
	// tilesAtOnce keeps a round of subscriptions within brokerQueue while no more than
	// a dozen vehicles have lapped there.
	tilesAtOnce = 8
	// glancesAtOnce bring a small message from each vehicle that has been there.
	glancesAtOnce = 32
	sweepEvery    = 6 * time.Hour
	// usualSlots is how many slots are asked for one by one, in a tile that is crowded and whose holdings may not list them.
	usualSlots = 16
	// gatherFor lets a burst of messages end before its tile is tended.
	gatherFor = 50 * time.Millisecond
	// A message that is lost leaves no trace, so a tile's holdings are fetched again: soon, since a
	// broker that has just started is the likeliest to have lost one, and then ever more seldom.
	firstAudit, rarestAudit = time.Second, 10 * time.Minute
	// retryInterval is how long a refused subscription is left alone.
	retryInterval = 10 * time.Second
)

// librarian keeps the store and the broker alike, over one connection. It follows the wanted tiles, visits
// those that the store has news of, and in its spare time glances at all the others that the store holds.
type librarian struct {
	*inbox
	client *client

	owed    []geo.Tile // to be visited
	unswept []geo.Tile // to be glanced at
	swept   time.Time
	settled bool // since it was last idle
	stale   bool // the last settling failed
	leaving bool // only what is owed to the broker is still done
}

// run returns nil once ctx has ended and the broker has what it is owed.
func (l *librarian) run(ctx context.Context) error {
	if err := l.begin(); err != nil {
		return err
	}
	for {
		if !l.leaving && ctx.Err() != nil {
			l.leaving = true
			l.each(func(s *shelf) { s.due = time.Now() })
		}
		if busy, err := l.round(); err != nil || l.leaving && !busy {
			return err
		} else if busy {
			continue
		}
		l.settled = false
		next := time.Now().Add(rarestAudit)
		l.each(func(s *shelf) {
			for _, at := range []time.Time{s.due, s.auditAt} {
				if !at.IsZero() && at.Before(next) {
					next = at
				}
			}
		})
		select {
		case <-l.newWant:
		case <-l.stirred:
		case <-l.feed.Ready():
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
		case <-l.client.alive.Done():
			return context.Cause(l.client.alive)
		}
	}
}

// begin learns whom to forget, before anything is published.
func (l *librarian) begin() error {
	// The first subscription brings the last connection's sync message, before it is replaced.
	if _, err := l.client.subscribe(l.mirror.topic); err != nil {
		return err
	}
	if err := l.settle(); err != nil {
		return err
	}
	l.update(func() { l.twin.introduced = true })
	if _, err := l.mirror.fetch(l.client, l.topics.join(kindForget, all)); err != nil {
		return err
	}
	close(l.briefed)
	l.dropStaleFacts()
	l.feed.Take()
	l.owed = l.db.UnsentTiles(l.id)
	return nil
}

// stored returns the store's tiles in no order, so that two vehicles seldom refill one at once.
func (l *librarian) stored() []geo.Tile {
	tiles, _ := l.db.Tiles() // the learner reports a store that cannot be read
	rand.Shuffle(len(tiles), func(i, j int) { tiles[i], tiles[j] = tiles[j], tiles[i] })
	return tiles
}

var errStale = errors.New("the broker does not hand out the messages that it has lately retained")

// settle ends the connection if the broker is stale and there is another address to try, or if it has
// been stale, since all that was fetched meanwhile is in doubt.
func (l *librarian) settle() error {
	const hopEvery = time.Minute
	if l.settled {
		return nil
	}
	settled, err := l.mirror.settle(l.client)
	was := l.stale
	l.settled, l.stale = true, !settled && l.mirror.answered.Load()
	switch {
	case err != nil || l.leaving:
		return err
	case l.stale && len(l.options.Brokers) > 1 && time.Since(l.hopped) > hopEvery:
		l.hopped = time.Now()
		return errStale
	case was && !l.stale:
		return errStale
	}
	return nil
}

// round does a little of each kind of work, so that none waits for another, and tells whether there was any.
func (l *librarian) round() (busy bool, err error) {
	unopened := l.takeStock()
	steps := []func() (bool, error){
		func() (bool, error) { return l.open(unopened[:min(len(unopened), tilesAtOnce)], whole) },
		l.visitOwed, l.audit, l.tend,
	}
	for _, step := range steps {
		did, err := step()
		if busy = busy || did; err != nil {
			return false, err
		}
	}
	if !busy && !l.leaving {
		busy, err = l.sweep()
	}
	l.report()
	return busy, err
}

// takeStock notes what has changed in the store and in the vehicle's wants, and returns the wanted tiles that are not open.
func (l *librarian) takeStock() (unopened []geo.Tile) {
	changed, rules := l.feed.Take()
	// Forgetting may have cleared what was relayed, or call for taking something back, in any tile.
	if l.reviewDue.Swap(false) {
		changed = append(changed, l.stored()...)
	}
	wanted, arrived := l.wants()
	soon := time.Now().Add(gatherFor)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, tile := range changed {
		if s := l.shelves[tile]; s != nil {
			s.schedule(soon)
		} else {
			l.owed = append(l.owed, tile)
		}
	}
	for _, tile := range wanted {
		if l.shelves[tile] == nil && !l.leaving {
			unopened = append(unopened, tile)
		}
	}
	for tile, s := range l.shelves {
		_, stays := arrived[tile]
		closing := s.depth != whole || !stays
		if rules {
			clear(s.withheld)
		}
		if rules || closing != s.closing || !closing && !s.refused && !l.leaving && !l.mirror.deaf() && !arrived[tile] {
			s.closing = closing
			s.schedule(soon)
		}
	}
	return unopened
}

func (l *librarian) visitOwed() (busy bool, err error) {
	var tiles []geo.Tile
	for room := tilesAtOnce - len(l.pick(func(s *shelf) bool { return s.closing })); len(l.owed) > 0 && len(tiles) < room; l.owed = l.owed[1:] {
		switch tile := l.owed[0]; {
		case !l.options.Site.Touches(tile):
			for _, h := range l.db.Holdings(tile) {
				l.sent(h)
			}
		case l.with(tile, func(s *shelf) { s.schedule(time.Now()) }), slices.Contains(tiles, tile):
		default:
			tiles = append(tiles, tile)
		}
	}
	return l.open(tiles, visit)
}

// sweep has the tiles visited in which the broker does not have what this vehicle last left it, or a peer lacks something.
func (l *librarian) sweep() (busy bool, err error) {
	if time.Since(l.swept) > sweepEvery {
		l.unswept, l.swept = l.stored(), time.Now()
	}
	n := min(len(l.unswept), glancesAtOnce)
	tiles := slices.DeleteFunc(l.unswept[:n], func(t geo.Tile) bool { return l.with(t, func(*shelf) {}) || !l.options.Site.Touches(t) })
	l.unswept = l.unswept[n:]
	if _, err := l.open(tiles, glance); err != nil {
		return false, err
	}
	for _, tile := range tiles {
		l.with(tile, func(s *shelf) {
			if said := s.said[l.id]; said == nil || said.Digest != digest(s.held) || len(s.asked) > 0 {
				l.owed = append(l.owed, tile)
			}
		})
	}
	return n > 0, l.close(tiles)
}

// filters returns the subscriptions of a tile: those that bring small messages, and the one for experiences.
func (l *librarian) filters(tile geo.Tile, d depth) (small, large []string) {
	name := tile.String()
	switch d {
	case glance:
		return []string{l.topics.join(kindHoldings, name, all)}, nil
	case visit:
		return []string{l.topics.join(kindHoldings, name, all)}, []string{l.topics.slot(tile, slot{l.id, all})}
	case whole:
	}
	return []string{l.topics.join(kindHazard, name, all), l.topics.join(kindHoldings, name, all)}, []string{l.topics.slot(tile, slot{all, all})}
}

// open subscribes to tiles, and waits for their retained messages.
func (l *librarian) open(tiles []geo.Tile, d depth) (busy bool, err error) {
	if len(tiles) == 0 {
		return false, nil
	}
	if err := l.settle(); err != nil {
		return false, err
	}
	for _, tile := range tiles {
		s := newShelf(tile, l.id, d, l.db.Holdings(tile))
		l.mu.Lock()
		l.shelves[tile] = s
		l.mu.Unlock()
	}
	if err := l.subscribe(tiles, d); err != nil {
		return false, err
	}
	for _, tile := range tiles {
		l.with(tile, func(s *shelf) {
			if s.due, s.auditAfter = time.Now(), firstAudit; s.refused {
				s.auditAfter = retryInterval
			}
			s.auditAt = s.due.Add(s.auditAfter)
		})
	}
	return true, nil
}

// subscribe asks for tiles together. If that is too much, or some is refused, it asks for each alone,
// and then for one slot at a time.
func (l *librarian) subscribe(tiles []geo.Tile, d depth) error {
	var small, large []string
	for _, tile := range tiles {
		a, b := l.filters(tile, d)
		small, large = append(small, a...), append(large, b...)
	}
	// The small ones go first, so that no crowd of experiences pushes them out of the broker's queue.
	before := l.mirror.heard.Load()
	granted, err := l.client.subscribe(small...)
	if err != nil {
		return err
	}
	rest, err := l.mirror.fetch(l.client, large...)
	crowded := l.mirror.heard.Load()-before >= brokerQueue // the broker may have dropped others
	switch granted = granted && rest; {
	case err != nil || granted && !crowded || d == glance:
	case len(tiles) > 1:
		for i := 0; i < len(tiles) && err == nil; i++ {
			err = l.subscribe(tiles[i:i+1], d)
		}
	case !granted:
		l.with(tiles[0], func(s *shelf) { s.refused = true })
	case d == whole:
		for n := 0; n < usualSlots && err == nil; n++ {
			err = l.mirror.peek(l.client, l.topics.slot(tiles[0], numbered(all, n)))
		}
	}
	return err
}

func (l *librarian) close(tiles []geo.Tile) error {
	var filters []string
	for _, tile := range tiles {
		l.with(tile, func(s *shelf) {
			small, large := l.filters(tile, s.depth)
			filters = slices.Concat(filters, small, large)
			delete(l.shelves, tile)
		})
	}
	return l.client.unsubscribe(filters...)
}

// audit fetches the holdings of some tiles again. A tile starts afresh if the broker has lost this vehicle's.
func (l *librarian) audit() (busy bool, err error) {
	now := time.Now()
	due := l.pick(func(s *shelf) bool { return !s.auditAt.After(now) })
	if len(due) == 0 || l.leaving {
		return false, nil
	}
	if err := l.settle(); err != nil {
		return false, err
	}
	var filters []string
	var lost []geo.Tile
	had := map[geo.Tile]bool{}
	for _, tile := range due[:min(len(due), tilesAtOnce)] {
		l.with(tile, func(s *shelf) {
			filters, had[tile] = append(filters, l.topics.join(kindHoldings, tile.String(), all)), s.said[l.id] != nil
			_ = s.hear(l.id, nil, false)
		})
	}
	if _, err := l.mirror.fetch(l.client, filters...); err != nil {
		return false, err
	}
	for tile, had := range had {
		l.with(tile, func(s *shelf) {
			if s.refused || had && s.said[l.id] == nil && !l.stale {
				lost = append(lost, tile)
			}
			clear(s.probed)
			clear(s.tries)
			s.spoken, s.auditAfter = false, min(2*s.auditAfter, rarestAudit)
			s.due, s.auditAt = time.Now(), time.Now().Add(s.auditAfter)
		})
	}
	l.owed = append(l.owed, lost...)
	return true, l.close(lost)
}

// report brings the link's status up to date.
func (l *librarian) report() {
	var denied error
	missing, strays := 0, map[string]bool{}
	l.each(func(s *shelf) {
		missing += s.missing
		for _, id := range s.strays {
			strays[id] = true
		}
		if s.refused && !s.closing {
			small, large := l.filters(s.tile, whole)
			if err := fmt.Errorf("the broker refuses one of the subscriptions %q", append(small, large...)); denied == nil || err.Error() < denied.Error() {
				denied = err
			}
		}
	})
	if l.stale {
		denied = errStale
	} else if l.mirror.deaf() {
		denied = fmt.Errorf("the broker does not echo %s, which the vehicle must be allowed to write and read", l.mirror.topic)
	}
	for id, r := range l.rumours() {
		strays[fmt.Sprintf("%s (says %s)", id, r.from)] = true
	}
	l.setProgress(denied, missing, slices.Sorted(maps.Keys(strays)))
}

// pick returns the tiles whose shelves pass a test, those that have been due longest first.
func (l *librarian) pick(test func(*shelf) bool) (tiles []geo.Tile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for tile, s := range l.shelves {
		if test(s) {
			tiles = append(tiles, tile)
		}
	}
	slices.SortFunc(tiles, func(a, b geo.Tile) int { return cmp.Or(l.shelves[a].due.Compare(l.shelves[b].due), a.Compare(b)) })
	return tiles
}
