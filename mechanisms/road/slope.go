package road

import (
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

const (
	// unknownSurface is the doubt, in m/s², of taking a surface that only other kinds have felt for tarmac.
	unknownSurface = 0.15
	// mostKinds bounds the fits that are made for their slopes.
	mostKinds = 4
)

// borrowSlope fills the cells that no like vehicle has driven from kinds that have driven them both ways. A surface
// holds a vehicle back in either direction and a slope changes its sign, so half of the difference is the slope.
func (s *section) borrowSlope(tracks []*track, stretch *geo.Path, cell float64) {
	kinds := map[string][]*track{}
	for _, t := range tracks {
		if kind := t.newest.use.Kind; kind != "" {
			kinds[kind] = append(kinds[kind], t)
		}
	}
	if len(kinds) == 0 {
		return
	}
	points := slices.Clone(stretch.Points())
	slices.Reverse(points)
	reverse, _, err := geo.NewPath(points, false)
	if err != nil {
		return
	}
	if len(s.cells) == 0 {
		s.step, s.cells = cell, make([]Cell, int(stretch.Length()/cell)+2)
	}
	own, fitted := slices.Clone(s.cells), 0
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		var out, back []*pass
		for _, t := range kinds[kind] {
			otherLane := min(4*cell, 4)
			out, back = append(out, t.passes(stretch, cell)...), append(back, t.passesWithin(reverse, laneWidth(cell, t.accuracy)+otherLane)...)
		}
		if len(out) == 0 || len(back) == 0 || fitted == mostKinds {
			continue
		}
		fitted++
		fit := func(passes []*pass) *section {
			sound, _ := vet(passes, stretch.Length(), cell)
			return fitSection(sound, stretch.Length(), cell)
		}
		there, home := fit(out), fit(back)
		for i := range s.cells {
			along := float64(i) * s.step
			a, b := there.at(along), home.at(stretch.Length()-along)
			slope := Cell{Road: (a.Road-b.Road)/2 + vehicle.FlatRoad, Sigma: math.Hypot(math.Hypot(a.Sigma, b.Sigma)/2, unknownSurface), Passes: a.Passes + b.Passes}
			if !own[i].Known() && a.Known() && b.Known() && (!s.cells[i].Known() || slope.Sigma < s.cells[i].Sigma) {
				s.cells[i] = slope
			}
		}
	}
}
