package sim

import (
	"image"
	"math"
	"math/rand/v2"

	"roadforce/mechanisms/geo"
	"roadforce/rig/world"
)

// Scenery is walls on both sides of a path, as in a tunnel or an aisle.
type Scenery struct {
	path  *geo.Path
	world *world.World
}

// NewScenery paints walls that a seed picks. They look the same only where the path comes by twice.
func NewScenery(path *geo.Path, seed uint64) *Scenery {
	const aside, panel, high, grain, beyond = 3.0, 2.0, 3.5, 1.5, 20.0 // m
	s := &Scenery{path: path}
	from, to := -beyond, path.Length()+beyond
	if path.Closed() {
		from, to = 0, path.Length()
	}
	var walls []world.Wall
	for i, left := range []float64{aside, -aside} {
		texture := world.Mottled(2*seed+uint64(i), grain)
		for along := from; along < to; along += panel {
			walls = append(walls, world.Wall{From: s.pose(along).Point(0, left), To: s.pose(along+panel).Point(0, left), Height: high, Texture: texture.From(along - from)})
		}
	}
	s.world = world.New(walls)
	return s
}

// pose is on the plane that touches the globe at the path's start.
func (s *Scenery) pose(along float64) world.Pose {
	origin := s.path.At(0)
	flat := func(along float64) world.Point {
		p := s.path.At(along)
		metres, way := origin.Distance(p), origin.Toward(p)
		return world.Point{X: metres * way.Cos(origin.LatLon().Heading(90)), Y: metres * way.Cos(origin.LatLon().Heading(0))}
	}
	behind, ahead := flat(along-1), flat(along+1)
	return world.Pose{At: flat(along), Heading: math.Atan2(ahead.Y-behind.Y, ahead.X-behind.X)}
}

// Film is a camera on one trip through some scenery. Its vehicle weaves a little about the path.
type Film struct {
	*Scenery
	Camera world.Camera
	rng    *rand.Rand
	phase  float64
}

// Film fits a cheap dash-cam. The seed picks the light, the noise and the weaving.
func (s *Scenery) Film(seed uint64) *Film {
	rng := rand.New(rand.NewPCG(seed, 4))
	camera := world.Camera{Width: 96, Height: 54, FieldOfView: 1.4, Elevation: 1.2, Light: 0.5 + 0.6*rng.Float64(), Noise: 0.02}
	return &Film{s, camera, rng, 2 * math.Pi * rng.Float64()}
}

// At returns the picture at a distance along the path.
func (f *Film) At(along float64) *image.Gray {
	const sway, over, shake = 0.3, 6.0, 0.01 // m, m a radian, and radians
	p, angle := f.pose(along), f.phase+along/over
	p = world.Pose{At: p.Point(0, sway*math.Sin(angle)), Heading: p.Heading + sway/over*math.Cos(angle) + shake*f.rng.NormFloat64()}
	return f.world.See(f.Camera, p, f.rng)
}
