package actuators_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"roadforce/actuators"
)

func TestGuard(t *testing.T) {
	silent := actuators.Command{}
	drives := func(u float64) actuators.Command { return actuators.Command{Throttle: u, Driving: true} }
	g := actuators.NewGuard(0.6)
	for _, step := range []struct {
		what     string
		armed    bool
		throttle float64
		want     actuators.Command
		state    actuators.State
	}{
		{"the switch was left on", true, 0.5, silent, actuators.Locked},
		{"nonsense while locked", true, math.NaN(), silent, actuators.Locked},
		{"switched off", false, 0.5, silent, actuators.Disarmed},
		{"switched on", true, 0.5, drives(0.5), actuators.Armed},
		{"too much drive", true, 1.01, drives(1), actuators.Armed},
		{"too much brake", true, -7, drives(-1), actuators.Armed},
		{"not a number", true, math.NaN(), drives(-0.6), actuators.Tripped},
		{"sane again", true, 0.5, drives(-0.6), actuators.Tripped},
		{"disarmed", false, 0.5, silent, actuators.Disarmed},
		{"armed again", true, 0.2, drives(0.2), actuators.Armed},
		{"infinite", true, math.Inf(1), drives(-0.6), actuators.Tripped},
	} {
		engaged := g.Arm(step.armed)
		got := g.Pass(step.throttle)
		if got != step.want || g.State() != step.state || (engaged && !got.Driving) {
			t.Fatalf("%s: %+v in state %s, want %+v in %s", step.what, got, g.State(), step.want, step.state)
		}
	}
}

func TestGuardDrivesOnlyAfterOffThenOn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, seenOff := actuators.NewGuard(0.5), false
		for _, armed := range rapid.SliceOf(rapid.Bool()).Draw(t, "switch") {
			seenOff = seenOff || !armed
			g.Arm(armed)
			got := g.Pass(rapid.Float64().Draw(t, "throttle"))
			if got.Driving != (armed && seenOff) || !(math.Abs(got.Throttle) <= 1) {
				t.Fatalf("%+v with armed %t and seenOff %t", got, armed, seenOff)
			}
		}
	})
}
