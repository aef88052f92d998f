package store

import (
	"cmp"
	"fmt"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/place"
)

// Places returns the reels that a vehicle has seen in some tiles, or anywhere if none is named.
// With an error, it returns those that are sound.
func (s *Store) Places(vehicle string, tiles ...geo.Tile) (reels []*place.Reel, err error) {
	prefixes := []string{placesPrefix(vehicle)}
	if len(tiles) > 0 {
		prefixes = nil
	}
	for _, tile := range tiles {
		prefixes = append(prefixes, placesPrefix(vehicle)+tile.String()+" ")
	}
	for _, prefix := range prefixes {
		var damage error
		failure := s.pages(prefix, func(records []entry) error {
			for _, r := range records {
				reel, err := s.reel(r)
				if damage = cmp.Or(damage, err); reel != nil {
					reels = append(reels, reel)
				}
			}
			return nil
		})
		err = cmp.Or(err, failure, damage)
	}
	return reels, err
}

// reel returns nil for one that is forgotten or damaged.
func (s *Store) reel(r entry) (*place.Reel, error) {
	name, named := parseReelKey(r.Key)
	seen, err := place.Decode(r.body())
	if !named || err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.scarred = true
		s.discard(r.Key)
		return nil, corrupt(r.Key)
	}
	if s.Rules().forgetsReel(r.Key) {
		return nil, nil
	}
	return &place.Reel{Trip: name.trip, Part: name.part, Places: seen}, nil
}

func (r *Rules) forgetsReel(key string) bool {
	name, _ := parseReelKey(key)
	return name.generation < r.Generation(name.vehicle)
}

// See keeps a reel that a vehicle has just seen, unless it shows nothing new, and drops those that it
// makes needless. Its places are some metres apart. Only one goroutine may call it for a vehicle.
func (s *Store) See(vehicle string, reel *place.Reel, spacing float64) (kept bool, err error) {
	held, _ := s.Places(vehicle, reel.Tile()) // a damaged one is gone, and this may take its place
	keep, needless := place.Retain(held, reel, spacing)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.refusal != nil:
		return false, fmt.Errorf("keep places: %w", s.refusal)
	case keep && s.records.buffer.size > s.limit/2: // the rest is for experiences
		return false, fmt.Errorf("keep places: %w", ErrOverflow)
	case !keep:
		return false, nil
	}
	key := func(r *place.Reel) string {
		return reelName{vehicle, r.Tile(), s.Rules().Generation(vehicle), r.Trip, r.Part}.key()
	}
	for _, r := range needless {
		s.records.delete(key(r))
	}
	s.records.buffer.put(&change{key: key(reel), body: place.Encode(reel.Places)})
	return true, nil
}

// erasePlaces removes those of a vehicle that are forgotten.
func (s *Store) erasePlaces(vehicle string) {
	for _, key := range s.records.keys(placesPrefix(vehicle)) {
		if s.Rules().forgetsReel(key) {
			s.records.delete(key)
		}
	}
}

// rankPlaces adds reels to what could be given up. The vehicle has been there, and can see them again.
// In wanted tiles they go before any experience.
func (s *Store) rankPlaces(items []item, b Budget, here geo.Point) ([]item, error) {
	near := map[geo.Tile]bool{}
	for _, tile := range b.Wanted {
		near[tile] = true
	}
	err := s.pages(places, func(records []entry) error {
		for _, r := range records {
			name, _ := parseReelKey(r.Key)
			i := item{key: r.Key, size: int64(len(r.Key) + len(r.Value)), use: visited, remote: here.Distance(name.tile.Centre().Point())}
			if near[name.tile] && name.vehicle == b.Vehicle {
				i.use, i.remote = sighted, 0
			}
			items = append(items, i)
		}
		return nil
	})
	return items, err
}
