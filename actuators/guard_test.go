package actuators

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var (
	nan    = math.NaN()
	limits = Limits{Stop: 0.3, Hold: 0.5, Slowing: 1, Margin: 1}
)

// moment is one tick's inputs. The zero moment is armed, untouched, at rest and a second long.
type moment struct {
	off, silent             bool
	driver                  float64
	fault                   Cause
	throttle, speed, target float64
	stopping, hold          bool
	dt                      float64
}

func (g *Guard) tick(m moment) Command {
	c := Controls{Arm: On, Driver: m.driver}
	if m.off {
		c.Arm = Off
	} else if m.silent {
		c.Arm = Silent
	}
	if m.dt == 0 {
		m.dt = 1
	}
	g.Engage(m.dt, c, m.fault)
	return g.Pass(Request{Throttle: m.throttle, Stopping: m.stopping, Holding: m.hold, Speed: m.speed, Target: m.target})
}

type step struct {
	what  string
	in    moment
	state State
	cause Cause
	out   Command
}

func drives(u float64) Command { return Command{Throttle: u, Driving: true} }
func holds(u float64) Command  { return Command{Throttle: u, Driving: true, Hold: true} }

func above(x float64) float64 { return math.Nextafter(x, math.Inf(1)) }
func under(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }

var (
	disarm = step{"disarmed", moment{off: true, throttle: 1, driver: 1}, Disarmed, NoCause, Command{}}
	cruise = step{"cruising", moment{throttle: 0.2, speed: 4, target: 4}, Armed, NoCause, drives(0.2)}
)

