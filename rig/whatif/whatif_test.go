package whatif_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
	"roadforce/rig/whatif"
)

var site = geo.LatLon{Lat: 48.53, Lon: 9.05}

func ask(scene *sim.Scene, experiences []*road.Experience) *whatif.Question {
	return &whatif.Question{Profile: sim.Survey(scene.Route.Path, experiences), Cell: 1, Now: sim.Epoch, Runs: 10}
}

func settings(scene *sim.Scene, spec vehicle.Spec) control.Settings {
	return control.Settings{Spec: spec, Limits: control.Unlimited(), Rate: 50, Cell: 1, Route: scene.Route}
}

func predict(t *testing.T, q *whatif.Question, s control.Settings) whatif.Answer {
	t.Helper()
	a, err := q.Drive(t.Context(), s, func(int) geo.Pace { return nil }, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestAnUnseenVehiclesTimeAndEnergy(t *testing.T) {
	for seed := range uint64(6) {
		scene := sim.Campus(site, 700, 40+seed)
		q := ask(scene, sim.Scouted(scene, 40+seed))
		// On odd seeds the engine is too weak for the route's speeds, so the time is not just the route's.
		spec := vehicle.Spec{ID: "new", Mass: 900, DragArea: 1.2, MaxBrake: 6000, Lag: 0.3, Delay: 0.15,
			Engine: vehicle.Engine{Curve: &vehicle.Curve{MaxForce: 4000, Power: []float64{30e3, 6e3}[seed%2]}}}
		q.Payload = 200
		got := predict(t, q, settings(scene, spec))

		laden, rng := spec, rand.New(rand.NewPCG(seed, 9))
		laden.Mass += q.Payload
		machine := sim.Machine{Spec: laden, Truth: vehicle.Calibration{DriveGain: 0.97 + 0.06*rng.Float64(), BrakeGain: 0.9, WheelScale: 1.01}, Slowness: 1.1}
		trip, c := sim.NewTrip(machine, scene.Course, sim.Usual(), sim.Epoch, 77+seed), control.New(settings(scene, spec))
		c.UseMap(q.Profile)
		var seconds, kJ float64
		for status := (control.Status{}); (status.Reason != control.RouteEnd || trip.Speed != 0) && seconds < 1000; seconds += 0.02 {
			r := trip.Sense()
			status = c.Step(&r, true)
			trip.Step(status.Throttle)
			kJ += max(0, trip.Effort) * trip.Speed * laden.Mass * 0.02 / 1e3
		}
		time, energy := got.Time.Median/seconds-1, got.Energy.Median/kJ-1
		if t.Logf("%.0f s, %+.2f%%; %.0f kJ, %+.1f%%", seconds, 100*time, kJ, 100*energy); math.Abs(time) > 0.02 || math.Abs(energy) > 0.05 || got.Finishes != 1 {
			t.Errorf("%+v, %+v", got.Time, got.Energy)
		}
	}
}

func TestAPayloadStallsTheCartOnTheHill(t *testing.T) {
	scene := sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 300}), []sim.Stretch{{Rolling: sim.Tarmac}, {From: 100, Grade: 0.2, Rolling: sim.Tarmac}, {From: 200, Rolling: sim.Tarmac}}, sim.Cruise(3))
	q := ask(scene, sim.Scout{Scene: scene, Machine: sim.Exact(sim.Van())}.Experiences())
	if a := predict(t, q, settings(scene, sim.Cart())); a.Finishes != 1 || len(a.Mishaps) > 0 {
		t.Errorf("empty: %v, %+v", a.Finishes, a.Mishaps)
	}
	q.Payload = 1000
	if a := predict(t, q, settings(scene, sim.Cart())); a.Finishes != 0 || a.Mishaps[0].Kind != whatif.Stall || a.Mishaps[0].From < 100 || a.Mishaps[0].To > 140 {
		t.Errorf("laden: %v, %+v", a.Finishes, a.Mishaps)
	}
}

// stop drives at 6 m/s, and brakes from some place with a fixed pedal until the vehicle stands. The seed fixes the gusts.
func stop(scene *sim.Scene, from float64) (experiences []*road.Experience, end float64) {
	trip, person := sim.NewTrip(sim.Exact(sim.Van()), scene.Course, sim.Usual(), sim.Epoch, 3), sim.Person{}
	observe, recorder := control.Observer(0.25), road.NewRecorder(road.Trip{Name: "trip", Spec: sim.Van(), Cell: 1})
	for stood := 0; stood < 100; {
		done, _ := recorder.Add(observe(trip.Sense()))
		if experiences = append(experiences, done...); trip.Along < from {
			trip.Step(person.Throttle(trip, 6))
		} else if trip.Step(-0.25); trip.Speed == 0 {
			stood++
		}
	}
	last, _ := recorder.Flush()
	return append(experiences, last...), trip.Along
}

func TestAnEarlierBrakeEndsWhereItReallyWould(t *testing.T) {
	for name, spills := range map[string][]sim.Spill{"dry": nil, "oil": {{From: 195, To: 300, Grip: 0.1}}} {
		scene := sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 300}), nil, sim.Cruise(6))
		scene.Course.Spills = spills
		recorded, end := stop(scene, 200)
		_, sooner := stop(scene, 200-4*6)
		q, drive := ask(scene, recorded), road.Drives(scene.Route.Path, 1, sim.Library(recorded))[0]
		was, would, err := q.Redo(drive, whatif.Change{BrakeEarlier: 4})
		t.Logf("%s: it ended at %.1f m (%+v), and would at %.1f (%+v)", name, end, was.End, sooner, would.End)
		if err != nil || math.Abs(was.End.Median-end) > 1.5 || math.Abs(would.End.Median-sooner) > 2.5 || (len(was.Mishaps) > 0) != (spills != nil) {
			t.Errorf("%v, %+v", err, was.Mishaps)
		}
	}
}

func TestWithNothingChangedAPassIsAsItWasAndAWeakVehicleIsLate(t *testing.T) {
	scene := sim.Campus(site, 500, 8)
	all := sim.Scouted(scene, 8)
	q, drives := ask(scene, all), road.Drives(scene.Route.Path, 1, sim.Library(all))
	van := drives[slices.IndexFunc(drives, func(d road.Drive) bool { return d.Vehicle == "van" })]
	var seconds float64
	for _, s := range van.Seconds {
		seconds += s
	}
	was, same, err := q.Redo(van, whatif.Change{})
	if err != nil || was.Time != same.Time || was.End.High-was.End.Low > 1e-3 || math.Abs(was.Time.Median-seconds) > 1 {
		t.Errorf("%.1f s became %+v, and ended at %+v; %v", seconds, was.Time, was.End, err)
	}
	weak := sim.Cart()
	weak.Engine.Curve.Power = 900
	if _, late, _ := q.Redo(van, whatif.Change{Vehicle: &weak}); late.Time.Low < 1.1*seconds || late.Finishes != 1 || math.Abs(late.End.Median-was.End.Median) > 3 {
		t.Errorf("the weak one takes %+v to reach %+v", late.Time, late.End)
	}
}
