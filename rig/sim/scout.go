package sim

import (
	"fmt"
	"math/rand/v2"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// Epoch is when simulated trips begin, in Unix time, unless they are given a time of their own.
const Epoch = 1.8e9

// Scout is a person's drive along a scene, with no daemon.
type Scout struct {
	Scene   *Scene
	Machine Machine
	// Seed picks the noise, and the hour after Epoch at which the drive begins.
	Seed uint64
	// Metres is how far to go; 0 is the route's length.
	Metres float64
	// Context is what its experiences carry.
	Context road.Context
	// Tamper, if set, changes each reading before it is passed on.
	Tamper func(r *sensors.Reading, along float64)
	// Meddle, if set, changes the truth before each tick.
	Meddle func(*Trip)
}

// Readings drives, and returns what the vehicle sensed. It panics if the vehicle gets stuck.
func (s Scout) Readings() (readings []sensors.Reading) {
	trip := NewTrip(s.Machine, s.Scene.Course, Usual(), Epoch+3600*float64(s.Seed), s.Seed)
	end := s.Metres
	if end == 0 {
		end = s.Scene.Route.Path.Length() - 3
	}
	var person Person
	for deadline := trip.Time + 60 + 2*end; trip.Along < end; {
		if trip.Time > deadline {
			panic(fmt.Sprintf("the %s is stuck at %.0f m", s.Machine.Spec.ID, trip.Along))
		}
		if s.Meddle != nil {
			s.Meddle(trip)
		}
		r := trip.Sense()
		if s.Tamper != nil {
			s.Tamper(&r, trip.Along)
		}
		readings = append(readings, r)
		trip.Step(person.Throttle(trip, max(1, s.Scene.Target(trip.Along))))
	}
	return readings
}

// Experiences drives, and returns what the vehicle would share, at 1 m cells.
// It panics if the readings are impossible.
func (s Scout) Experiences() (all []*road.Experience) {
	keep := func(experiences []*road.Experience, err error) {
		if err != nil {
			panic(err)
		}
		all = append(all, experiences...)
	}
	observe := control.Observer(Usual().FixError)
	recorder := road.NewRecorder(road.Trip{Name: fmt.Sprint("trip-", s.Seed), Spec: s.Machine.Spec, Cell: 1, Context: s.Context})
	for _, r := range s.Readings() {
		keep(recorder.Add(observe(r)))
	}
	keep(recorder.Flush())
	return all
}

// Library holds experiences in memory, in the order given.
func Library(experiences []*road.Experience) road.Library {
	tiles := map[geo.Tile][]*road.Experience{}
	for _, e := range experiences {
		tiles[e.Tile()] = append(tiles[e.Tile()], e)
	}
	return func(t geo.Tile) []*road.Experience { return tiles[t] }
}

// Survey fits the whole of a path at 1 m cells.
func Survey(path *geo.Path, experiences []*road.Experience) *road.Profile {
	return road.NewSurvey(path, 1).Cover(0, path.Length(), Library(experiences))
}

// Scouted returns the experiences of three unlike, worn vehicles that each drive a scene once.
func Scouted(scene *Scene, seed uint64) (all []*road.Experience) {
	rng := rand.New(rand.NewPCG(seed, 3))
	for i, spec := range []vehicle.Spec{Cart(), Van(), Robot()} {
		all = append(all, Scout{Scene: scene, Machine: Worn(spec, rng), Seed: 3*seed + uint64(i)}.Experiences()...)
	}
	return all
}
