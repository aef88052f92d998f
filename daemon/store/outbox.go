package store

import (
	"cmp"
	"encoding/hex"
	"fmt"

	"roadforce/mechanisms/road"
)

// Outgoing is an experience that has yet to be shared, and the slot to publish it in.
// It is an alias, so that a sender can name the same type without importing the store.
type Outgoing = struct {
	Experience *road.Experience
	Slot       int
}

// enqueue gives e a slot of its vehicle and tile, and returns its key in the outbox. Slots take
// turns, but one whose experience is still kept is passed over while there is another. So the
// broker, like the store, keeps the only pass over one road while a vehicle laps the next.
func (s *Store) enqueue(e *road.Experience) string {
	table := make([]byte, 1+road.Slots*markSize)
	table[0] = road.Slots - 1
	copy(table, s.records.get(slotKey(e)))
	occupant := func(slot byte) []byte { return table[1+int(slot)*markSize:][:markSize] }

	slot := (table[0] + 1) % road.Slots
	for range road.Slots { // a full turn ends where it began
		if s.records.count(vehiclePrefix(e.Tile(), e.Vehicle())+hex.EncodeToString(occupant(slot))) == 0 {
			break
		}
		slot = (slot + 1) % road.Slots
	}
	table[0] = slot
	copy(occupant(slot), mark(e))

	key := outboxKey(e)
	s.records.buffer.put(&change{key: slotKey(e), body: table})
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
	outgoing, err := s.oldest(vehicle, limit)
	if err != nil {
		return outgoing, fmt.Errorf("read outbox: %w", err)
	}
	return outgoing, nil
}

func (s *Store) oldest(vehicle string, limit int) (outgoing []Outgoing, fault error) {
	for {
		keys, err := s.records.keys(outboxPrefix(vehicle), limit)
		outgoing, fault = nil, cmp.Or(fault, err)
		for _, key := range keys {
			if o, err := s.outgoing(key); err == nil {
				outgoing = append(outgoing, o)
			} else {
				s.records.buffer.put(&change{key: key})
				fault = cmp.Or(fault, err)
			}
		}
		if len(outgoing) == len(keys) { // otherwise there is room for those behind
			return outgoing, fault
		}
	}
}

// outgoing reads an entry of the outbox by its key. One that a damaged neighbour hides
// from the search counts as corrupt, because Sent could not remove it.
func (s *Store) outgoing(key string) (Outgoing, error) {
	body := s.records.get(key)
	if body == nil {
		return Outgoing{}, corrupt(key)
	}
	slot, key := parseOutboxBody(body)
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
