package identify_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/identify"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

var (
	specs = []vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot(), sim.Shuttle()}
	seeds = flag.Uint64("seeds", 0, "how many seeds TestSweep measures")
	first = flag.Uint64("first", 2000, "its first seed")
)

// drill is 300 m of hills and back, in a worn vehicle with a dead band of up to 0.15.
func drill(spec vehicle.Spec, seed uint64) sim.Drill {
	rng := rand.New(rand.NewPCG(seed, 9))
	m := sim.Worn(spec, rng)
	m.Slowness = 0.5 + 1.5*rng.Float64()
	return sim.Drill{
		Scene: sim.Campus(geo.LatLon{Lat: 48, Lon: 9}, 300, seed).AndBack(5), Machine: m,
		Conditions: sim.Usual(), Seed: seed, DeadBand: max(0, 0.2*rng.Float64()-0.05),
	}
}

func calibrate(d sim.Drill) (*identify.Result, error) {
	spec := d.Machine.Spec
	spec.Delay, spec.Lag = 0.1, 0.2
	return identify.Actuator(spec, [][]road.Observation{sim.Logged(d.Readings())})
}

// misses are those of the drive gain, the brake gain, the dead band, the delay and the lag, and
// the largest in units of its own standard deviation.
func misses(d sim.Drill, r *identify.Result) (m [6]float64) {
	truth, slow := d.Machine.Truth, d.Machine.Slowness
	substep := 1 / d.Conditions.Rate / 5 // the simulator's dead time is a whole number of these
	delay := math.Round(d.Machine.Spec.Delay*slow/substep) * substep
	for i, c := range []struct {
		got        identify.Estimate
		want, unit float64
	}{
		{r.DriveGain, truth.DriveGain, truth.DriveGain}, {r.BrakeGain, truth.BrakeGain, truth.BrakeGain},
		{r.DriveDeadBand, d.DeadBand, 1}, {r.Delay, delay, 1}, {r.Lag, d.Machine.Spec.Lag * slow, 1},
	} {
		if miss := math.Abs(c.got.Value - c.want); i != 1 || r.Braked {
			m[i], m[5] = miss/c.unit, max(m[5], miss/c.got.Sigma)
		}
	}
	return m
}

func within(m [6]float64) bool {
	return m[0] <= 0.05 && m[1] <= 0.05 && m[2] <= 0.03 && m[3] <= 0.03 && m[4] <= 0.03
}

func TestAnActuatorIsRecoveredOnHills(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drill(rapid.SampledFrom(specs).Draw(t, "spec"), rapid.Uint64().Draw(t, "seed"))
		r, err := calibrate(d)
		if err != nil {
			t.Fatal(err)
		}
		if m := misses(d, r); !within(m) {
			t.Fatalf("missed by %.3f: %+v", m, r)
		}
	})
}

func TestDrivesThatCannotTellAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*sim.Drill)
		want   error
	}{
		"one way": {func(d *sim.Drill) { d.Scene = sim.Campus(geo.LatLon{Lat: 48, Lon: 9}, 300, 1) }, identify.ErrOneWay},
		"steady":  {func(d *sim.Drill) { d.Steady = true }, identify.ErrSteady},
		"5 Hz":    {func(d *sim.Drill) { d.Conditions.Rate = 5 }, identify.ErrCoarse},
	} {
		d := drill(sim.Cart(), 1)
		c.change(&d)
		if _, err := calibrate(d); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// TestSweep measures the figures in docs/bringing-up.md.
func TestSweep(t *testing.T) {
	if *seeds == 0 {
		t.Skip("give -seeds")
	}
	for name, change := range map[string]func(*sim.Drill){
		"usual":  func(*sim.Drill) {},
		"steady": func(d *sim.Drill) { d.Steady = true },
		"rough": func(d *sim.Drill) {
			d.Conditions = sim.Conditions{Rate: 25, WheelNoise: 0.04, FixEvery: 25, FixLate: 5, FixError: 1.5, Gust: 0.08}
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, spec := range specs {
				var worst [6]float64
				refused, unbraked := 0, 0
				for seed := *first; seed < *first+*seeds; seed++ {
					d := drill(spec, seed)
					change(&d)
					r, err := calibrate(d)
					if err != nil {
						refused++
						continue
					}
					if !r.Braked {
						unbraked++
					}
					for i, miss := range misses(d, r) {
						worst[i] = max(worst[i], miss)
					}
				}
				t.Logf("%-7s refused %d, no brake %d; worst drive, brake, dead band, delay, lag, sigmas: %.4f", spec.ID, refused, unbraked, worst)
				if !within(worst) {
					t.Fail()
				}
			}
		})
	}
}
