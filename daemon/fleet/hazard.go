package fleet

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Hazard is a vehicle's latest slide in a tile.
type Hazard struct {
	Tile geo.Tile
	From string
	// Slide is nil if it has been withdrawn.
	Slide *road.Slide
}

// warning is one of the vehicle's own hazards.
type warning struct {
	Hazard
	generation int64
	sent       bool
}

// Hazards delivers those of the wanted tiles, some of them more than once, and the vehicle's own too. It is never closed.
func (l *Link) Hazards() <-chan Hazard { return l.hazards }

// Warn publishes the vehicle's own hazard, retained, ahead of all else. It is kept until the
// broker has it, or until a newer one for its tile replaces it. What lies outside the site is left out.
func (l *Link) Warn(h Hazard) {
	if site := l.options.Site; h.Slide != nil {
		inside := *h.Slide
		if i := slices.IndexFunc(inside.Line, func(p geo.Point) bool { return !site.Contains(p) }); i == 0 {
			return
		} else if i > 0 {
			inside.Line = inside.Line[:i]
		}
		h.Slide = &inside
	}
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	if _, raised := l.warnings[h.Tile]; raised || h.Slide != nil {
		l.warnings[h.Tile] = warning{Hazard: h, generation: l.db.Rules().Generation(l.id)}
		l.newHazard.raise()
	}
}

func (s session) sendHazards() error {
	s.statusMu.Lock()
	warnings := maps.Clone(s.warnings)
	s.statusMu.Unlock()
	for tile, w := range warnings {
		if w.sent {
			continue
		}
		m := message{topic: s.topics.join(kindHazard, tile.String(), s.id)}
		var err error
		if w.Slide != nil && w.generation == s.db.Rules().Generation(s.id) {
			m.payload, err = w.Slide.Hazard()
		}
		if err != nil {
			s.log.Warn("cannot send a hazard", "error", err)
		} else if err := s.client.retain(m); err != nil {
			return err
		}
		s.statusMu.Lock()
		if s.warnings[tile] == w {
			s.warnings[tile] = warning{sent: true} // it may yet be withdrawn
		}
		s.statusMu.Unlock()
	}
	return nil
}

func (in *inbox) takeHazard(l *letter) error {
	h := Hazard{Tile: l.tile, From: l.vehicle}
	if len(l.payload) > 0 {
		slide, err := road.DecodeHazard(l.vehicle, l.payload)
		if err != nil {
			return err
		}
		if h.Slide = &slide; slide.Tile() != l.tile {
			return fmt.Errorf("the hazard belongs to tile %s", slide.Tile())
		}
	}
	select {
	case in.hazards <- h:
		return nil
	default:
		return errors.New("too many hazards are waiting")
	}
}
