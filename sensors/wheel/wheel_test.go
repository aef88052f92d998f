package wheel_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"roadforce/sensors"
	"roadforce/sensors/wheel"
)

const tick = 0.02

// ride follows a distance over time with an encoder of some step, and passes on each tick's news.
func ride(step, seconds float64, metres func(t float64) float64, each func(t float64, speed sensors.Value, age float64)) {
	const start, fine = 1.0, 1e-4
	var s wheel.Speedometer
	o := wheel.Odometry{Time: start, Since: start, Step: step}
	for i := 1; float64(i)*fine <= seconds; i++ {
		t := float64(i) * fine
		if count := math.Trunc(metres(t) / step); count*step != o.Metres {
			o.Metres, o.Time = count*step, start+t
		}
		if o.Seen = start + t; i%int(tick/fine) == 0 {
			speed, age := s.Step(o, start+t)
			each(t, speed, age)
		}
	}
}

func TestASpeedIsTrueAtItsAgeHoweverCoarseTheEncoder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		step, accel := rapid.Float64Range(0.002, 0.1).Draw(t, "step"), rapid.SampledFrom([]float64{-2, 0.5, 3}).Draw(t, "accel")
		news := 0
		ride(step, 3, func(s float64) float64 { return accel * s * s / 2 }, func(now float64, speed sensors.Value, age float64) {
			if want := accel * (now - age); speed.Known && now > 1.5 {
				if news++; math.Abs(speed.V-want) > 0.012*math.Abs(want) {
					t.Fatalf("%g m/s at %g s, want %g", speed.V, now, want)
				}
			}
		})
		if news < 10 {
			t.Fatalf("%d speeds", news)
		}
	})
}

func TestAStopReadsAsRestButACutWireDoesNot(t *testing.T) {
	for name, c := range map[string]struct {
		metres           func(float64) float64
		earliest, latest float64 // for the first zero after moving
	}{
		"a stop at 2 s": {func(t float64) float64 { t = min(t, 2); return 4*t - t*t }, 1.9, 2.3},
		"a cut at 2 s":  {func(t float64) float64 { return 4 * min(t, 2) }, 4.9, 5.1},
	} {
		first := 0.0
		ride(0.01, 6, c.metres, func(now float64, speed sensors.Value, _ float64) {
			if speed == sensors.Measured(0) && now > 0.5 && first == 0 {
				first = now
			}
		})
		if first < c.earliest || first > c.latest {
			t.Errorf("%s reads as rest from %g s", name, first)
		}
	}
}

func TestADeviceThatStopsOrRestartsGivesNoSpeed(t *testing.T) {
	var s wheel.Speedometer
	o := wheel.Odometry{Time: 1, Since: 1, Seen: 2, Step: 0.01}
	s.Step(o, 2)
	if speed, _ := s.Step(o, 2.1); speed != sensors.Measured(0) {
		t.Errorf("at rest: %+v", speed)
	}
	if speed, _ := s.Step(o, 2.3); speed.Known {
		t.Errorf("silent: %+v", speed)
	}
	s.Step(wheel.Odometry{Metres: 50, Time: 3, Since: 1, Seen: 3}, 3)
	if speed, _ := s.Step(wheel.Odometry{Time: 3.02, Since: 3.02, Seen: 3.02}, 3.02); speed.Known {
		t.Errorf("restarted: %+v", speed)
	}
}