func TestGuard(t *testing.T) {
	for name, steps := range map[string][]step{
		"a start is disarmed": {
			{"the switch was left on", moment{throttle: 0.5}, Locked, NoCause, Command{}},
			{"nonsense", moment{throttle: nan, driver: nan, speed: 99, fault: Stalled}, Locked, NoCause, Command{}},
			{"silence is not off", moment{silent: true}, Locked, NoCause, Command{}},
			{"so on still does not count", moment{}, Locked, NoCause, Command{}},
			disarm,
			{"faults while disarmed", moment{off: true, fault: FailedWrite}, Disarmed, NoCause, Command{}},
			cruise,
		},
		"a transmitter that comes back switched on": {
			disarm,
			{"out of range", moment{silent: true}, Locked, NoCause, Command{}},
			{"back", moment{throttle: 1}, Locked, NoCause, Command{}},
		},
		"bounds": {
			disarm,
			{"full drive", moment{throttle: 1}, Armed, NoCause, drives(1)},
			{"beyond", moment{throttle: above(1)}, Armed, NoCause, drives(1)},
			{"full brake", moment{throttle: -1, hold: true}, Armed, NoCause, holds(-1)},
			{"far beyond", moment{throttle: -math.MaxFloat64}, Armed, NoCause, drives(-1)},
			{"up", moment{throttle: 1, dt: 0.125}, Armed, NoCause, drives(0)},
			{"and up", moment{throttle: 1, dt: 0.125}, Armed, NoCause, drives(1)},
			{"down", moment{throttle: -1, dt: 0.05}, Armed, NoCause, drives(0)},
			disarm,
			{"from nothing", moment{throttle: 1, dt: 0.0625}, Armed, NoCause, drives(0.5)},
		},
		"no number":   {disarm, cruise, {"NaN", moment{throttle: nan, speed: 4}, Tripped, BadInput, drives(-0.3)}},
		"infinity":    {disarm, cruise, {"-Inf", moment{throttle: math.Inf(-1), speed: 4}, Tripped, BadInput, drives(-0.3)}},
		"a bad pedal": {disarm, cruise, {"past its end", moment{driver: under(-1), speed: 4}, Tripped, BadInput, drives(-0.3)}},
		"a lost switch": {
			disarm, cruise,
			{"silent", moment{silent: true, speed: 4}, Tripped, LostSignal, drives(-0.3)},
			{"back, with a later fault", moment{throttle: 1, speed: 2, fault: Stalled}, Tripped, LostSignal, drives(-0.3)},
			disarm, cruise,
		},
		"armed into a fault": {disarm, {"not one tick", moment{throttle: 1, fault: LostSignal}, Tripped, LostSignal, holds(-0.5)}},
		"overspeed": {
			disarm, cruise,
			{"at the limit", moment{speed: 6, target: 4}, Armed, NoCause, drives(0)},
			{"past it", moment{speed: above(6), target: 4, dt: 0.5}, Tripped, Overspeed, drives(-0.3)},
		},
		"above the target, but slowing": {
			disarm,
			{"armed at speed", moment{speed: 20, target: 4}, Armed, NoCause, drives(0)},
			{"slower", moment{speed: 8, target: 4}, Armed, NoCause, drives(0)},
			{"a little faster", moment{speed: 11, target: nan}, Armed, NoCause, drives(0)},
			{"running away", moment{speed: above(11), target: 4, dt: 0.5}, Tripped, Overspeed, drives(-0.3)},
		},
		"rolling away backward": {
			disarm,
			{"held", moment{target: nan}, Armed, NoCause, drives(0)},
			{"slipping", moment{speed: under(-1), target: nan, dt: 0.5}, Tripped, Overspeed, drives(-0.3)},
		},
		"a trip that slows": {
			disarm, cruise,
			{"tripped", moment{speed: 4, fault: NoTarget}, Tripped, NoTarget, drives(-0.3)},
			{"just enough", moment{speed: 3}, Tripped, NoTarget, drives(-0.3)},
			{"the driver brakes harder", moment{speed: 2, driver: -0.9}, Tripped, NoTarget, drives(-0.9)},
			{"the driver cannot drive", moment{speed: walking, driver: 1}, Tripped, NoTarget, drives(-0.3)},
			{"nearly at rest", moment{speed: under(walking), dt: 0.25}, Tripped, NoTarget, holds(-0.5)},
			{"at rest", moment{speed: standing, dt: 9}, Tripped, NoTarget, holds(-0.5)},
			{"creeping back", moment{speed: -above(standing)}, Tripped, NoTarget, holds(-0.9)},
			{"pushed", moment{speed: 3}, Tripped, NoTarget, holds(-1)},
			disarm, cruise,
			{"the next trip starts afresh", moment{speed: 4, fault: Stalled}, Tripped, Stalled, drives(-0.3)},
		},
		"a trip that does not slow": {
			disarm, cruise,
			{"tripped", moment{speed: 4, fault: Stalled}, Tripped, Stalled, drives(-0.3)},
			{"not enough", moment{speed: above(3)}, Tripped, Stalled, drives(-0.7)},
			{"nothing left but the parking brake", moment{speed: 3}, Tripped, Stalled, holds(-1)},
		},
		"a blind trip": {
			disarm, cruise,
			{"no speed", moment{speed: nan, throttle: nan}, Tripped, NoSpeed, drives(-0.7)},
			{"still none", moment{speed: nan}, Tripped, NoSpeed, holds(-1)},
		},
		"a failed write": {disarm, cruise, {"the brake may be what failed", moment{speed: 4, fault: FailedWrite}, Tripped, FailedWrite, holds(-0.3)}},
		"the driver takes over": {
			disarm, cruise,
			{"a foot at rest", moment{driver: Touch, throttle: 0.3, speed: 4}, Armed, NoCause, drives(0.3)},
			{"a touch", moment{driver: -above(Touch), throttle: 1, speed: walking}, Overridden, NoCause, drives(-above(Touch))},
			{"at once", moment{driver: 1, dt: 0.001}, Overridden, NoCause, drives(1)},
			{"let go, fast and blind", moment{throttle: nan, speed: 99, hold: true}, Overridden, NoCause, drives(0)},
			{"let go at a walk", moment{driver: Touch, speed: under(walking)}, Overridden, NoCause, holds(-0.5)},
			{"braking there", moment{driver: -0.8}, Overridden, NoCause, holds(-0.8)},
			{"rolling back", moment{speed: -2}, Overridden, NoCause, holds(-0.5)},
			{"pulling away", moment{driver: above(Touch)}, Overridden, NoCause, drives(above(Touch))},
			{"their signal is lost", moment{fault: LostSignal, speed: 4}, Tripped, LostSignal, drives(-0.3)},
			disarm, cruise,
		},
		"armed with a foot on the brake": {
			disarm,
			{"waiting", moment{driver: -0.5, throttle: 1}, Handover, NoCause, drives(-0.5)},
			{"nearly to the last", moment{driver: -0.5, dt: handover - 1.125}, Handover, NoCause, drives(-0.5)},
			{"let go", moment{throttle: 1, dt: 0.125}, Armed, NoCause, drives(0.5)},
		},
		"armed with a pedal that sticks": {
			disarm,
			{"no drive", moment{driver: 1, dt: handover}, Handover, NoCause, drives(0)},
			{"let go too late", moment{throttle: 1, speed: 1, dt: 0.001}, Overridden, NoCause, drives(0)},
		},
		"on hardware, a brake that fades": {
			disarm, cruise,
			{"stopping", moment{throttle: -1, stopping: true, speed: 1.5, target: 4}, Armed, NoCause, drives(-1)},
			{"as it fades", moment{throttle: -1, stopping: true, speed: under(1.5)}, Armed, NoCause, holds(-1)},
			{"tripped there", moment{speed: under(1.5), fault: Stalled}, Tripped, Stalled, holds(-0.3)},
		},
		"on hardware, a loose arming wire": {
			disarm, cruise,
			{"open", moment{off: true, dt: under(1)}, Disarmed, NoCause, Command{}},
			{"closed too soon", moment{throttle: 1}, Tripped, LostSignal, holds(-0.5)},
			{"open again", moment{off: true, dt: under(1)}, Tripped, LostSignal, holds(-0.5)},
			{"and closed", moment{throttle: 1}, Tripped, LostSignal, holds(-0.5)},
			{"switched off", moment{off: true}, Tripped, LostSignal, holds(-0.5)},
			disarm, cruise,
		},
	} {
		g := NewGuard(limits)
		if strings.HasPrefix(name, "on hardware") {
			g.limits.Parking, g.limits.Off = 1.5, 1
		}
		for _, s := range steps {
			got := g.tick(s.in)
			near := math.Abs(got.Throttle-s.out.Throttle) < 1e-12 && math.Abs(got.Throttle) <= 1
			if !near || got.Driving != s.out.Driving || got.Hold != s.out.Hold || g.State() != s.state || g.Cause() != s.cause {
				t.Errorf("%s, %s: %+v, %s %s; want %+v, %s %s", name, s.what, got, g.State(), g.Cause(), s.out, s.state, s.cause)
				break
			}
		}
	}
}

