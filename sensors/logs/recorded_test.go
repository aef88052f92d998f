package logs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/sensors/logs"
)

// recorded returns a folder of real logs, which are kept beside the repository.
func recorded(t *testing.T, name string) string {
	t.Helper()
	const root = "../.."
	dir := filepath.Join(root, "../shared/data/logs", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the recorded logs are not here: %v", err)
	}
	return dir
}

func TestBicycle(t *testing.T) {
	l, err := openFile(filepath.Join(recorded(t, "bike-power-repeats"), "activity_790564090.csv"), "")
	if err != nil {
		t.Fatal(err)
	}
	all := readings(t, l)
	if r := all[1]; len(all) != 3962 || r.Time != 1 || r.WheelSpeed.V != 4.115 || r.Power.V != 164 || r.Fix.Lon != -3.7880917 || !r.BrakeHidden {
		t.Errorf("%d readings, the second %+v", len(all), r)
	}
	if l.Dated() || l.Has(logs.Throttle) || strings.Contains(notes(l), "interpolated") {
		t.Errorf("dated %t\n%s", l.Dated(), notes(l))
	}
}

func TestTenCars(t *testing.T) {
	dir := recorded(t, "natal-10-cars")
	for name, car := range map[string]struct {
		idle       float64
		refresh    int
		wrongClock bool
	}{
		"eclipse": {0.16, 4, true}, "etios": {0.19, 4, false}, "fastback": {0.16, 4, true}, "fit": {0.16, 4, false},
		"hb20": {0.14, 4, false}, "polo_silver": {0.17, 4, false}, "polo_white": {0.13, 4, true},
		"prisma": {0.06, 8, false}, "renegade": {0.16, 4, false}, "tcross": {0.15, 4, false},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(dir, name+".csv")
			must := func(flags string) *logs.Log {
				l, err := openFile(path, "--column time=row_s "+flags)
				if err != nil {
					t.Fatal(err)
				}
				return l
			}
			l := must("")
			for _, want := range []string{
				"speed is read as km/h", "speed is refreshed only",
				fmt.Sprintf("idles at %g,", car.idle), fmt.Sprintf("throttle is refreshed only every %d s", car.refresh),
			} {
				if !strings.Contains(notes(l), want) {
					t.Errorf("no %q in:\n%s", want, notes(l))
				}
			}
			if must("--unit speed=km/h --unit throttle=%").Digest() != l.Digest() || must("--column throttle=engine_load").Digest() == l.Digest() {
				t.Error("the digest does not follow the flags")
			}
			if text := printed(t, l); printed(t, open(t, text, "")) != text {
				t.Error("it does not read back")
			}
			_, err := openFile(path, "")
			if (err != nil) != car.wrongClock || err != nil && !strings.Contains(err.Error(), "--column time=row_s") {
				t.Errorf("by its own clock: %v", err)
			}
		})
	}
}
