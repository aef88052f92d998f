package logs_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"roadforce/sensors"
	"roadforce/sensors/logs"
)

func TestReadings(t *testing.T) {
	l := open(t, `time_s,lat,lon,accuracy_m,speed_mps,throttle,brake,rpm
0,0,0,0,1,0.5,0,
1,48,9,3,,0.5,0.01,
1,48,9,3,2,0.9,0,800
2,48,9,3,3,0.1,0.4,
`, "")
	m := sensors.Measured
	want := []sensors.Reading{
		{Time: 0, WheelSpeed: m(1), Throttle: m(0.5)},
		{Time: 1, WheelSpeed: m(2), Throttle: m(0.5), RPM: m(800), HasFix: true, Fix: sensors.Fix{Time: 1, Lat: 48, Lon: 9, Accuracy: m(3)}},
		{Time: 2, WheelSpeed: m(3), Throttle: m(-0.4)},
	}
	if diff := cmp.Diff(want, readings(t, l)); diff != "" {
		t.Error(diff)
	}
}

func TestBrakeHidden(t *testing.T) {
	for text, want := range map[string]bool{
		"t,throttle\n0,0.5\n1,0\n":    true,
		"t,power_w\n0,100\n":          true,
		"t,throttle,brake\n0,0.5,\n":  true,
		"t,throttle\n0,0.5\n1,-0.1\n": false,
		"t,throttle,brake\n0,0.5,0\n": false,
	} {
		if got := readings(t, open(t, text, ""))[0].BrakeHidden; got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

// speeds returns the readings' speeds, with -1 for unknown, for a log of one value a second.
func speeds(t *testing.T, values string) (got []float64) {
	t.Helper()
	text := "time_s,speed_mps\n"
	for i, v := range strings.Fields(values) {
		text += fmt.Sprintf("%d,%s\n", i, v)
	}
	for _, r := range readings(t, open(t, text, "")) {
		got = append(got, r.WheelSpeed.Or(-1))
	}
	return got
}

func TestBridging(t *testing.T) {
	for values, want := range map[string][]float64{
		// Short blanks are bridged; long ones, and those at the ends, are not.
		"- 1 2 - - 5 6 - - - - 11 12 -":           {-1, 1, 2, 3, 4, 5, 6, -1, -1, -1, -1, 11, 12, -1},
		"0 - - - - 5 - - - - 10 - - - - 5":        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 9, 8, 7, 6, 5},
		"0 0 0 3 3 3 6 6 6 6 6 6 9 9 9 6 6 6 3 3": {0, 1, 2, 3, 4, 5, 6, 6, 6, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 3},
		// A coarse sensor repeats itself, but not in time.
		"1 2 3 3 3 3 4 4 5 6 6 6 6 6 6 6 5 5 5 4": {1, 2, 3, 3, 3, 3, 4, 4, 5, 6, 6, 6, 6, 6, 6, 6, 5, 5, 5, 4},
	} {
		if diff := cmp.Diff(want, speeds(t, values), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s:\n%s", values, diff)
		}
	}
}

func TestHeldSignalsAreInterpolated(t *testing.T) {
	for rate, hold := range map[float64]int{1: 4, 50: 50} {
		d := cruise()
		d.rate, d.hold = rate, hold
		all := readings(t, open(t, d.text(), ""))
		for i, r := range all[:len(all)-hold] {
			if math.Abs(r.WheelSpeed.V-d.speed(r.Time)) > 0.13 || math.Abs(r.Throttle.V-d.throttle(r.Time)) > 0.01 || r.HasFix != (i%hold == 0) {
				t.Fatalf("at %g Hz: %+v", rate, r)
			}
		}
	}
}

func TestStepsAndSteadyStretchesAreNotHeld(t *testing.T) {
	for _, rate := range []float64{1, 50} {
		d := cruise()
		d.rate, d.speed = rate, through(0, 5, 20, 5, 30, 10, 50, 10, 55, 4, 70, 4, 80, 9)
		d.throttle = func(t float64) float64 { return 0.3 + 0.25*float64(int(t/4)%3) }
		for _, r := range readings(t, open(t, d.text(), "")) {
			if math.Abs(r.WheelSpeed.V-d.speed(r.Time)) > 1e-4 || math.Abs(r.Throttle.V-d.throttle(r.Time)) > 1e-4 {
				t.Fatalf("at %g Hz: %+v", rate, r)
			}
		}
	}
}

func TestSpeedIsDerivedFromFixes(t *testing.T) {
	for rate, hold := range map[float64]int{1: 1, 2: 8, 50: 5} {
		d := cruise()
		d.header, d.rate, d.hold = "t,lat,lon,unused,throttle", rate, hold
		l := open(t, d.text(), "")
		if l.Has(logs.Speed) || !strings.Contains(notes(l), "derived from the positions") {
			t.Error(notes(l))
		}
		for _, r := range readings(t, l)[int(3*rate):int(110*rate)] {
			if math.Abs(r.WheelSpeed.V-d.speed(r.Time)) > 0.2 {
				t.Fatalf("at %g Hz: %+v, want %g", rate, r, d.speed(r.Time))
			}
		}
	}
}

func TestIdleIsFoundOnlyOnEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		speed, throttle func(float64) float64
		idle            float64
	}{
		"stands, then pulls away": {through(0, 0, 10, 0, 20, 10), through(0, 0.16, 10, 0.16, 10, 0.58), 0.16},
		"zeros before the first reply": {
			through(0, 0, 40, 0, 50, 10), through(0, 0, 30, 0, 30, 0.16, 40, 0.16, 40, 0.58), 0.16,
		},
		"stops":         {through(0, 10, 90, 10, 100, 0), through(0, 0.58, 90, 0.58, 90, 0.16), 0.16},
		"coasts":        {through(0, 15, 50, 15, 65, 7, 80, 15), through(0, 0.58, 50, 0.58, 50, 0.16, 65, 0.16, 65, 0.58), 0.16},
		"rests at zero": {through(0, 10, 90, 10, 100, 0), through(0, 0.58, 40, 0.2, 90, 0.2, 90, 0), 0},
		"constant":      {through(0, 0, 5, 0, 20, 10, 60, 10, 70, 0), through(0, 0.2), 0},
		"launch":        {through(0, 0, 4, 0, 20, 5, 40, 5, 50, 10, 80, 10, 90, 5), through(0, 0.2, 40, 0.2, 40, 0.5, 80, 0.5, 80, 0.2), 0},
		"light throttle": {
			through(0, 12, 40, 12, 50, 6), through(0, 0.5, 40, 0.5, 40, 0.2), 0,
		},
		"always under power": {
			func(t float64) float64 { return 10 + 5*math.Sin(t/7) }, func(t float64) float64 { return 0.25 + 0.15*math.Cos(t/7) }, 0,
		},
		"signed": {through(0, 10, 90, 10, 100, 0), through(0, 0.58, 90, 0.58, 90, -0.2, 92, -0.2, 92, 0.16), 0},
	} {
		for _, rate := range []float64{1, 20} {
			d := cruise()
			d.rate, d.speed, d.throttle = rate, c.speed, c.throttle
			l := open(t, d.text(), "")
			for _, r := range readings(t, l) {
				want := d.throttle(r.Time)
				if want > 0 {
					want = (want - c.idle) / (1 - c.idle)
				}
				if math.Abs(r.Throttle.V-want) > 1e-4 || want == 0 && r.Throttle.V != 0 {
					t.Errorf("%s, at %g Hz: %g at %g s, want %g\n%s", name, rate, r.Throttle.V, r.Time, want, notes(l))
					break
				}
			}
		}
	}
}