func TestAHillStartTakesUnderFourTenthsOfASecond(t *testing.T) {
	for _, rate := range []float64{5, 10, 50, 1000} {
		g := NewGuard(limits)
		g.tick(moment{off: true})
		out := g.tick(moment{throttle: -1})
		for range int(0.4 * rate) {
			out = g.tick(moment{throttle: 1, dt: 1 / rate})
		}
		if out.Throttle != 1 {
			t.Errorf("%g Hz: %g", rate, out.Throttle)
		}
	}
}

func TestOnlyArmingOrADriverEverGivesDrive(t *testing.T) {
	number := rapid.OneOf(rapid.Float64Range(-1, 1), rapid.Just(0.0), rapid.Float64(), rapid.SampledFrom([]float64{nan, math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		g, seenOff, left := NewGuard(limits), false, State("")
		for range 50 {
			arm := rapid.IntRange(0, 9).Draw(t, "switch")
			m := moment{
				off: arm == 0, silent: arm == 1, dt: 0.02,
				driver:   rapid.OneOf(rapid.Just(0.0), rapid.Just(0.0), number).Draw(t, "driver"),
				throttle: number.Draw(t, "throttle"), speed: number.Draw(t, "speed"), target: number.Draw(t, "target"),
			}
			if m.off {
				seenOff, left = true, ""
			}
			got, state := g.tick(m), g.State()
			switch {
			case !(math.Abs(got.Throttle) <= 1), got.Driving && (m.off || !seenOff):
				t.Fatalf("%+v from %+v", got, m)
			case state == Tripped && got.Throttle > -limits.Stop:
				t.Fatalf("tripped, and %+v", got)
			case left != "" && state == Armed, left == Tripped && state != Tripped:
				t.Fatalf("%s after %s, without being disarmed", state, left)
			case state == Tripped || state == Overridden:
				left = state
			}
		}
	})
}
