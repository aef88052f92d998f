package vehicle_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

func with(e vehicle.Engine) vehicle.Spec {
	return vehicle.Spec{ID: "v", Mass: 100, MaxBrake: 500, Engine: e}
}

func TestEngines(t *testing.T) {
	curve := vehicle.Curve{MaxForce: 400, Power: 2000}
	motor := vehicle.Motor{StallForce: 600, FreeSpeed: 10, MaxForce: 400}
	regenerative := motor
	regenerative.Regenerative = true
	geared := with(vehicle.Engine{Geared: &vehicle.Geared{Curve: curve, Torque: 5}})
	meter := with(vehicle.Engine{Meter: &vehicle.Meter{}})
	for name, c := range map[string]struct {
		spec  vehicle.Spec
		pedal float64
		at    vehicle.Operating
		want  float64
	}{
		"curve at rest":          {with(vehicle.Engine{Curve: &curve}), 0.5, vehicle.At(0), 2},
		"curve, short of power":  {with(vehicle.Engine{Curve: &curve}), 0.5, vehicle.At(10), 1},
		"motor at its limit":     {with(vehicle.Engine{Motor: &motor}), 1, vehicle.At(0), 4},
		"motor against its EMF":  {with(vehicle.Engine{Motor: &motor}), 0.7, vehicle.At(5), 1.2},
		"motor freewheeling":     {with(vehicle.Engine{Motor: &motor}), 0.2, vehicle.At(5), 0},
		"motor regenerating":     {with(vehicle.Engine{Motor: &regenerative}), 0.2, vehicle.At(5), -1.8},
		"high gear":              {geared, 1, vehicle.Operating{Speed: 2 * math.Pi, RPM: 1200}, 1},
		"low gear":               {geared, 1, vehicle.Operating{Speed: 1, RPM: 3000}, 4},
		"gear unknown":           {geared, 1, vehicle.At(10), 2},
		"measured power":         {meter, math.NaN(), vehicle.Operating{Speed: 8, Power: 200}, 0.25},
		"table, between entries": {sim.Shuttle(), 0.45, vehicle.At(2), (0.8+0.55+2.1+1.7)/4 - vehicle.FlatRoad},
		"table, beyond them":     {sim.Shuttle(), 1, vehicle.At(30), 1.3 - vehicle.FlatRoad},
	} {
		if got := c.spec.Drive(c.pedal, c.at); !(math.Abs(got-c.want) < 1e-9) {
			t.Errorf("%s: %g m/s², want %g", name, got, c.want)
		}
	}
	shuttle := sim.Shuttle()
	for name, got := range map[string]float64{"no power": meter.Drive(1, vehicle.At(5)), "no pedal": shuttle.Drive(math.NaN(), vehicle.At(5))} {
		if !math.IsNaN(got) {
			t.Errorf("%s: %g m/s², want unknown", name, got)
		}
	}
}

// A measured table holds the flat road's losses and the air's, and neither may count twice.
func TestATableOnAFlatRoadGivesItsOwnEntries(t *testing.T) {
	spec := sim.Shuttle()
	spec.DragArea = 3
	for throttle, want := range map[float64]float64{0: -0.32, 0.6: 1.2, -0.4: -2.1} {
		got := vehicle.Nominal().Accel(spec.Effort(throttle, vehicle.At(8))) - spec.Drag(8) + vehicle.FlatRoad
		if math.Abs(got-want) > 1e-9 {
			t.Errorf("throttle %g gives %g m/s², want %g", throttle, got, want)
		}
	}
}

var anySpec = rapid.SampledFrom([]vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot(), sim.Shuttle()})

func TestThrottleInvertsEveryEngine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, at := anySpec.Draw(t, "spec"), vehicle.At(rapid.Float64Range(0, 15).Draw(t, "speed"))
		gain := rapid.Float64Range(0.5, 2)
		c := vehicle.Calibration{DriveGain: gain.Draw(t, "drive"), BrakeGain: gain.Draw(t, "brake")}
		want := rapid.Float64Range(-15, 15).Draw(t, "accel")
		reachable := max(c.Accel(spec.Effort(-1, at)), min(c.Accel(spec.Effort(1, at)), want))
		if got := c.Accel(spec.Effort(spec.Throttle(want, at, c), at)); math.Abs(got-reachable) > 1e-4 {
			t.Fatalf("asked for %g and got %g, want %g", want, got, reachable)
		}
	})
}

func TestSpecsSurviveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := anySpec.Draw(t, "spec")
		text, _ := json.Marshal(spec)
		var back vehicle.Spec
		if err := json.Unmarshal(text, &back); err != nil || back.Validate() != nil || !cmp.Equal(spec, back) {
			t.Fatalf("%s: %v, %v", text, err, back.Validate())
		}
	})
}

func TestImpossibleSpecsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*vehicle.Spec){
		"id":                func(s *vehicle.Spec) { s.ID = "a/#" },
		"mass_kg":           func(s *vehicle.Spec) { s.Mass = math.NaN() },
		"actuator_delay_s":  func(s *vehicle.Spec) { s.Delay = -1 },
		"exactly one model": func(s *vehicle.Spec) { s.Engine.Meter = &vehicle.Meter{} },
		"less effect":       func(s *vehicle.Spec) { s.Engine.Table.Accel.Accel[2][1] = 0 },
		"3 accelerations":   func(s *vehicle.Spec) { s.Engine.Table.Brake.Accel[1] = []float64{1, 2, 3} },
	} {
		spec := sim.Shuttle()
		spoil(&spec)
		if err := spec.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a complaint about %s", err, want)
		}
	}
}

func TestAStepArrivesAfterTheDelayAndLag(t *testing.T) {
	const delay, lag, dt = 0.13, 0.4, 0.01
	commands := vehicle.NewCommands(64, 0)
	commands.Add(1, vehicle.Effort{})
	commands.Add(1.02, vehicle.Effort{Drive: 2})
	var delivered vehicle.Effort
	var impulse float64
	for i := range 153 {
		impulse += dt * delivered.Follow(commands.Mean(float64(i)*dt-delay, dt), dt, lag).Drive
	}
	// One lag after the step has arrived.
	if want := 2 * (1 - 1/math.E); math.Abs(delivered.Drive-want) > 1e-9 || math.Abs(impulse-2*lag/math.E) > 1e-9 {
		t.Errorf("delivers %g with impulse %g, want %g and %g", delivered.Drive, impulse, want, 2*lag/math.E)
	}
}
