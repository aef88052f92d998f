package control_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

var fleet = []vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot(), sim.Shuttle()}

// visit drives a scene to its end, and returns the part between the launch and the stop.
func visit(t *testing.T, d *drive) sim.Record {
	t.Helper()
	d.arm().halts(t, control.RouteEnd)
	return d.record.Between(30, d.scene.Route.Path.Length()-30)
}

func TestEveryEngineGainsFromTheMap(t *testing.T) {
	for i, spec := range fleet {
		t.Run(spec.ID, func(t *testing.T) {
			seed := uint64(i) + 20
			scene, m := sim.Campus(depot, 700, seed), sim.Worn(spec, rand.New(rand.NewPCG(seed, 0)))
			alone := visit(t, newDrive(scene, m))
			mapped := visit(t, newDrive(scene, m).with(sim.Survey(scene.Route.Path, sim.Scouted(scene, seed))))
			below(t, "error alone", rms(alone), 0.1)
			below(t, "error with the map", rms(mapped), min(0.015, rms(alone)/2.5))
			below(t, "work with the map", mapped.Work(), 1.25*alone.Work())
		})
	}
}

// otherRoad is the map of different ground along the same line.
func otherRoad(scene *sim.Scene, change func(*sim.Stretch)) *road.Profile {
	course := *scene.Course
	course.Ground = append([]sim.Stretch(nil), course.Ground...)
	for i := range course.Ground {
		change(&course.Ground[i])
	}
	other := *scene
	other.Course = &course
	return sim.Survey(scene.Route.Path, sim.Scouted(&other, 1))
}

func TestAWrongMapLosesTrust(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, change := range map[string]func(*sim.Stretch){
		"unrelated":   func(s *sim.Stretch) { s.Grade, s.Rolling, s.From = 0.16*rng.Float64()-0.08, sim.Tarmac, s.From+12 },
		"upside down": func(s *sim.Stretch) { s.Grade = -s.Grade },
	} {
		t.Run(name, func(t *testing.T) {
			scene, m := sim.Campus(depot, 900, 5), sim.Exact(sim.Cart())
			alone := visit(t, newDrive(scene, m))
			d := newDrive(scene, m).with(otherRoad(scene, change))
			misled := visit(t, d)
			below(t, "trust", d.status.Trust, 0.3)
			below(t, "error after 200 m", rms(misled.Between(200, 900)), 1.15*rms(alone.Between(200, 900)))
			below(t, "worst error", worst(misled), 2*worst(alone))
		})
	}
}

func TestManoeuvreAMapArrivesInMidClimb(t *testing.T) {
	scene := straight(300, 4, slope(0), sim.Stretch{From: 50, Grade: 0.12, Rolling: sim.Tarmac})
	d := newDrive(scene, sim.Exact(sim.Cart())).arm()
	d.to(t, 120)
	d.with(sim.Survey(scene.Route.Path, sim.Scouted(scene, 1)))
	below(t, "error after the map came", worst(d.during(10)), 0.05)
	if !d.status.Road.Known() {
		t.Error("the map is not in use")
	}
}

func TestTheEdgesOfTheMapCauseNoJolt(t *testing.T) {
	scene := straight(400, 4, slope(0.1))
	blind := func(r *sensors.Reading, along float64) { r.HasFix = r.HasFix && along > 100 && along < 200 }
	known := sim.Scout{Scene: scene, Machine: sim.Exact(sim.Van()), Tamper: blind}.Experiences()
	below(t, "error", worst(visit(t, newDrive(scene, sim.Exact(sim.Cart())).with(sim.Survey(scene.Route.Path, known)))), 0.06)
}

func TestOdometryCarriesTheMapThroughLostAndFalseFixes(t *testing.T) {
	scene, m := sim.Campus(depot, 700, 6), sim.Worn(sim.Cart(), rand.New(rand.NewPCG(6, 0)))
	d := newDrive(scene, m).with(sim.Survey(scene.Route.Path, sim.Scouted(scene, 6)))
	d.tamper = func(r *sensors.Reading) {
		r.HasFix = r.HasFix && (d.Along < 200 || d.Along > 350)
		if d.Along > 450 && d.Along < 470 {
			r.Fix.Lat += 2e-4
		}
	}
	below(t, "error", rms(visit(t, d)), 0.015)
}

