package geo

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/spatial/r3"
)

// WidestArea is how far an area may reach from its first corner, in metres. Up to there, its edges
// are straight on the ground to within a few metres.
const WidestArea = 200e3

// Area is a polygon on the ground. A nil Area is everywhere.
type Area struct {
	origin      Point
	east, north Heading
	given       []LatLon
	corners     []r2.Vec
}

// NewArea joins corners in order, and the last to the first.
func NewArea(corners []LatLon) (*Area, error) {
	if n := len(corners); n > 1 && corners[0] == corners[n-1] {
		corners = corners[:n-1]
	}
	if len(corners) < 3 {
		return nil, errors.New("an area needs three corners or more")
	}
	a := &Area{given: corners, origin: corners[0].Point(), east: corners[0].Heading(90), north: corners[0].Heading(0)}
	for i, c := range corners {
		if !c.Valid() || c.Point().Distance(a.origin) > WidestArea {
			return nil, fmt.Errorf("corner %d is off the globe, or over %g km from the first", i+1, WidestArea/1e3)
		}
		a.corners = append(a.corners, a.flat(c.Point()))
	}
	side := func(i int, p r2.Vec) float64 {
		from, to := a.edge(i)
		return r2.Cross(r2.Sub(to, from), r2.Sub(p, from))
	}
	straddles := func(i, j int) bool {
		from, to := a.edge(j)
		return side(i, from)*side(i, to) < 0
	}
	for i := range a.corners {
		for j := range i {
			if straddles(i, j) && straddles(j, i) {
				return nil, fmt.Errorf("the edges after corners %d and %d cross; give the corners in order round the area", j+1, i+1)
			}
		}
	}
	return a, nil
}

// Circle returns corners on a circle. Their polygon lies just inside it.
func Circle(centre LatLon, radius float64) []LatLon {
	corners := make([]LatLon, 72)
	for i := range corners {
		corners[i] = centre.Point().Move(centre.Heading(5*float64(i)), radius).LatLon()
	}
	return corners
}

// Corners returns those that the area was made from. They must not be changed.
func (a *Area) Corners() []LatLon {
	if a == nil {
		return nil
	}
	return a.given
}

func (a *Area) flat(p Point) r2.Vec {
	offset := a.origin.to(p)
	return r2.Vec{X: r3.Dot(offset, r3.Vec(a.east)), Y: r3.Dot(offset, r3.Vec(a.north))}
}

func (a *Area) edge(i int) (from, to r2.Vec) { return a.corners[i], a.corners[(i+1)%len(a.corners)] }

// Contains tells whether a point is inside.
func (a *Area) Contains(p Point) bool { return a.within(p, 0) }

// Touches tells whether any of a tile may be inside.
func (a *Area) Touches(t Tile) bool { return a.within(t.Centre().Point(), 0.72*TileSize) }

func (a *Area) within(p Point, metres float64) (inside bool) {
	if a == nil {
		return true
	}
	if !(p.Distance(a.origin) < 2*WidestArea) { // the far side of the globe lies flat on this one
		return false
	}
	q := a.flat(p)
	for i := range a.corners {
		from, to := a.edge(i)
		edge, offset := r2.Sub(to, from), r2.Sub(q, from)
		if (from.Y > q.Y) != (to.Y > q.Y) && offset.X < edge.X*offset.Y/edge.Y {
			inside = !inside
		}
		if metres > 0 {
			share := math.Max(0, math.Min(1, r2.Dot(offset, edge)/r2.Norm2(edge)))
			if r2.Norm(r2.Sub(offset, r2.Scale(share, edge))) < metres {
				return true
			}
		}
	}
	return inside
}
