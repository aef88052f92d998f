package road

import (
	"slices"

	"roadforce/mechanisms/geo"
)

// Tiles returns the tiles that may hold an experience of a path, in the order of travel.
func Tiles(path *geo.Path) []geo.Tile {
	// An experience strays diagonally from its tile, and lies a lane from the path.
	return path.Tiles(1.5*TileMargin + 20)
}

// Library returns the experiences that are held for a tile.
type Library func(geo.Tile) []*Experience

// Survey keeps the Profile of one path up to date, a few sections at a time. A section is a
// function of the experiences in its tiles, and of nothing else.
type Survey struct {
	layout
	engineless bool // it maps only how vehicles moved, as a control
	warnings   []Slide
	held       []surveyed
	profile    *Profile
}

type surveyed struct {
	index           int
	fitted, section *section // without its grips, and with them
	tiles           []geo.Tile
	friction        *friction
	distrusted      []string
	stale           bool
}

// NewSurvey starts a survey that keeps detail down to cell metres.
func NewSurvey(path *geo.Path, cell float64) *Survey {
	l := newLayout(path, cell)
	return &Survey{layout: l, profile: &Profile{layout: l}}
}

// Path returns the path that is surveyed.
func (s *Survey) Path() *geo.Path { return s.path }

// Changed notes that a tile's experiences have changed.
func (s *Survey) Changed(tile geo.Tile) {
	for i := range s.held {
		s.held[i].stale = s.held[i].stale || slices.Contains(s.held[i].tiles, tile)
	}
}

// Outdate notes that any tile may have changed.
func (s *Survey) Outdate() {
	for i := range s.held {
		s.held[i].stale = true
	}
}

// Warn replaces the slides that are known only from hazards, and returns the profile with them.
// It fits nothing, so it is quick.
func (s *Survey) Warn(warnings []Slide) *Profile {
	s.warnings = warnings
	for i := range s.held {
		s.held[i].lay(warnings)
	}
	return s.publish(s.profile.first)
}

// lay gives a copy of the section its grips.
func (h *surveyed) lay(warnings []Slide) {
	laid := *h.fitted
	laid.grips, laid.slick = h.friction.grips(slices.DeleteFunc(slices.Clone(warnings), func(w Slide) bool { return slices.Contains(h.distrusted, w.Vehicle) }))
	if laid.slick {
		laid.doubtSlick(h.friction.cell)
	}
	h.section = &laid
}

func (s *Survey) publish(first int) *Profile {
	s.profile = &Profile{layout: s.layout, first: first}
	for _, h := range s.held {
		s.profile.fitted, s.profile.Distrusted = append(s.profile.fitted, h.section), append(s.profile.Distrusted, h.distrusted...)
	}
	slices.Sort(s.profile.Distrusted)
	s.profile.Distrusted = slices.Compact(s.profile.Distrusted)
	return s.profile
}

// Cover returns a profile that covers the path between two distances. It fits only the
// sections that are new or have changed; if there are none, it returns the same Profile.
func (s *Survey) Cover(from, to float64, library Library) *Profile {
	first := s.index(from - s.margin/2)
	last := min(s.index(to+s.margin/2), first+s.sections-1)
	current := true
	for i := first; i <= last; i++ {
		_, fresh := s.find(i)
		current = current && fresh
	}
	if current {
		return s.profile
	}

	var held []surveyed
	for i := first; i <= last; i++ {
		h, fresh := s.find(i)
		if !fresh {
			h = s.fit(i, library)
		}
		held = append(held, h)
	}
	s.held = held
	return s.publish(first)
}

func (s *Survey) find(i int) (_ surveyed, fresh bool) {
	i, _ = s.wrap(i)
	for _, h := range s.held {
		if h.index == i {
			return h, !h.stale
		}
	}
	return surveyed{}, false
}

func (s *Survey) fit(i int, library Library) surveyed {
	i, _ = s.wrap(i)
	from, to := float64(i)*s.span-s.margin, float64(i+1)*s.span+s.margin
	if !s.path.Closed() {
		const overrun = 4 // cells: a vehicle may start before its route, or stop beyond it
		from, to = max(from, -overrun*s.cell), min(to, s.path.Length()+overrun*s.cell)
	}
	stretch := s.path.Slice(from, to)
	tiles := Tiles(stretch)
	var experiences []*Experience
	for _, tile := range tiles {
		experiences = append(experiences, library(tile)...)
	}
	var passes []*pass
	tracks := join(experiences)
	for _, t := range tracks {
		if !t.newest.use.NoRoad {
			passes = append(passes, t.passes(stretch, s.cell)...)
		}
		if s.engineless {
			t.read()
			t.forgetEngine()
		}
	}
	sound, distrusted := vet(passes, stretch.Length(), s.cell)
	h := surveyed{index: i, fitted: fitSection(sound, stretch.Length(), s.cell), tiles: tiles, distrusted: distrusted}
	h.fitted.borrowSlope(tracks, stretch, s.cell)
	h.fitted.from = from
	h.friction = newFriction(stretch, s.cell, tracks, sound, distrusted, h.fitted)
	h.lay(s.warnings)
	return h
}
