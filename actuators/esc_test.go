package actuators

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// A controller of this kind reverses if a brake signal comes that no forward signal has come before,
// since its last brake. It looks at its input only now and then.
func TestNoSequenceOfThrottlesSelectsReverse(t *testing.T) {
	throttles := rapid.OneOf(rapid.Float64Range(-1, 1), rapid.Float64Range(-0.06, 0.06), rapid.Just(0.0))
	rapid.Check(t, func(t *rapid.T) {
		const dt, frame = 0.01, 2
		esc := ESC{Kind: ForwardBrakeReverse}
		var forward int
		var brakes, braking bool
		for tick := 0; tick < 400; {
			c := Command{Throttle: throttles.Draw(t, "throttle"), Driving: rapid.IntRange(0, 9).Draw(t, "driving") > 0}
			if !c.Driving {
				c = Command{}
			}
			for held := range rapid.IntRange(1, 20).Draw(t, "ticks") {
				sent := esc.Shape(c, nan, dt)
				if c.Throttle < 0 && held > 11 && sent > c.Throttle {
					t.Fatalf("a brake of %g has given %g for %d ticks", c.Throttle, sent, held)
				}
				if sent > max(c.Throttle, lightest) || (!c.Driving && sent != 0) {
					t.Fatalf("sent %g for %+v", sent, c)
				}
				if tick++; tick%frame > 0 {
					continue
				}
				if forward++; sent < lightest {
					forward = 0
				}
				brakes = forward >= 3 || (brakes && !(braking && sent > -lightest))
				if braking = sent < 0; braking && !brakes {
					t.Fatalf("reverse at tick %d", tick)
				}
			}
		}
	})
}

func TestWhatEachKindMakesOfABrake(t *testing.T) {
	for _, c := range []struct {
		kind        Kind
		speed, want float64
	}{
		{ForwardOnly, 5, 0}, {ForwardBrake, 0, -0.8},
		{ForwardReverse, 5, -0.8}, {ForwardReverse, 1, -0.5}, {ForwardReverse, 0, 0}, {ForwardReverse, -1, 0}, {ForwardReverse, nan, 0},
	} {
		esc := ESC{Kind: c.kind, Fade: 2}
		if got := esc.Shape(drives(-0.8), c.speed, 0.02); got != c.want || esc.Shape(drives(0.3), c.speed, 0.02) != 0.3 {
			t.Errorf("%s at %g m/s: %g, want %g", c.kind, c.speed, got, c.want)
		}
	}
}

func TestTravel(t *testing.T) {
	backward := Travel{Neutral: 1500, Full: 1100, FullBrake: 2000, DeadBand: 0.1}
	for throttle, want := range map[float64]float64{0: 1500, 1e-9: 1460, 0.5: 1280, 1: 1100, 7: 1100, -1e-9: 1550, -1: 2000} {
		if got := backward.Level(throttle); math.Abs(got-want) > 1e-3 {
			t.Errorf("%g gives %g, want %g", throttle, got, want)
		}
	}
	if backward.Level(nan) != 1500 || backward.Throttle(1470) != 0 || backward.Throttle(1540) != 0 {
		t.Error("NaN and the dead band must be neutral")
	}
	rapid.Check(t, func(t *rapid.T) {
		throttle := rapid.Float64Range(-1, 1).Draw(t, "throttle")
		if got := backward.Throttle(backward.Level(throttle)); math.Abs(got-throttle) > 1e-9 {
			t.Fatalf("%g comes back as %g", throttle, got)
		}
	})
}