func TestIdleMayBeGiven(t *testing.T) {
	l, err := logs.Open(save(t, "t,throttle\n0,19\n1,21\n2,60\n3,100\n"), logs.Options{Idle: sensors.Measured(0.2)})
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range readings(t, l) {
		if want := []float64{0, 0, 0.5, 1}[i]; math.Abs(r.Throttle.V-want) > 1e-12 {
			t.Errorf("row %d: got %g, want %g", i, r.Throttle.V, want)
		}
	}
}

func TestReadingsKeepTheirContract(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text, times := "time_s,speed_mps,throttle\n0,5,0.5\n", map[float64]bool{0: true}
		now, values := 0.0, "5,0.5"
		for i := range rapid.IntRange(0, 60).Draw(rt, "rows") {
			now += rapid.SampledFrom([]float64{1, 1, 1, 0, 0.25, 30}).Draw(rt, "step")
			if i%3 == 0 {
				values = rapid.StringMatching(`[2-9]?,(0\.[1-9])?`).Draw(rt, "values")
			}
			text, times[now] = text+fmt.Sprintf("%g,%s\n", now, values), true
		}
		all := readings(t, open(t, text, ""))
		if len(all) != len(times) {
			rt.Fatalf("%d readings of %d times", len(all), len(times))
		}
		for i, r := range all {
			speed, throttle := r.WheelSpeed.Or(5), r.Throttle.Or(0)
			if i > 0 && r.Time <= all[i-1].Time || !(2 <= speed && speed <= 9) || !(0 <= throttle && throttle <= 0.9+1e-12) {
				rt.Fatalf("reading %d is %+v", i, r)
			}
		}
	})
}

func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	allocated := func(seconds float64) uint64 {
		d := cruise()
		d.rate, d.seconds = 2, seconds
		path := save(t, d.text())
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		l, err := openFile(path, "")
		if err != nil {
			t.Fatal(err)
		}
		last := 0.0
		for r, err := range l.Readings() {
			if err != nil {
				t.Fatal(err)
			}
			last = r.Time
		}
		if runtime.ReadMemStats(&after); last != seconds-0.5 {
			t.Fatalf("the last reading is at %g s", last)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	if short, long := allocated(6000), allocated(30_000); long > short*5/4 {
		t.Errorf("%d bytes for a short log, and %d for a long one", short, long)
	}
}
