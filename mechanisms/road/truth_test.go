package road_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// driver is the nth of a fleet of worn vehicles of three kinds, who sets off n hours after the first.
func driver(scene *sim.Scene, n uint64) sim.Scout {
	spec := []vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot()}[n%3]
	return sim.Scout{Scene: scene, Machine: sim.Worn(spec, rand.New(rand.NewPCG(n, 8))), Seed: n}
}

func drives(scene *sim.Scene, from, to uint64) (all []*road.Experience) {
	for n := from; n < to; n++ {
		all = append(all, driver(scene, n).Experiences()...)
	}
	return all
}

// gravelled is a scene with more rolling resistance between two distances.
func gravelled(scene *sim.Scene, from, to, more float64) *sim.Scene {
	changed, course := *scene, *scene.Course
	changed.Course, course.Ground = &course, slices.Clone(course.Ground)
	for i, s := range course.Ground {
		if s.From >= from && s.From < to {
			course.Ground[i].Rolling += more
		}
	}
	return &changed
}

func TestAChangeWinsWithinTwoPasses(t *testing.T) {
	for seed := range uint64(12) {
		before := sim.Campus(yard, 600, seed)
		after := gravelled(before, 200, 350, 0.04) // a mean of all the passes would be off by 0.3 there
		wantMap(t, after, append(drives(before, 0, 9), drives(after, 9, 11)...), 0.98, 0.06)
	}
}

func TestFalseAlarmsOfChangeAreRare(t *testing.T) {
	var places, alarms float64
	for seed := range uint64(6) {
		scene := sim.Campus(yard, 900, 20+seed)
		p := sim.Survey(scene.Route.Path, drives(scene, 10*seed, 10*seed+6))
		for s := 20.0; s < 880; s++ {
			if places++; p.At(s).Passes < 6 {
				alarms++
			}
		}
	}
	if t.Logf("%.0f of %.0f m lost a pass", alarms, places); alarms > 0.01*places {
		t.Error("that is over 1%")
	}
}

func TestAPayloadThatChangesIsNotTheRoad(t *testing.T) {
	scene := sim.Campus(yard, 900, 5)
	loaded := driver(scene, 3)
	loaded.Machine.Spec.ID = "loaded"
	loaded.Meddle = func(trip *sim.Trip) {
		if trip.Along > 450 {
			trip.Machine.Truth.DriveGain, trip.Machine.Truth.BrakeGain = 0.6, 0.6
		}
	}
	experiences := append(drives(scene, 0, 2), loaded.Experiences()...)
	wantMap(t, scene, experiences, 0.98, 0.045)
	if named := sim.Survey(scene.Route.Path, experiences).Distrusted; len(named) > 0 {
		t.Errorf("%v are distrusted", named)
	}
}

func TestALiarLosesItsWeightAndCanRegainIt(t *testing.T) {
	scene := sim.Campus(yard, 600, 6)
	for name, lie := range map[string]func(*sensors.Reading, float64){
		"throttle stuck":    func(r *sensors.Reading, _ float64) { r.Throttle.V = 0.5 },
		"throttle reversed": func(r *sensors.Reading, _ float64) { r.Throttle.V = -r.Throttle.V },
		"throttle wanders":  func(r *sensors.Reading, along float64) { r.Throttle.V += 0.25 * math.Sin(along/15) },
	} {
		t.Run(name, func(t *testing.T) {
			experiences := drives(scene, 0, 2)
			drive := func(seed uint64, lie func(*sensors.Reading, float64)) []string {
				liar := driver(scene, 3)
				liar.Machine.Spec.ID, liar.Seed, liar.Tamper = "liar", seed, lie
				experiences = append(experiences, liar.Experiences()...)
				wantMap(t, scene, experiences, 0.98, 0.06)
				return sim.Survey(scene.Route.Path, experiences).Distrusted
			}
			for seed := range uint64(3) { // until it has more passes than the others together
				if named := drive(3+seed, lie); !slices.Equal(named, []string{"liar"}) {
					t.Errorf("%v are distrusted", named)
				}
			}
			if named := drive(7, nil); len(named) > 0 {
				t.Errorf("once it is mended, %v are distrusted", named)
			}
		})
	}
}

// oiled is a level road on which drivers brake from 6 to 2 m/s at 200 m, with some oil there.
func oiled(spills ...sim.Spill) *sim.Scene {
	scene := sim.NewScene(sim.Trace(yard, 0, sim.Piece{Length: 300}), nil, func(along, _ float64) float64 {
		return math.Sqrt(max(4, min(36, 36-3*(along-200))))
	})
	scene.Course.Spills = spills
	return scene
}

func TestGripIsMeasuredBoundedClearedAndFaded(t *testing.T) {
	const kinetic = 0.8 * 0.08
	dry, oily := oiled(), oiled(sim.Spill{From: 190, To: 230, Grip: 0.08})
	grip := func(experiences []*road.Experience) road.Grip {
		return sim.Survey(dry.Route.Path, experiences).Grip(213)
	}
	if g := grip(drives(dry, 0, 1)); g.Slid != 0 || g.AtLeast < 0.08 || g.AtLeast > 0.16 {
		t.Errorf("where 0.14 was used with no slide: %+v", g)
	}

	slid := drives(oily, 1, 2)
	g := grip(append(drives(dry, 0, 1), slid...))
	if math.Abs(g.Slid-kinetic) > 0.02 || g.At(g.Time+3600) != g.Slid {
		t.Errorf("after a slide on %g: %+v", kinetic, g)
	}
	if later, tomorrow := g.At(g.Time+6*3600), g.At(g.Time+24*3600); later < 1.9*g.Slid || !math.IsInf(tomorrow, 1) {
		t.Errorf("it fades to %g in six hours and to %g in a day", later, tomorrow)
	}
	if g := grip(append(slid, drives(dry, 4, 5)...)); g.Slid != 0 {
		t.Errorf("after a later pass with grip: %+v", g)
	}
}

func TestAHazardSurvivesTheWireAndAnImpossibleOneIsRefused(t *testing.T) {
	path := oiled().Route.Path
	sound := road.Slide{Vehicle: "van", Time: sim.Epoch, Grip: 0.07, Speed: 5, Accuracy: 0.3, Heading: path.Heading(9, 1)}
	sound.Line = append(sound.Line, path.At(9), path.At(15))
	across := func(s road.Slide) (road.Slide, error) {
		encoded, err := s.Hazard()
		if err != nil {
			t.Fatal(err)
		}
		return road.DecodeHazard("van", encoded)
	}
	if s, err := across(sound); err != nil || s.Grip != sound.Grip || s.Line[1].Distance(sound.Line[1]) > 0.02 || s.Heading.Cos(sound.Heading) < 0.999 {
		t.Errorf("%+v, %v", s, err)
	}
	for name, spoil := range map[string]func(*road.Slide){
		"no grip":     func(s *road.Slide) { s.Grip = 0 },
		"too fast":    func(s *road.Slide) { s.Speed = 1e4 },
		"too long":    func(s *road.Slide) { s.Line = append(s.Line, path.At(0).Move(s.Heading, 3000)) },
		"many points": func(s *road.Slide) { s.Line = slices.Repeat(s.Line, road.MaxHazardPoints) },
	} {
		s := sound
		spoil(&s)
		if _, err := across(s); err == nil {
			t.Errorf("%s: it was taken", name)
		}
	}
}
