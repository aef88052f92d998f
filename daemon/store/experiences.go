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

// MaxBuffered bounds Buffered, in bytes. Beyond it the store gives up the experiences
// that have waited longest, and all of its peers' before any of its own. A caller that
// adds faster than a vehicle drives should Flush well before.
const MaxBuffered = 32 << 20

// neverSuperseded is how many experiences road.Superseded leaves alone, whatever they hold.
const neverSuperseded = 8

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
	if s.records.get(key) != nil {
		return false, nil
	}
	if prefix := vehiclePrefix(e.Tile(), e.Vehicle()); s.records.count(prefix) >= neverSuperseded {
		held, _ := s.load(prefix) // what cannot be read supersedes nothing, and Tile reports it
		superseded := road.Superseded(append(held, e))
		if slices.Contains(superseded, e) {
			s.records.delete(key) // a corrupt copy, which nothing else would mend
			return false, nil
		}
		for _, old := range superseded {
			s.remove(old)
		}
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

// shed keeps the buffer within its limit. It frees an eighth more, so as to run seldom.
func (s *Store) shed() {
	buffer := &s.records.buffer
	if buffer.size <= s.limit {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(buffer.changes), func(c *change) bool { return c.arrival == 0 })
	slices.SortFunc(waiting, func(a, b *change) int { return cmp.Compare(a.arrival, b.arrival) })
	for _, own := range []bool{false, true} {
		for _, c := range waiting {
			if buffer.size > s.limit-s.limit/8 && (c.outbox != "") == own {
				buffer.forget(c.key)
				if own {
					s.records.delete(c.outbox)
				}
				s.lost++
			}
		}
	}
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
