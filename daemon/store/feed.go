package store

import (
	"maps"
	"slices"

	"roadforce/mechanisms/geo"
)

// Feed tells one reader what has changed in a store. Changes pile up into one, so it never holds the store up.
type Feed struct {
	store *Store
	ready chan struct{}
	tiles map[geo.Tile]bool
	rules bool
}

// Watch returns a feed of the changes from now on. What is given up for room does not count as one.
func (s *Store) Watch() *Feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := &Feed{store: s, ready: make(chan struct{}, 1), tiles: map[geo.Tile]bool{}}
	s.feeds = append(s.feeds, f)
	return f
}

// Ready is signalled when there may be something to Take.
func (f *Feed) Ready() <-chan struct{} { return f.ready }

// Take returns the tiles that have changed since the last call, and whether it has changed who is
// excluded or forgotten, which may change any tile.
func (f *Feed) Take() (tiles []geo.Tile, rules bool) {
	f.store.feeding.Lock()
	defer f.store.feeding.Unlock()
	tiles, rules = slices.Collect(maps.Keys(f.tiles)), f.rules
	clear(f.tiles)
	f.rules = false
	return tiles, rules
}

func (s *Store) announce(tile geo.Tile) { s.feed(func(f *Feed) { f.tiles[tile] = true }) }

func (s *Store) announceRules() { s.feed(func(f *Feed) { f.rules = true }) }

func (s *Store) feed(note func(*Feed)) {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	for _, f := range s.feeds {
		note(f)
		select {
		case f.ready <- struct{}{}:
		default:
		}
	}
}
