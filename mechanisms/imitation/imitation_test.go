package imitation_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

func plan(t *testing.T, text string) ([]imitation.Decision, error) {
	t.Helper()
	diagram, err := causal.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return imitation.Plan(diagram, 160, nil)
}

// lane has a bend from 70 to 110 m, which is taken at some speed.
func lane(inBend float64) *sim.Scene {
	return sim.NewScene(sim.Trace(geo.LatLon{Lat: 48.53, Lon: 9.05}, 0, sim.Piece{Length: 70}, sim.Piece{Length: 40, Turn: 90}, sim.Piece{Length: 50}), nil,
		func(along, length float64) float64 {
			if along > 45 && along < 125 {
				return inBend
			}
			return sim.Cruise(6)(along, length)
		})
}

// reward is for speed through the bend, less a charge for more than ice can hold there.
func reward(speed float64, ice bool) float64 {
	if radius := 40 / (math.Pi / 2); ice && speed*speed/radius > 0.08*vehicle.Gravity {
		return speed - 12
	}
	return speed
}

func throughBend(scene *sim.Scene, pace geo.Pace) float64 {
	trip := sim.NewTrip(sim.Exact(sim.Cart()), scene.Course, sim.Usual(), sim.Epoch, 1)
	c := control.New(control.Settings{Spec: sim.Cart(), Limits: control.Unlimited(), Rate: 50, Cell: 1, Route: scene.Route})
	c.UsePace(pace)
	entered := trip.Time
	for trip.Along < 110 && trip.Time < sim.Epoch+200 {
		r := trip.Sense()
		if trip.Step(c.Step(&r, true).Throttle); trip.Along < 70 {
			entered = trip.Time
		}
	}
	return 40 / (trip.Time - entered)
}

// Drivers who are late take the bend fast, and cannot see ice. The depot's alert is on if they are late or there
// is frost. A clone that goes by the alert is therefore fast just when it is icy.
func TestThePolicyEarnsWhatTheDriversDidAndACloneOfEverythingDoesNot(t *testing.T) {
	type day struct{ late, ice bool }
	var days []day
	for i := range 16 {
		days = append(days, day{i%4 == 0, i/4 == 0})
	}
	alert := func(d day) string { return fmt.Sprint(d.late || d.ice) }
	var experiences []*road.Experience
	for i, d := range days {
		speed := map[bool]float64{false: 3.5, true: 5.8}[d.late]
		experiences = append(experiences, sim.Scout{Scene: lane(speed), Machine: sim.Exact(sim.Van()), Seed: uint64(i), Context: road.Context{"alert": alert(d)}}.Experiences()...)
	}
	scene, drivers := lane(6), 0.0
	drives := road.Drives(scene.Route.Path, 1, sim.Library(experiences))
	for i, d := range drives {
		at, _ := slices.BinarySearch(d.Along, 90)
		drivers += reward(d.Speed[at], days[i].ice) / float64(len(days))
	}
	earns := func(decisions []imitation.Decision) (mean float64) {
		if err := imitation.Learn(decisions, drives, 1); err != nil {
			t.Fatal(err)
		}
		const draws = 16
		for _, d := range days {
			for i := range draws {
				pace, _ := (&imitation.Policy{Decisions: decisions}).Follow(func() float64 { return (float64(i) + 0.5) / draws }).Pace(0, vehicle.Traits{"alert": alert(d)})
				mean += reward(throughBend(scene, pace), d.ice) / draws / float64(len(days))
			}
		}
		return mean
	}
	safe, err := plan(t, `dag { {late ice} [latent] alert [context] bend [at="65-115"] reward [outcome]
		late -> {bend alert} ; ice -> {alert reward} ; bend -> reward }`)
	if err != nil {
		t.Fatal(err)
	}
	cloned := slices.Clone(safe)
	cloned[0].Inputs = []string{"alert"}
	policy, clone := earns(safe), earns(cloned)
	if t.Logf("drivers %.3f, the policy %.3f, the clone %.3f", drivers, policy, clone); math.Abs(policy/drivers-1) > 0.02 || clone > 0.9*drivers {
		t.Fail()
	}
}

func TestPlanChoosesInputsOrSaysWhyNot(t *testing.T) {
	for text, want := range map[string]string{
		`x [exposure] weather -> {x y} x -> y`:                               "x [weather]",
		`b [at="80-120"] a [at="10 to 50"] mood [latent] mood -> {a b} -> y`: "a [] b [a]",
		`x [exposure] ice [latent] ice -> {x y} x -> y`:                      "A sensor for ice would be enough",
		`x [exposure] wether -> x -> y`:                                      `"wether" is unknown`,
		`a [at="10-50"] b [at="40-60"] {a b} -> y`:                           "b overlaps a",
		`a [at="10-50"] b [at="60-70"] b -> a -> y`:                          `before its cause "b"`,
		`a [at="200-300"] a -> y`:                                            "not on the route",
	} {
		decisions, err := plan(t, "dag { y [outcome] "+text+" }")
		got := fmt.Sprint(err)
		for _, d := range decisions {
			got += fmt.Sprint(" ", d.Name, " ", d.Inputs)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestAFollowerGoesByTheWeatherAndItsOwnEarlierChoice(t *testing.T) {
	example := func(input string, speed float64) imitation.Example {
		return imitation.Example{Inputs: []string{input}, Speeds: []float64{speed, speed}}
	}
	f := (&imitation.Policy{Decisions: []imitation.Decision{
		{Name: "a", From: 0, To: 50, Inputs: []string{"weather"}, Examples: []imitation.Example{example("dry", 6), example("rain", 4), example("fog", 2)}},
		{Name: "b", From: 60, To: 90, Inputs: []string{"a"}, Examples: []imitation.Example{example("5.9", 5), example("3.5", 3), example("2.2", 1)}},
	}}).Follow(func() float64 { return 0.5 })
	for _, step := range []struct {
		distance float64
		weather  string
		a, b     float64
	}{{0, "dry", 6, 5}, {20, "rain", 4, 3}, {55, "dry", 4, 3}, {2, "dry", 6, 5}, {3, "hail", 2, 1}} {
		if pace, _ := f.Pace(step.distance, vehicle.Traits{"weather": step.weather}); pace.At(10) != step.a || pace.At(70) != step.b || !math.IsInf(pace.At(55), 1) {
			t.Errorf("%+v: %v", step, pace)
		}
	}
}
