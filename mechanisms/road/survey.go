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
	cell    float64
	held    []surveyed
	profile *Profile
}

type surveyed struct {
	index   int
	section *section
	tiles   []geo.Tile
	stale   bool
}

// NewSurvey starts a survey that keeps detail down to cell metres.
func NewSurvey(path *geo.Path, cell float64) *Survey {
	l := newLayout(path, cell)
	return &Survey{layout: l, cell: cell, profile: &Profile{layout: l}}
}

// Path returns the path that is surveyed.
func (s *Survey) Path() *geo.Path { return s.path }

// Changed notes that a tile's experiences have changed.
func (s *Survey) Changed(tile geo.Tile) {
	for i := range s.held {
		s.held[i].stale = s.held[i].stale || slices.Contains(s.held[i].tiles, tile)
	}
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
	profile := &Profile{layout: s.layout, first: first}
	for i := first; i <= last; i++ {
		h, fresh := s.find(i)
		if !fresh {
			h = s.fit(i, library)
		}
		held, profile.fitted = append(held, h), append(profile.fitted, h.section)
	}
	s.held, s.profile = held, profile
	return profile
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
	for _, t := range join(experiences) {
		passes = append(passes, t.passes(stretch, s.cell)...)
	}
	fitted := fitSection(choose(passes, stretch.Length()), stretch.Length(), s.cell)
	if fitted != nil {
		fitted.from = from
	}
	return surveyed{index: i, section: fitted, tiles: tiles}
}
