package road

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
)

// Way is a stretch of road in one direction, and the map along it.
type Way struct {
	*Profile
	// From and To are distances along the profile's path, which goes on past both to steady the fit.
	From, To float64
}

// Network yields the roads that the experiences in some tiles show, each once in each direction that
// was driven. It holds three rows of tiles at a time.
func Network(tiles []geo.Tile, cell float64, library Library) iter.Seq2[geo.Tile, Way] {
	return func(yield func(geo.Tile, Way) bool) {
		drawn := map[geo.Tile][]*stroke{}
		for _, tile := range slices.SortedFunc(slices.Values(tiles), geo.Tile.Compare) {
			var near []*stroke
			for other, strokes := range drawn {
				if other.Row < tile.Row-1 {
					delete(drawn, other)
				} else if other.Centre().Point().Distance(tile.Centre().Point()) < 2*geo.TileSize {
					near = append(near, strokes...)
				}
			}
			drawn[tile] = draw(library(tile), near, cell)
			for _, s := range drawn[tile] {
				if w, ok := s.way(cell, library, nil); ok && !yield(tile, w) {
					return
				}
			}
		}
	}
}

// Sighting is where a way goes by a place.
type Sighting struct {
	Way
	geo.Foot
}

// Near returns the ways that go within some metres of a place, the nearest first.
func Near(at geo.Point, metres, cell float64, library Library, warnings []Slide) (found []Sighting) {
	const mostWays = 8 // a crossing has four
	var experiences []*Experience
	for _, tile := range geo.TilesAround(at.LatLon(), 2*TileMargin+metres) {
		experiences = append(experiences, library(tile)...)
	}
	distance := func(s *stroke) (least float64) {
		least = math.Inf(1)
		s.line.Approaches(at, metres, func(f geo.Foot) { least = min(least, f.Offset) })
		return least
	}
	strokes := slices.DeleteFunc(draw(experiences, nil, cell), func(s *stroke) bool { return distance(s) > metres })
	slices.SortStableFunc(strokes, func(a, b *stroke) int { return cmp.Compare(distance(a), distance(b)) })
	for _, s := range strokes[:min(len(strokes), mostWays)] {
		w, ok := s.way(cell, library, warnings)
		if !ok {
			continue
		}
		foot := w.path.Project(at, (w.From+w.To)/2, (w.To-w.From)/2)
		if !slices.ContainsFunc(found, func(f Sighting) bool { // a road goes on from one stroke to the next
			return f.path.At(f.Along).Distance(w.path.At(foot.Along)) < metres+cell && f.Heading(cell).Cos(Sighting{w, foot}.Heading(cell)) > sameWay &&
				(foot.Along <= w.From+cell || foot.Along >= w.To-cell)
		}) {
			found = append(found, Sighting{w, foot})
		}
	}
	return found
}

// Heading is the direction of travel there.
func (s Sighting) Heading(cell float64) geo.Heading { return s.path.Heading(s.Along, 2*cell) }

// stroke is the part of an experience that was the first to show some road.
type stroke struct {
	*Experience
	first, last int // samples
	line        *geo.Path
}

// draw returns the parts of some experiences that neither other strokes nor one another cover.
// The longest and most accurate go first, so that roads come in few pieces.
func draw(experiences []*Experience, others []*stroke, cell float64) (drawn []*stroke) {
	worth := func(e *Experience) float64 { return e.Length() / (e.Accuracy + cell) }
	for _, e := range slices.SortedFunc(slices.Values(experiences), func(a, b *Experience) int { return cmp.Or(cmp.Compare(worth(b), worth(a)), b.Compare(a)) }) {
		all, first, lane := slices.Concat(others, drawn), 0, laneWidth(cell, e.Accuracy)
		beside := func(i int, lanes float64) bool {
			return slices.ContainsFunc(all, func(s *stroke) bool { return s.covers(e, i, lanes*lane, cell) })
		}
		for i := 0; i <= len(e.Samples); i++ {
			if i < len(e.Samples) && e.Samples[i].WheelSpeed > -standing && !beside(i, 1) {
				continue
			}
			if first < i {
				// A short one that stays beside another is only fixes that strayed from their lane.
				line, _ := trace(e.Samples[first:i], e.Accuracy, cell)
				if line != nil && line.Length() > 3*lane && (line.Length() > 30*lane || !beside((first+i)/2, 3)) {
					drawn = append(drawn, &stroke{e, first, i - 1, line})
				}
			}
			first = i + 1
		}
	}
	return drawn
}

func (s *stroke) covers(e *Experience, i int, reach, cell float64) (covered bool) {
	s.line.Approaches(e.Samples[i].At, reach, func(f geo.Foot) {
		heading := headingAt(e.Samples, i, e.Accuracy)
		covered = covered || f.Along > 0 && f.Along < s.line.Length() && (!heading.Known() || heading.Cos(s.line.Heading(f.Along, 2*cell)) > sameWay)
	})
	return covered
}

// trace returns a path through samples, or nil, and the distance along it of each.
// Fixes jitter, and a line through all of them would be longer than the road.
func trace(samples []Sample, accuracy, cell float64) (*geo.Path, []float64) {
	points := make([]geo.Point, len(samples))
	for i, s := range samples {
		if points[i] = s.At; i > 0 && (s.WheelSpeed < standing || i < len(samples)-1 && s.At.Distance(points[i-1]) < 2*max(cell, accuracy)) {
			points[i] = points[i-1]
		}
	}
	path, along, _ := geo.NewPath(points, false)
	return path, along
}

// way fits a stroke, together with some of the road on which its trip came and went.
func (s *stroke) way(cell float64, library Library, warnings []Slide) (_ Way, ok bool) {
	var before, after []Sample
	for _, tile := range geo.TilesAround(s.tile.Centre(), geo.TileSize) {
		for _, e := range library(tile) {
			if follows(e, s.Experience) {
				before = e.Samples
			} else if follows(s.Experience, e) {
				after = e.Samples
			}
		}
	}
	samples, first, last := slices.Concat(before, s.Samples, after), max(0, len(before)+s.first-1), len(before)+s.last
	from, to := first, last
	for from > max(0, first-marginCells) && samples[from-1].WheelSpeed > -standing {
		from--
	}
	for to < min(len(samples)-1, last+marginCells) && samples[to+1].WheelSpeed > -standing {
		to++
	}
	path, along := trace(samples[from:to+1], s.Accuracy, cell)
	if path == nil {
		return Way{}, false
	}
	w := Way{From: along[first-from], To: along[last-from]}
	survey := NewSurvey(path, cell)
	survey.Warn(warnings)
	w.Profile = survey.Cover(w.From, w.To, library)
	return w, w.To > w.From
}
