package fleet

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Hazard is a vehicle's latest slide in a tile.
type Hazard struct {
	Tile geo.Tile
	From string
	// Slide is nil if it has been withdrawn.
	Slide *road.Slide
}

// Warn publishes the vehicle's own hazard, retained, ahead of the outbox. It is kept until the
// broker has it, or until a newer one for its tile replaces it.
func (l *Link) Warn(h Hazard) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsent[h.Tile] = h
	l.newHazard.raise()
}

func (s session) sendHazards() error {
	l := s.link
	l.mu.Lock()
	unsent := maps.Clone(l.unsent)
	l.mu.Unlock()
	for tile, h := range unsent {
		m := message{topic: s.topics.hazard(tile, s.options.Spec.ID)}
		var err error
		if h.Slide != nil {
			m.payload, err = h.Slide.Hazard()
		}
		if err != nil {
			s.fault(err)
		} else if _, err := s.client.retain(m); err != nil {
			return err
		}
		l.mu.Lock()
		if l.unsent[tile] == h {
			delete(l.unsent, tile)
		}
		l.mu.Unlock()
	}
	return nil
}

// readHazard reads a message on a hazard's topic. It trusts neither.
func (t topics) readHazard(topic string, payload []byte) (*Hazard, error) {
	name, id, _ := strings.Cut(strings.TrimPrefix(topic, t.hazards), "/")
	tile, err := geo.ParseTile(name)
	if err != nil || !vehicle.ValidName(id) {
		return nil, errors.New("the topic does not end in tile/vehicle")
	}
	if len(payload) == 0 {
		return &Hazard{Tile: tile, From: id}, nil
	}
	slide, err := road.DecodeHazard(id, payload)
	if err != nil {
		return nil, err
	}
	if slide.Tile() != tile {
		return nil, fmt.Errorf("the hazard belongs to tile %s", slide.Tile())
	}
	return &Hazard{Tile: tile, From: id, Slide: &slide}, nil
}
