package control_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"roadforce/daemon/control"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// ask feeds the controller a live target, as a function of the seconds from now.
func (d *drive) ask(speed func(t float64) float64) *drive {
	start := d.Time
	d.target = func() float64 { return speed(d.Time - start) }
	d.tamper = func(r *sensors.Reading) { r.TargetSpeed = sensors.Measured(d.target()) }
	return d
}

func constant(v float64) func(float64) float64 { return func(float64) float64 { return v } }

func liveDrive(grade float64) *drive {
	return newDrive(straight(2000, 0, slope(grade)), sim.Worn(sim.Cart(), rand.New(rand.NewPCG(2, 0))), live).arm()
}

func TestFollowsStepsInTheLiveTarget(t *testing.T) {
	d, before := liveDrive(0.03), 0.0
	for _, v := range []float64{3, 6, 5.5, 1, 0.4} {
		step := d.ask(constant(v)).during(6)
		overshoot := slices.MaxFunc(step, bySpeed).Speed - v
		if v < before {
			overshoot = v - slices.MinFunc(step, bySpeed).Speed
		}
		below(t, "overshoot", overshoot, 0.05+0.05*math.Abs(v-before))
		below(t, "settled error", rms(d.during(5)), 0.025)
		before = v
	}
}

func TestDoesNotTrailARamp(t *testing.T) {
	d := liveDrive(0)
	d.ask(constant(2)).during(15)
	// The target is refreshed at 10 Hz, as a planner would.
	d.ask(func(t float64) float64 { return 2 + 0.4*math.Floor(10*t+1e-3)/10 }).during(2)
	below(t, "error", rms(d.during(6)), 0.04)
}

func TestStopsAndHoldsWithoutATarget(t *testing.T) {
	for _, grade := range []float64{0.12, -0.12} {
		d := liveDrive(grade)
		d.halts(t, control.NoTarget)
		below(t, "motion that nobody asked for", math.Abs(d.Along), 0)
		d.ask(constant(4)).during(10)
		d.ask(constant(0)).halts(t, control.ZeroTarget)
		d.ask(constant(-3)).halts(t, control.ZeroTarget)
		d.ask(constant(4)).during(10)
		d.tamper = nil
		from := d.Along
		d.halts(t, control.NoTarget)
		below(t, "distance after the target was lost", d.Along-from, 10)
		below(t, "rollback", d.record.Rollback(), 0.05)
	}
}

// Whatever the sensors say, the throttle is a number from -1 to 1, and never drives a held vehicle.
func TestAnyReadingsGiveAUsableThrottle(t *testing.T) {
	scene := sim.Campus(depot, 200, 1)
	profile := sim.Survey(scene.Route.Path, sim.Scouted(scene, 1))
	wild := rapid.OneOf(rapid.Float64Range(-30, 30), rapid.Float64(), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		var options []option
		if rapid.Bool().Draw(t, "live") {
			options = append(options, live)
		}
		d := newDrive(scene, sim.Exact(rapid.SampledFrom(fleet).Draw(t, "spec")), options...).with(profile).arm()
		for range 12 {
			field, value := rapid.IntRange(0, 10).Draw(t, "field"), wild.Draw(t, "value")
			d.tamper = func(r *sensors.Reading) {
				r.TargetSpeed, r.RPM.Known = sensors.Measured(4), true
				f := &r.Fix
				*[]*float64{&r.WheelSpeed.V, &r.Throttle.V, &r.RPM.V, &r.TargetSpeed.V, &r.Time, &f.Time, &f.Lat, &f.Lon, &f.Speed.V, &f.Course.V, &f.Accuracy.V}[field] = value
			}
			for range rapid.IntRange(1, 60).Draw(t, "ticks") {
				d.tick()
				if u := d.status.Throttle; !(math.Abs(u) <= 1) || (d.status.Phase == control.Holding && u > 0) {
					t.Fatalf("throttle %g while %s", u, d.status.Phase)
				}
				if sum := d.status.Speed + d.status.Along + d.status.Trust; math.IsNaN(sum) || d.status.Calibration.Validate() != nil {
					t.Fatalf("the estimate is ruined: %+v", d.status)
				}
			}
		}
	})
}
