package trail_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/trail"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

var yard = geo.LatLon{Lat: 59.3, Lon: 18.1}

// tour is a person's drive from rest, with a wait of 20 s at each of some distances.
func tour(scene *sim.Scene, seed uint64, stops ...float64) (readings []sensors.Reading, stood []float64) {
	trip := sim.NewTrip(sim.Exact(sim.Cart()), scene.Course, sim.Usual(), sim.Epoch, seed)
	step := func(throttle float64) {
		readings = append(readings, trip.Sense())
		trip.Step(throttle)
	}
	for _, stop := range append([]float64{0}, stops...) {
		var person sim.Person
		for trip.Along < stop {
			step(person.Throttle(trip, min(4, 1+math.Sqrt(stop-trip.Along))))
		}
		for range 1000 {
			step(sim.Parked)
		}
		stood = append(stood, trip.Along)
	}
	return readings, stood
}

func routeOf(readings []sensors.Reading) (*geo.Route, error) {
	line, err := trail.New(sim.Logged(readings))
	if err != nil {
		return nil, err
	}
	waypoints, err := line.Route(0.25)
	if err != nil {
		return nil, err
	}
	var points []geo.LatLon
	var speeds []float64
	for _, w := range waypoints {
		points, speeds = append(points, w.At.LatLon()), append(speeds, w.Speed)
	}
	return geo.NewRoute(points, speeds)
}

// halts has the controller drive a route, with a go at each line, and returns where it was held.
func halts(t *rapid.T, scene *sim.Scene, route *geo.Route, seed uint64, count int) (at []float64) {
	m := sim.Exact(sim.Cart())
	trip := sim.NewTrip(m, scene.Course, sim.Usual(), sim.Epoch, seed)
	trip.Along = 2
	c := control.New(control.Settings{Spec: m.Spec, Limits: control.Unlimited(), Cell: 1, Rate: 50, Route: route})
	for tick, held := 0, 0; len(at) < count; tick++ {
		r := trip.Sense()
		r.Go = held > 100
		s := c.Step(&r, tick > 50)
		if tick > 20000 || s.Reason == control.OffRoute {
			t.Fatalf("%s %s at %.1f m", s.Phase, s.Reason, trip.Along)
		}
		if held++; s.Phase != control.Holding {
			held = 0
		}
		if held == 100 {
			at = append(at, trip.Along)
		}
		if s.Phase == control.Idle {
			s.Throttle = sim.Parked
		}
		trip.Step(s.Throttle)
	}
	return at
}

// near is four standard deviations of the gap between two drives' fixes, and a stop's own error.
const near = 1.8 // m

func TestTheControllerStopsWhereThePersonDid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		scene := sim.Campus(yard, 200, seed)
		readings, stood := tour(scene, seed, rapid.Float64Range(10, 150).Draw(t, "stop"), 180)
		route, err := routeOf(readings)
		if err != nil {
			t.Fatal(err)
		}
		if length := route.Path.Length(); route.Path.Closed() || math.Abs(length-stood[2]) > 3 || len(route.Speed) > 90 {
			t.Fatalf("%d points over %.1f m, for a drive of %.1f m", len(route.Speed), length, stood[2])
		}
		for i, at := range halts(t, scene, route, seed+1, 2) {
			if math.Abs(at-stood[i+1]) > near {
				t.Fatalf("held at %.1f m, want %.1f", at, stood[i+1])
			}
		}
	})
}

func TestADriveThatComesRoundIsALapWithOneLine(t *testing.T) {
	bend, straight := sim.Piece{Length: 30, Turn: 180}, sim.Piece{Length: 40}
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		scene := sim.NewScene(sim.Trace(yard, 0, straight, bend, straight, bend), sim.Hills(rand.New(rand.NewPCG(seed, 0)), 140, 35), sim.Cruise(4))
		scene.Course.Path, _, _ = geo.NewPath(pointsOf(scene), true)
		readings, stood := tour(scene, seed, 140+rapid.Float64Range(-7, 7).Draw(t, "overshoot"))
		if math.Abs(stood[1]-140) > 10-near {
			t.Skip("the person ran on too far for a lap")
		}
		route, err := routeOf(readings)
		if err != nil {
			t.Fatal(err)
		}
		if !route.Path.Closed() || math.Abs(route.Path.Length()-140) > 3 {
			t.Fatalf("%.1f m, closed %t", route.Path.Length(), route.Path.Closed())
		}
		for lap, at := range halts(t, scene, route, seed+1, 2) {
			if math.Abs(at-140*float64(lap+1)) > near {
				t.Fatalf("held at %.1f m", at)
			}
		}
	})
}

