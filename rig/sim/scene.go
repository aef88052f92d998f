package sim

import (
	"math"
	"math/rand/v2"

	"roadforce/mechanisms/geo"
)

// Scene is a course with a route along it.
type Scene struct {
	Points []geo.LatLon
	Route  *geo.Route
	Course *Course
}

// NewScene lays a route through points, with the speed that a function gives each distance.
// It panics if the points make no path.
func NewScene(points []geo.LatLon, ground []Stretch, speed func(along, length float64) float64) *Scene {
	route, err := geo.NewRoute(points, nil)
	if err != nil {
		panic(err)
	}
	for _, along := range route.Along {
		route.Speed = append(route.Speed, speed(along, route.Path.Length()))
	}
	const wheelbase = 4 // m, over which a vehicle feels an edge
	return &Scene{points, route, &Course{Path: route.Path, Ground: ground, Blend: wheelbase}}
}

// Cruise is the speed of a route that holds v and then brakes for a stop line at its end.
func Cruise(v float64) func(along, length float64) float64 {
	const braking = 1.2 // m/s²
	return func(along, length float64) float64 { return min(v, math.Sqrt(2*braking*max(0, length-along))) }
}

// Campus is a winding, hilly road of some length, driven at 4 to 6 m/s, that ends at a stop line.
func Campus(start geo.LatLon, length float64, seed uint64) *Scene {
	rng := rand.New(rand.NewPCG(seed, 1))
	var pieces []Piece
	for left, side := length, 1.0; left > 0; left, side = left-100, -side {
		pieces = append(pieces, Piece{min(left, 100) * 0.7, 0}, Piece{min(left, 100) * 0.3, side * (20 + 50*rng.Float64())})
	}
	// The pace changes in the middle of every 150 m, over 24 m.
	const zone, ramp = 150, 24
	paces := make([]float64, int(length/zone)+2)
	for i := range paces {
		paces[i] = 4 + 2*rng.Float64()
	}
	return NewScene(Trace(start, 360*rng.Float64(), pieces...), Hills(rng, length, 35), func(along, length float64) float64 {
		i := int(along / zone)
		share := max(0, min(1, (along-float64(i)*zone-zone/2)/ramp))
		return Cruise(paces[i]+share*(paces[i+1]-paces[i]))(along, length)
	})
}

// Target is the route's speed at a distance.
func (s *Scene) Target(along float64) float64 { return s.Route.SpeedAt(along) }

// Setup returns the files for a vehicle that runs alone on the scene's route.
func (s *Scene) Setup(m Machine, mode string) Setup {
	return Setup{Spec: m.Spec, Mode: mode, Route: s.Points, Speeds: s.Route.Speed}
}

// Beside returns the scene as a vehicle finds it that keeps some metres to the right of the
// route. The ground is the same, but bends are longer or shorter.
func (s *Scene) Beside(metres float64) *Scene {
	path := s.Route.Path
	points := make([]geo.LatLon, len(s.Points))
	for i, p := range s.Points {
		course := p.Course(path.Heading(s.Route.Along[i], 1))
		points[i] = p.Point().Move(p.Heading(course+90), metres).LatLon()
	}
	beside := NewScene(points, nil, func(float64, float64) float64 { return 0 })
	beside.Route.Speed = s.Route.Speed
	for _, stretch := range s.Course.Ground {
		stretch.From = beside.Route.Path.Project(path.At(stretch.From), stretch.From, 20).Along
		beside.Course.Ground = append(beside.Course.Ground, stretch)
	}
	return beside
}
