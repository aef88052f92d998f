package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Holding names an experience.
type Holding struct {
	Tile    geo.Tile
	Vehicle string
	ID      road.ID
}

// HoldingOf returns the name of e.
func HoldingOf(e *road.Experience) Holding { return Holding{e.Tile(), e.Vehicle(), e.ID()} }

// Join says which fleet the experiences that come from now on belong to. They are shared with no other.
func (s *Store) Join(fleet string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fleet = fleet
}

// Holdings names the experiences in a tile, other than private ones. It reads only their keys.
func (s *Store) Holdings(t geo.Tile) map[road.Mark]Holding {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := map[road.Mark]Holding{}
	for _, key := range s.records.keys(tilePrefix(t)) {
		if h, ok := parseExperienceKey(key); ok && !strings.HasSuffix(key, private) {
			held[h.ID.Mark()] = h
		}
	}
	return held
}

// Confirm notes that an experience has come again, under the vehicle id from, and tells whether a sound
// copy is held. Its author's word replaces a relay's, and any vehicle's that of one which is excluded.
func (s *Store) Confirm(h Holding, from string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	body := s.records.get(h.key())
	if body == nil {
		return false
	}
	was, encoded := parseExperienceBody(body)
	now := was
	if from == h.Vehicle || s.Rules().Excludes(was.from) && !s.Rules().Excludes(from) {
		now.from = from
	}
	if was.fleet != "" {
		now.fleet = s.fleet
	}
	if now != was && s.refusal == nil && s.records.buffer.size < s.limit/2 {
		c := change{key: h.key(), body: now.body(encoded)}
		if waiting := s.records.buffer.get(c.key); waiting != nil {
			c.arrival, c.outbox = waiting.arrival, waiting.outbox
		}
		s.records.buffer.put(&c)
		if s.Rules().Excludes(was.from) {
			s.announce(h.Tile)
		}
	}
	return true
}

// Shareable returns an experience if a vehicle may publish it, or nil. It may publish what is in its
// own outbox and what its fleet has seen before, unless that is forgotten or from an excluded peer.
func (s *Store) Shareable(h Holding, vehicle string) *road.Experience {
	s.mu.Lock()
	defer s.mu.Unlock()
	body := s.records.get(h.key())
	if body == nil {
		s.discard(h.key())
	}
	e, err := s.decoded.decode(h.key(), body)
	if err != nil || s.Rules().forgets(e) {
		return nil
	}
	o, _ := parseExperienceBody(body)
	own := h.Vehicle == vehicle && o.from == vehicle
	if unsent := s.records.get(outboxKey(e)) != nil; unsent && !own || !unsent && o.fleet != "" && o.fleet != s.fleet || !own && !s.Rules().allow(e, o) {
		return nil
	}
	return e
}

// Obsolete tells whether an experience was lately found to be superseded or forgotten. One that is
// neither held nor obsolete was only given up for room, and others may still want it.
func (s *Store) Obsolete(m road.Mark) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.obsolete.has(m)
}

// Sent takes an experience out of the outbox, if it is there. Should the process die
// before the next Flush, it is there again, which does no harm.
func (s *Store) Sent(h Holding) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return fmt.Errorf("mark as sent: %w", s.refusal)
	}
	if waiting, _ := s.records.first(outboxPrefix(h.Vehicle), ""); waiting != "" {
		if e, err := s.decoded.decode(h.key(), s.records.get(h.key())); err == nil {
			s.records.delete(outboxKey(e))
		}
	}
	return nil
}

// Unsent counts the experiences in a vehicle's outbox, in time proportional to their number.
func (s *Store) Unsent(vehicle string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.outbox(outboxPrefix(vehicle)))
}

// UnsentTiles returns the tiles of the experiences in a vehicle's outbox. It drops any entry whose experience is gone.
func (s *Store) UnsentTiles(vehicle string) []geo.Tile {
	s.mu.Lock()
	defer s.mu.Unlock()
	tiles := map[geo.Tile]bool{}
	for key, entry := range s.outbox(outboxPrefix(vehicle)) {
		h, ok := parseExperienceKey(key)
		if found, err := s.records.first(key, ""); ok && found == key {
			tiles[h.Tile] = true
		} else if err == nil && s.refusal == nil {
			s.records.delete(entry)
		}
	}
	return slices.SortedFunc(maps.Keys(tiles), geo.Tile.Compare)
}

// outbox returns the keys of its sound entries, by the keys of their experiences.
func (s *Store) outbox(prefix string) map[string]string {
	entries := map[string]string{}
	_ = s.records.scan(prefix, "", func(r entry) bool { // Tile and Flush report a file that cannot be read
		if body := r.body(); body != nil {
			entries[parseOutboxBody(body)] = r.Key
		} else {
			s.scarred = true
		}
		return true
	})
	return entries
}

// marks is a set that holds at least the latest generationMarks that were added.
type marks struct{ young, old map[road.Mark]bool }

const generationMarks = 1 << 15

func (m *marks) add(mark road.Mark) {
	if m.young == nil || len(m.young) >= generationMarks {
		m.young, m.old = map[road.Mark]bool{}, m.young
	}
	m.young[mark] = true
}

func (m *marks) has(mark road.Mark) bool { return m.young[mark] || m.old[mark] }

func (m *marks) remove(mark road.Mark) {
	delete(m.young, mark)
	delete(m.old, mark)
}