func pointsOf(scene *sim.Scene) (points []geo.Point) {
	for _, p := range scene.Points {
		points = append(points, p.Point())
	}
	return points
}

func TestAFaultyWheelSensorNeverMakesAWrongRoute(t *testing.T) {
	scene := sim.Campus(yard, 200, 3)
	sound, stood := tour(scene, 3, 90, 180)
	during := func(r *sensors.Reading, from, to float64) bool {
		return r.Time >= sim.Epoch+from && r.Time < sim.Epoch+to
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		spoil   func(*sensors.Reading)
		refusal string
	}{
		"dead":  {func(r *sensors.Reading) { r.WheelSpeed.Known = !during(r, 30, 999) }, ""},
		"noisy": {func(r *sensors.Reading) { r.WheelSpeed.V += 0.12 * rng.NormFloat64() }, ""},
		"spinning": {func(r *sensors.Reading) {
			if during(r, 30, 31) {
				r.WheelSpeed.V += 2.5
			}
		}, ""},
		"reads 0": {func(r *sensors.Reading) {
			if r.Fix.Speed.Known = false; during(r, 30, 33) {
				r.WheelSpeed.V = 0
			}
		}, "while the fixes move"},
		"no speed at all":   {func(r *sensors.Reading) { r.WheelSpeed.Known, r.Fix.Speed.Known = !during(r, 30, 36), false }, "speed"},
		"no fix at first":   {func(r *sensors.Reading) { r.HasFix = r.HasFix && !during(r, 0, 30) }, "no usable fix"},
		"no fix at the end": {func(r *sensors.Reading) { r.HasFix = r.HasFix && !during(r, 80, 999) }, "no usable fix"},
	} {
		readings := slices.Clone(sound)
		for i := range readings {
			c.spoil(&readings[i])
		}
		route, err := routeOf(readings)
		if _, flawed := errors.AsType[*trail.Flaw](err); c.refusal != "" || err != nil {
			if c.refusal == "" || !flawed || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: %v, want %q", name, err, c.refusal)
			}
			continue
		}
		line := 1 + slices.Index(route.Speed[1:], 0)
		if top := slices.Max(route.Speed); top > 4.8 || math.Abs(route.Along[line]-stood[1]) > 2 || math.Abs(route.Path.Length()-stood[2]) > 3 {
			t.Errorf("%s: %.1f m at up to %.1f m/s, with a line at %.1f m", name, route.Path.Length(), top, route.Along[line])
		}
	}
}

func TestATightLapKeepsItsSpeed(t *testing.T) {
	scene := sim.NewScene(sim.Trace(yard, 0, sim.Piece{Length: 60, Turn: 360}), nil, func(float64, float64) float64 { return 2 })
	unstated := func(r *sensors.Reading, _ float64) { r.Fix.Accuracy = sensors.Measured(2) }
	line, err := trail.New(sim.Logged(sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart()), Metres: 180, Tamper: unstated}.Readings()))
	if err != nil || math.Abs(line.WheelScale()-1) > 0.03 {
		t.Errorf("perfect wheels read %.3f (%v)", line.WheelScale(), err)
	}
}

func TestReversingIsRefusedWithItsTime(t *testing.T) {
	out, _ := tour(sim.Campus(yard, 100, 1), 1, 50)
	turn := out[len(out)-1].Time
	for _, sign := range []float64{-1, 1} { // a speed need not have one
		readings := slices.Clip(out)
		for i := len(out) - 2; i >= 0; i-- {
			r := out[i]
			r.Time, r.WheelSpeed.V, r.Fix.Course = 2*turn-r.Time, sign*r.WheelSpeed.V, sensors.Value{}
			r.Fix.Time = r.Time
			readings = append(readings, r)
		}
		_, err := routeOf(readings)
		if flaw, ok := errors.AsType[*trail.Flaw](err); !ok || math.Abs(flaw.Time-turn) > 21 { // it stands for 20 s on either side
			t.Errorf("sign %g: %#v", sign, err)
		}
	}
}