// The data sheet may be well off in strength and in timing, and the loop must stay calm.
func TestMargins(t *testing.T) {
	scene := sim.Campus(depot, 600, 8)
	profile := sim.Survey(scene.Route.Path, sim.Scouted(scene, 8))
	for _, spec := range fleet {
		calm := visit(t, newDrive(scene, sim.Exact(spec)))
		for _, off := range []struct{ gain, slowness float64 }{{2, 1}, {0.6, 1}, {1, 1.6}, {1, 0.5}, {1.4, 1.4}} {
			for name, known := range map[string]*road.Profile{"alone": nil, "mapped": profile} {
				t.Run(fmt.Sprint(spec.ID, off, name), func(t *testing.T) {
					m := sim.Machine{Spec: spec, Slowness: off.slowness, Truth: vehicle.Calibration{DriveGain: off.gain, BrakeGain: off.gain, WheelScale: 1.04}}
					d := newDrive(scene, m)
					if known != nil {
						d.with(known)
					}
					got := visit(t, d)
					below(t, "error", rms(got), 2.2*rms(calm))
					below(t, "work", got.Work(), 2*calm.Work())
				})
			}
		}
	}
}

func TestOtherRatesAndSensors(t *testing.T) {
	scene := sim.Campus(depot, 500, 9)
	profile := sim.Survey(scene.Route.Path, sim.Scouted(scene, 9))
	for name, c := range map[string]sim.Conditions{
		"10 Hz":         {Rate: 10, WheelNoise: 0.02, FixEvery: 2, FixLate: 1, FixError: 0.25, Gust: 0.02},
		"400 Hz":        {Rate: 400, WheelNoise: 0.04, FixEvery: 40, FixLate: 30, FixError: 0.25, Gust: 0.02},
		"exact sensors": {Rate: 50, FixEvery: 1},
		"noisy wheels":  {Rate: 50, WheelNoise: 0.12, FixEvery: 5, FixLate: 4, FixError: 0.25, Gust: 0.02},
		"phone":         {Rate: 50, WheelNoise: 0.02, FixEvery: 50, FixLate: 30, FixError: 2.5, Gust: 0.02},
		"gale":          {Rate: 50, WheelNoise: 0.02, FixEvery: 5, FixLate: 4, FixError: 0.25, Gust: 0.12},
	} {
		t.Run(name, func(t *testing.T) {
			set := func(_ *control.Settings, conditions *sim.Conditions) { *conditions = c }
			m := sim.Worn(sim.Cart(), rand.New(rand.NewPCG(9, 0)))
			alone := rms(visit(t, newDrive(scene, m, set)))
			below(t, "error alone", alone, 0.13)
			below(t, "error with the map", rms(visit(t, newDrive(scene, m, set).with(profile))), 0.75*alone)
		})
	}
}

// Nobody steers exactly along a route, so on a bend the wheels and the route disagree on the distance.
func TestVehiclesThatTakeOtherLinesThroughBends(t *testing.T) {
	for seed := range uint64(4) {
		scene, rng := sim.Campus(depot, 900, 30+seed), rand.New(rand.NewPCG(seed, 0))
		var known []*road.Experience
		for i, side := range []float64{-1, 0.4, 1.2} {
			known = append(known, sim.Scout{Scene: scene.Beside(side), Machine: sim.Worn(fleet[i], rng), Seed: 3*seed + uint64(i)}.Experiences()...)
		}
		d, own := newDrive(scene, sim.Worn(sim.Shuttle(), rng)).with(sim.Survey(scene.Route.Path, known)), scene.Beside(-0.8)
		d.Course, d.target = own.Course, func() float64 { return own.Target(d.Along) }
		below(t, "error", rms(visit(t, d)), 0.015)
	}
}
