package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Record keeps one of this vehicle's own experiences and puts it in the outbox.
// It does neither, and added is false, if the experience is held already or is superseded.
// Those that it supersedes are removed, from the outbox too.
func (s *Store) Record(e *road.Experience) (added bool, err error) {
	return s.add(e, e.Vehicle(), true)
}

// Receive is like Record for an experience that came from the broker, under the vehicle
// id from, and so need not be sent. The id under which it first came is kept with it.
func (s *Store) Receive(e *road.Experience, from string) (added bool, err error) {
	if !vehicle.ValidName(from) {
		return false, fmt.Errorf("store experience: %.80q is not a vehicle's id", from)
	}
	return s.add(e, from, false)
}

func (s *Store) add(e *road.Experience, from string, own bool) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return false, fmt.Errorf("store experience: %w", s.refusal)
	}
	key := experienceKey(e)
	if s.records.get(key) != nil || s.wasSuperseded(e) {
		return false, nil
	}
	superseded := s.supersededWith(e)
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
	c := &change{key: key, body: experienceBody(e, from), arrival: s.arrivals}
	if own {
		c.outbox = s.enqueue(e)
	}
	s.records.buffer.put(c)
	s.decoded.add(key, e)
	s.shed()
	return s.records.buffer.get(key) == c, nil
}

func (s *Store) remove(e *road.Experience) {
	s.records.delete(experienceKey(e))
	s.records.delete(outboxKey(e))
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

// Tile returns every experience in a tile, flushed or not, in the order of
// Experience.Compare. If some are corrupt it returns the others, with an error that wraps
// ErrCorrupt; recording or receiving a sound copy mends one.
func (s *Store) Tile(t geo.Tile) ([]*road.Experience, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(s.refusal, fs.ErrClosed) {
		return nil, fmt.Errorf("read tile %s: %w", t, s.refusal)
	}
	held, err := s.load(tilePrefix(t))
	slices.SortFunc(held, (*road.Experience).Compare)
	if err != nil {
		return held, fmt.Errorf("read tile %s: %w", t, err)
	}
	return held, nil
}

// load returns the sound experiences whose keys have a prefix, and the first fault.
func (s *Store) load(prefix string) (held []*road.Experience, fault error) {
	err := s.records.scan(prefix, func(key string, body []byte) bool {
		e, err := s.decoded.decode(key, body)
		if err == nil {
			held = append(held, e)
		}
		fault = cmp.Or(fault, err)
		return true
	})
	return held, cmp.Or(err, fault)
}
