package store

import (
	"cmp"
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

// Withdraw removes the experiences of one vehicle's trip in a tile, from the outbox too,
// except those to keep. To replace a trip, withdraw before recording, or the old
// experiences may supersede the new. The function keep must not call the store.
func (s *Store) Withdraw(tile geo.Tile, vehicle, trip string, keep func(road.ID) bool) (removed int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return 0, fmt.Errorf("withdraw trip: %w", s.refusal)
	}
	held, _ := s.load(vehiclePrefix(tile, vehicle)) // what cannot be read is in no map, and Tile reports it
	for _, e := range held {
		if e.Trip == trip && !keep(e.ID()) {
			s.remove(e)
			removed++
		}
	}
	if removed > 0 { // they may be what superseded the others
		s.records.delete(supersededKey(tile, vehicle))
	}
	return removed, nil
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
