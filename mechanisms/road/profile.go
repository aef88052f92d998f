package road

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// SteepestRoad bounds what a road can add to acceleration, in m/s². No wheel climbs more.
const SteepestRoad = vehicle.Gravity

// Cell is what the map knows of one place, in one direction.
type Cell struct {
	// Road is what the road adds to forward acceleration, in m/s²: slope and rolling resistance.
	Road float64
	// Sigma is the standard deviation of Road.
	Sigma float64
	// Passes is how many passes Road was fitted from. If it is 0, the place is unknown.
	Passes int
}

// Known tells whether any pass tells of the place.
func (c Cell) Known() bool { return c.Passes > 0 }

// toward returns the cell a fraction of the way to another. If only one is known, it holds throughout.
func (c Cell) toward(other Cell, fraction float64) Cell {
	switch {
	case !other.Known():
		return c
	case !c.Known():
		return other
	case fraction >= 0.5:
		c.Passes = other.Passes
	}
	return Cell{c.Road + (other.Road-c.Road)*fraction, c.Sigma + (other.Sigma-c.Sigma)*fraction, c.Passes}
}

// section is the road along one stretch of a path, from one fit.
type section struct {
	from, step float64
	cells      []Cell
	grips      []Grip // one for each cell of the survey
	slick      bool   // some of them have a slide
	credits    []credit
}

func (s *section) at(along float64) Cell {
	x := (along - s.from) / s.step
	if !(x >= 0 && x < float64(len(s.cells)-1)) {
		return Cell{}
	}
	i := int(x)
	return s.cells[i].toward(s.cells[i+1], x-float64(i))
}

// layout divides a path into equal sections. Each is fitted with a margin on both sides, in
// which it fades into its neighbours.
type layout struct {
	path         *geo.Path
	sections     int
	cell         float64
	span, margin float64
}

// A section is long enough that its passes change speed a few times, which shows their
// calibration, and short enough to refit in a moment. Both are in cells.
const (
	sectionCells = 1536
	marginCells  = 256
)

func newLayout(path *geo.Path, cell float64) layout {
	n := math.Ceil(path.Length() / (sectionCells * cell))
	span := path.Length() / n
	return layout{path: path, cell: cell, sections: int(n), span: span, margin: min(marginCells*cell, span/4)}
}

// index returns which section holds a distance. On a closed path it counts on through the laps.
func (l layout) index(along float64) int {
	i := int(math.Floor(along / l.span))
	if !l.path.Closed() {
		i = max(0, min(l.sections-1, i))
	}
	return i
}

// wrap brings an index into the first lap, and returns the distance that this takes off.
func (l layout) wrap(i int) (index int, laps float64) {
	if i >= 0 && i < l.sections {
		return i, 0
	}
	index = (i%l.sections + l.sections) % l.sections
	return index, float64(i-index) * l.span
}

// Profile is the map along a path. It is immutable, and reading it does not allocate. It holds
// only the sections that its Survey was asked to cover; elsewhere the road is unknown.
type Profile struct {
	layout
	first  int // the index of fitted[0]; the rest follow on, round a loop if need be
	fitted []*section
	// Distrusted names the vehicles whose newest pass here contradicts physics or their peers.
	Distrusted []string
}

// Path returns the path that distances are measured along.
func (p *Profile) Path() *geo.Path { return p.path }

// At returns the road at a distance along the path. A nil Profile knows nothing.
func (p *Profile) At(along float64) Cell {
	if p == nil || math.IsInf(along, 0) {
		return Cell{}
	}
	fade := p.margin / 2
	before, after := p.index(along-fade), p.index(along+fade)
	if before == after {
		return p.in(before, along)
	}
	return p.in(before, along).toward(p.in(after, along), (along+fade-float64(after)*p.span)/(2*fade))
}

func (p *Profile) in(i int, along float64) Cell {
	if s, laps := p.held(i); s != nil {
		return s.at(along - laps)
	}
	return Cell{}
}

// held returns a section, or nil, and the distance that its lap takes off.
func (p *Profile) held(i int) (s *section, laps float64) {
	i, laps = p.wrap(i)
	if held, _ := p.wrap(i - p.first); held < len(p.fitted) {
		s = p.fitted[held]
	}
	return s, laps
}
