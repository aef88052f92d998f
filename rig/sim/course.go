// Package sim simulates vehicles on roads, for the demo and the tests. Like the product's own
// mathematics it is stepped and seeded, so a run is the same every time; only Bench touches a socket.
package sim

import (
	"math"
	"math/rand/v2"
	"sort"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Piece is an arc of a line: some metres, over which the bearing turns by some degrees to the right.
type Piece struct{ Length, Turn float64 }

// Trace returns points about a metre apart along pieces, from a start and a bearing in degrees.
// The line is drawn on the plane that touches the globe at the start, so it can cross a pole.
func Trace(start geo.LatLon, bearing float64, pieces ...Piece) []geo.LatLon {
	at, points := start.Point(), []geo.LatLon{start}
	for _, piece := range pieces {
		steps := max(math.Ceil(piece.Length), math.Ceil(math.Abs(piece.Turn)/5))
		for range int(steps) {
			at = at.Move(start.Heading(bearing+piece.Turn/steps/2), piece.Length/steps)
			bearing += piece.Turn / steps
			points = append(points, at.LatLon())
		}
	}
	return points
}

// Stretch is the ground from some distance on, until the next Stretch.
type Stretch struct {
	From    float64 // m
	Grade   float64 // rise over run
	Rolling float64 // coefficient of rolling resistance
}

// Tarmac is the rolling resistance of a good road.
const Tarmac = -vehicle.FlatRoad / vehicle.Gravity

// Hills draws the ground for a road of some length, in stretches of about a typical length.
func Hills(rng *rand.Rand, length, typical float64) []Stretch {
	const steepest = 0.08
	surfaces := []float64{Tarmac, Tarmac, 0.035, 0.07} // and gravel, and mud
	var ground []Stretch
	for from := 0.0; from < length; from += typical * (0.5 + rng.Float64()) {
		ground = append(ground, Stretch{from, steepest * (2*rng.Float64() - 1), surfaces[rng.IntN(len(surfaces))]})
	}
	return ground
}

// Spill is a stretch with little grip, as a force over the weight.
type Spill struct{ From, To, Grip float64 }

// Course is a true road.
type Course struct {
	Path *geo.Path
	// Ground is in order of distance. Without any, the course is level tarmac.
	Ground []Stretch
	// Blend is the distance over which one stretch turns into the next, in metres.
	Blend float64
	// Elsewhere, tyres hold whatever they are asked.
	Spills []Spill
}

// At returns the ground at a distance.
func (c *Course) At(s float64) (grade, rolling float64) {
	n := len(c.Ground)
	if n == 0 {
		return 0, Tarmac
	}
	s = c.Path.Wrap(s)
	i := max(0, sort.Search(n, func(i int) bool { return c.Ground[i].From > s })-1)
	here, before := c.Ground[i], c.Ground[max(0, i-1)]
	if i == 0 && c.Path.Closed() {
		before = c.Ground[n-1]
	}
	left := 0.0
	if into := s - here.From; into >= 0 && into < c.Blend {
		left = (1 + math.Cos(math.Pi*into/c.Blend)) / 2
	}
	return here.Grade + left*(before.Grade-here.Grade), here.Rolling + left*(before.Rolling-here.Rolling)
}

// Grip returns the most that tyres can pass on at a distance, in m/s².
func (c *Course) Grip(s float64) float64 {
	for _, spill := range c.Spills {
		if s = c.Path.Wrap(s); spill.From <= s && s < spill.To {
			return vehicle.Gravity * spill.Grip
		}
	}
	return math.Inf(1)
}

// Road is what the course adds to a vehicle's forward acceleration: what a perfect map would hold.
func (c *Course) Road(s float64) float64 {
	grade, rolling := c.At(s)
	return -vehicle.Gravity * (grade + rolling)
}
