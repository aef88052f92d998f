package store

import (
	"bytes"
	"cmp"
	"fmt"

	"roadforce/mechanisms/road"
)

// slots is how many topics a vehicle's experiences in one tile take turns on.
const slots = 16

// Outgoing is an experience that has yet to be shared, and the slot to publish it in.
// It is an alias, so that a sender can name the same type without importing the store.
type Outgoing = struct {
	Experience *road.Experience
	Slot       int
}

// enqueue gives e the next slot of its vehicle and tile, and returns its key in the outbox.
func (s *Store) enqueue(e *road.Experience) string {
	var slot byte
	if last := s.records.get(slotKey(e)); last != nil {
		slot = (last[0] + 1) % slots
	}
	key := outboxKey(e)
	s.records.buffer.put(&change{key: slotKey(e), body: []byte{slot}})
	s.records.buffer.put(&change{key: key, body: outboxBody(e, slot)})
	return key
}

// Outbox returns up to limit of a vehicle's unsent experiences, oldest first by
// Experience.Compare. They stay in the outbox until Sent. Corrupt entries are dropped
// and reported once, with an error that wraps ErrCorrupt beside the sound ones.
func (s *Store) Outbox(vehicle string, limit int) ([]Outgoing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return nil, fmt.Errorf("read outbox: %w", s.refusal)
	}
	var fault error
	for {
		// A round that drops entries leaves room for those behind them.
		entries, err := s.firstInOutbox(vehicle, limit)
		fault = cmp.Or(fault, err)
		var outgoing []Outgoing
		for _, entry := range entries {
			o, err := s.outgoing(entry)
			if err != nil {
				s.records.buffer.put(&change{key: entry.key})
				fault = cmp.Or(fault, err)
				continue
			}
			outgoing = append(outgoing, o)
		}
		switch {
		case len(outgoing) < len(entries):
		case fault != nil:
			return outgoing, fmt.Errorf("read outbox: %w", fault)
		default:
			return outgoing, nil
		}
	}
}

type outboxEntry struct {
	key  string
	body []byte
}

func (s *Store) firstInOutbox(vehicle string, limit int) (entries []outboxEntry, err error) {
	err = s.records.scan(outboxPrefix(vehicle), func(key string, body []byte) bool {
		if len(entries) < limit {
			entries = append(entries, outboxEntry{key, bytes.Clone(body)})
		}
		return len(entries) < limit
	})
	return entries, err
}

func (s *Store) outgoing(entry outboxEntry) (Outgoing, error) {
	if entry.body == nil {
		return Outgoing{}, fmt.Errorf("%w: record %.200q fails its checksum", ErrCorrupt, entry.key)
	}
	slot, key := parseOutboxBody(entry.body)
	e, err := s.decoded.decode(key, s.records.get(key))
	return Outgoing{Experience: e, Slot: slot}, err
}

// Sent takes an experience out of the outbox, if it is still there. Should the process die
// before the next Flush, it is sent again, which does no harm.
func (s *Store) Sent(e *road.Experience) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil {
		return fmt.Errorf("mark as sent: %w", s.refusal)
	}
	s.records.delete(outboxKey(e))
	return nil
}

// Unsent counts the experiences in a vehicle's outbox, in time proportional to their number.
func (s *Store) Unsent(vehicle string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.records.count(outboxPrefix(vehicle))
}
