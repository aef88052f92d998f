package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// MaxRules is how many vehicles may be forgotten, and how many excluded.
const MaxRules = 4096

// Rules say whose experiences may not be used. They are immutable.
type Rules struct {
	forgotten map[string]tombstone
	excluded  map[string]bool // true for those that the config excludes
}

// Rules returns the present rules. It never waits for the disk.
func (s *Store) Rules() *Rules {
	if r := s.rules.Load(); r != nil {
		return r
	}
	return &Rules{}
}

// Excludes tells whether a vehicle's experiences, and those that it relays, are left out.
func (r *Rules) Excludes(vehicle string) bool {
	_, excluded := r.excluded[vehicle]
	return excluded
}

// Excluded returns the ids of those vehicles, in order.
func (r *Rules) Excluded() []string { return slices.Sorted(maps.Keys(r.excluded)) }

// Generation is that of the latest order to forget a vehicle, or 0.
func (r *Rules) Generation(vehicle string) int64 { return r.forgotten[vehicle].generation }

// Forgotten returns the ids of the vehicles for which there is such an order.
func (r *Rules) Forgotten() []string { return slices.Sorted(maps.Keys(r.forgotten)) }

// Forgets tells whether there are any.
func (r *Rules) Forgets() bool { return len(r.forgotten) > 0 }

func (r *Rules) forgets(e *road.Experience) bool { return e.Generation < r.Generation(e.Vehicle()) }

func (r *Rules) allow(e *road.Experience, o origin) bool {
	return !r.Excludes(e.Vehicle()) && !r.Excludes(o.from) && !r.forgets(e)
}

// amend replaces the rules with a changed copy.
func (s *Store) amend(change func(*Rules)) {
	r := &Rules{map[string]tombstone{}, map[string]bool{}}
	maps.Copy(r.forgotten, s.Rules().forgotten)
	maps.Copy(r.excluded, s.Rules().excluded)
	change(r)
	s.rules.Store(r)
	s.announceRules()
}

func (s *Store) loadRules() {
	s.amend(func(rules *Rules) {
		// Tile and Flush report a file that cannot be read.
		_ = s.records.scan(forgottens, "", func(r entry) bool {
			if body := r.body(); body != nil {
				rules.forgotten[strings.TrimPrefix(r.Key, forgottens)] = parseTombstone(body)
			}
			return true
		})
		for _, key := range s.records.keys(exclusions) {
			rules.excluded[strings.TrimPrefix(key, exclusions)] = false
		}
	})
}

// Shun excludes the vehicles that a config names, for as long as the store is open.
func (s *Store) Shun(vehicles []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.amend(func(r *Rules) {
		for _, id := range vehicles {
			r.excluded[id] = true
		}
	})
}

// Exclude excludes a vehicle until further notice, or ends that. Its experiences stay in the store.
func (s *Store) Exclude(id string, excluded bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exclude(id, excluded)
}

func (s *Store) exclude(id string, excluded bool) error {
	r := s.Rules()
	if err := s.mayRule(id, excluded && !r.Excludes(id) && len(r.excluded) >= MaxRules); err != nil {
		return err
	}
	switch {
	case excluded:
		s.records.buffer.put(&change{key: exclusions + id, body: []byte{1}})
		s.amend(func(next *Rules) { next.excluded[id] = r.excluded[id] })
	case r.excluded[id]:
		return fmt.Errorf("%s is in the config's [map] exclude", id)
	default:
		s.records.delete(exclusions + id)
		s.amend(func(next *Rules) { delete(next.excluded, id) })
	}
	return nil
}

// Forget refuses a vehicle's experiences from before a generation, for good. Those that are held are
// not used or shared from now on, and the next Tidy erases them.
func (s *Store) Forget(id string, generation int64) error {
	if generation <= s.Rules().Generation(id) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.forget(id, generation)
}

func (s *Store) forget(id string, generation int64) error {
	r := s.Rules()
	if err := s.mayRule(id, r.Generation(id) == 0 && len(r.forgotten) >= MaxRules); err != nil || generation <= r.Generation(id) {
		return err
	}
	s.bury(id, tombstone{generation: generation})
	return nil
}

func (s *Store) bury(id string, t tombstone) {
	s.records.buffer.put(&change{key: forgottens + id, body: t.body()})
	s.amend(func(r *Rules) { r.forgotten[id] = t })
}

func (s *Store) mayRule(id string, full bool) error {
	switch {
	case !vehicle.ValidName(id):
		return fmt.Errorf("%.80q is not a vehicle's id", id)
	case full:
		return fmt.Errorf("the list holds %d vehicles already", MaxRules)
	}
	return s.refusal
}
