package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Record keeps one of this vehicle's own experiences and, unless it is private, puts it in the outbox.
// It does neither, and added is false, if the experience is held already, superseded or forgotten.
// Those that it supersedes are removed, from the outbox too.
func (s *Store) Record(e *road.Experience) (added bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(e, origin{e.Vehicle(), s.fleet}, true)
}

// Receive is like Record for an experience that came from the broker, under the vehicle id from,
// and so need not be sent. That id is kept with it. What an excluded vehicle relays is not taken.
func (s *Store) Receive(e *road.Experience, from string) (added bool, err error) {
	if !vehicle.ValidName(from) {
		return false, fmt.Errorf("store experience: %.80q is not a vehicle's id", from)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if from != e.Vehicle() && s.Rules().Excludes(from) {
		return false, nil
	}
	return s.add(e, origin{from, s.fleet}, false)
}

func (s *Store) add(e *road.Experience, o origin, own bool) (bool, error) {
	if s.refusal != nil {
		return false, fmt.Errorf("store experience: %w", s.refusal)
	}
	key := experienceKey(e)
	if s.records.get(key) != nil {
		return false, nil
	}
	if s.Rules().forgets(e) || s.wasSuperseded(e) {
		s.obsolete.add(e.ID().Mark())
		return false, nil
	}
	superseded := s.supersededWith(e, o.from)
	for _, old := range superseded {
		s.remove(old)
	}
	if own {
		s.markSuperseded(superseded)
	}
	if slices.Contains(superseded, e) {
		return false, nil
	}

	s.arrivals++
	c := &change{key: key, body: o.body(e.Bytes()), arrival: s.arrivals}
	if own && !e.Private {
		c.outbox = outboxKey(e)
		s.records.buffer.put(&change{key: c.outbox, body: outboxBody(e)})
	}
	s.records.buffer.put(c)
	s.decoded.add(key, e)
	s.obsolete.remove(e.ID().Mark())
	s.shed()
	s.announce(e.Tile())
	return s.records.buffer.get(key) == c, nil
}

// remove lets an experience go for good.
func (s *Store) remove(e *road.Experience) {
	if s.obsolete.add(e.ID().Mark()); s.records.delete(experienceKey(e)) {
		s.records.delete(outboxKey(e))
		s.announce(e.Tile())
	}
}

// Revision returns the number under which to record a vehicle's trip, when its log is read in the
// way that a fingerprint stands for. That is 0 at first, and rises whenever the way changes.
func (s *Store) Revision(vehicle, trip string, fingerprint [sha256.Size]byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return 0, fmt.Errorf("revise trip: %w", s.refusal)
	}
	key, revision := tripKey(vehicle, trip), 0
	if body := s.records.get(key); body != nil {
		if revision = parseTripBody(body); bytes.Equal(body, tripBody(revision, fingerprint)) {
			return revision, nil
		}
		revision++
	}
	s.records.buffer.put(&change{key: key, body: tripBody(revision, fingerprint)})
	return revision, nil
}

// Tile returns the experiences in a tile that may be used, flushed or not, in the order of
// Experience.Compare. If some are corrupt it returns the others, with an error that wraps
// ErrCorrupt, and drops those, so that a sound copy can take their place.
func (s *Store) Tile(t geo.Tile) ([]*road.Experience, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.closed(); err != nil {
		return nil, fmt.Errorf("read tile %s: %w", t, err)
	}
	held, err := s.load(tilePrefix(t), s.Rules().allow)
	slices.SortFunc(held, (*road.Experience).Compare)
	if err != nil {
		return held, fmt.Errorf("read tile %s: %w", t, err)
	}
	return held, nil
}

// load returns the sound experiences whose keys have a prefix and that pass a test, and the first fault.
func (s *Store) load(prefix string, wanted func(*road.Experience, origin) bool) (held []*road.Experience, fault error) {
	var damaged []string
	err := s.records.scan(prefix, "", func(r entry) bool {
		body := r.body()
		e, err := s.decoded.decode(r.Key, body)
		if o, _ := parseExperienceBody(body); err == nil && wanted(e, o) {
			held = append(held, e)
		}
		if fault = cmp.Or(fault, err); body == nil {
			damaged = append(damaged, r.Key)
		}
		return true
	})
	for _, key := range damaged {
		s.scarred = true
		s.discard(key)
	}
	return held, cmp.Or(err, fault)
}

// discard drops an experience that fails its checksum.
func (s *Store) discard(key string) {
	if h, ok := parseExperienceKey(key); s.refusal == nil && s.records.delete(key) && ok {
		s.announce(h.Tile)
	}
}

// Tiles returns the tiles that hold any experience. It reads one key of each.
func (s *Store) Tiles() (tiles []geo.Tile, err error) {
	for from := ""; ; {
		s.mu.Lock()
		key, err := s.records.first(experiences, from)
		s.mu.Unlock()
		if key <= from { // a damaged key may be out of order
			return tiles, err
		}
		if from = key + "\x00"; err != nil {
			return tiles, err
		}
		if h, ok := parseExperienceKey(key); ok {
			tiles, from = append(tiles, h.Tile), tilePrefix(h.Tile)+"\xff"
		}
	}
}
