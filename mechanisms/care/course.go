// Package care learns when to take care on a route, before anyone slides.
//
// A Book remembers how the fleet's passes went on each stretch, and the rules that follow from them.
// An Adviser applies those to today, and times each change of pace. docs/care.md gives the method.
package care

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"sort"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/series"
)

// Settings say what care is, and what it is worth.
type Settings struct {
	// Pace is the careful share of the route's speeds, and Floor the speed in m/s that care never goes below.
	Pace, Floor float64
	// SlideCost is that of a slide at the route's speed, in stretches of progress.
	SlideCost float64
	// Places have names, for the rules to use.
	Places []Place
	// Confounders are what makes people slow down and also bears on sliding: see Confounders.
	Confounders []string
}

// Place is a circle on the ground.
type Place struct {
	Name   string
	Centre geo.Point
	Radius float64
}

// Stretch is a part of a route that has one pace.
type Stretch struct {
	From, To float64
	// Name is that of its place, or else its distances.
	Name string
}

// Course is a route with speeds, cut into stretches.
type Course struct {
	Settings
	Route     *geo.Route
	Stretches []Stretch
	cell      float64
	top       float64 // the route's highest speed
}

// NewCourse takes the size of the map's cells.
func NewCourse(route *geo.Route, cell float64, s Settings) *Course {
	// A stretch is long enough to brake in, and they are few enough to have evidence each.
	const cells, most = 50, 200
	length := route.Path.Length()
	usual := math.Ceil(max(cells*cell, length/most))
	c, from := &Course{Settings: s, Route: route, cell: cell, top: slices.Max(route.Speed)}, 0.0
	fill := func(to float64) {
		for from < to {
			end := (math.Floor(from/usual+0.25) + 1) * usual // no slivers
			if end > to-usual/4 {
				end = to
			}
			c.Stretches, from = append(c.Stretches, Stretch{from, end, fmt.Sprintf("%.0f-%.0f m", from, end)}), end
		}
	}
	for _, s := range named(route.Path, s.Places) {
		if s.From = max(s.From, from); s.From < s.To {
			fill(s.From)
			c.Stretches, from = append(c.Stretches, s), s.To
		}
	}
	fill(length)
	return c
}

// named returns each time that a path crosses a place, in order.
func named(path *geo.Path, places []Place) (crossings []Stretch) {
	for _, p := range places {
		path.Approaches(p.Centre, p.Radius, func(f geo.Foot) {
			half := math.Sqrt(max(0, p.Radius*p.Radius-f.Offset*f.Offset))
			for _, lap := range []float64{0, -path.Length(), path.Length()} {
				if s := (Stretch{max(0, f.Along-half+lap), min(path.Length(), f.Along+half+lap), p.Name}); s.From < s.To && (lap == 0 || path.Closed()) {
					crossings = append(crossings, s)
				}
			}
		})
	}
	slices.SortFunc(crossings, func(a, b Stretch) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Name, b.Name)) })
	return crossings
}

// Misses returns the names of the places that the route does not cross.
func (c *Course) Misses() (names []string) {
	for _, p := range c.Places {
		if !slices.ContainsFunc(c.Stretches, func(s Stretch) bool { return s.Name == p.Name }) {
			names = append(names, p.Name)
		}
	}
	return names
}

// basis is the same for courses on which the same passages give the same rules.
func (c *Course) basis() string {
	sum := fnv.New64a()
	fmt.Fprintf(sum, "%.3f %.3f %q %.0f", c.Pace, c.SlideCost, c.Confounders, c.Route.Path.At(0).LatLon().Lat*1e4)
	for i, s := range c.Stretches {
		fmt.Fprintf(sum, "%.0f %s %.1f", s.From, s.Name, c.speed(i))
	}
	return fmt.Sprintf("%016x", sum.Sum64())
}

// speed is the route's in the middle of a stretch.
func (c *Course) speed(stretch int) float64 {
	s := c.Stretches[stretch]
	return series.Round(max(geo.SlowestPace, c.Route.SpeedAt((s.From+s.To)/2)), 2)
}

// at returns the number of the stretch that a distance is in.
func (c *Course) at(along float64) int {
	along = c.Route.Path.Wrap(along)
	return sort.Search(len(c.Stretches)-1, func(i int) bool { return c.Stretches[i].To > along })
}

// find returns the stretch that a passage is on, or -1. Where the route comes by twice, it is the nearer along that.
func (c *Course) find(p *Passage) int {
	const sameWay = 0.7 // a cosine
	at, found, nearest := geo.LatLon{Lat: p.Lat, Lon: p.Lon}, -1, math.Inf(1)
	c.Route.Path.Approaches(at.Point(), 2+2*c.cell, func(f geo.Foot) {
		if math.Abs(f.Along-p.Along) < nearest && at.Heading(p.Course).Cos(c.Route.Path.Heading(f.Along, c.cell)) > sameWay {
			found, nearest = c.at(f.Along), math.Abs(f.Along-p.Along)
		}
	})
	return found
}
