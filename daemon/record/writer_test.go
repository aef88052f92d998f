package record_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roadforce/actuators"
	"roadforce/daemon/control"
	"roadforce/daemon/record"
	"roadforce/sensors"
	"roadforce/sensors/logs"
)

const epoch = 1.8e9

// tick is one of a vehicle that never brakes, and stands for 4 s on a throttle that would pass
// for an idle. Its fixes are some seconds late.
func tick(i int, late float64) record.Tick {
	now := float64(i) / 50
	r := sensors.Reading{Time: epoch + now, Epoch: sensors.Measured(0), BrakeHidden: i/100 == 3, WheelSpeed: sensors.Measured(0), Throttle: sensors.Measured(0.15)}
	if now > 4 {
		r.WheelSpeed.V, r.Throttle.V = 2+0.01*math.Sin(float64(i)), 0.5
	}
	if r.HasFix = i%10 == 0 && now > late; r.HasFix {
		r.Fix = sensors.Fix{Time: r.Time - late, Lat: 48 + 1e-8*float64(i) + 2*max(0, now-late-4)/111e3, Lon: 9, Accuracy: sensors.Measured(0.3)}
	}
	return record.Tick{
		Reading: r, Guard: actuators.Armed, Command: actuators.Command{Throttle: 0.25, Driving: true},
		Status: control.Status{Phase: control.Stopping, Reason: control.OffRoute, Target: math.NaN(), Parts: control.Parts{Aim: 1, Map: 2, Drag: 3, Feedback: 4}},
	}
}

func write(w *record.Writer, from, to int, late float64) {
	for i := from; i < to; i++ {
		w.Add(tick(i, late))
	}
	w.Cut()
}

func files(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	return paths
}

func must(t rapid.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func read(t rapid.TB, path string) (readings []sensors.Reading, notes []string) {
	log, err := logs.Open(path, logs.Options{})
	must(t, err)
	for r, err := range log.Readings() {
		must(t, err)
		readings = append(readings, r)
	}
	return readings, log.Notes()
}

func TestARecordingReadsBackAsItWasSensedEvenIfCut(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		dir, late := t.TempDir(), float64(rapid.IntRange(0, 1900).Draw(rt, "ms late"))/1000
		write(record.NewWriter(dir, "cart", 1e8), 0, 600, late)
		path := files(dir)[0]
		readings, notes := read(rt, path)
		var ticks, fixes []sensors.Reading
		for _, r := range readings {
			if i := (r.Time - epoch) * 50; math.Abs(i-math.Round(i)) < 1e-4 {
				ticks = append(ticks, r)
			}
			if r.HasFix {
				fixes = append(fixes, r)
			}
		}
		if len(notes) > 0 || len(ticks) != 600 {
			rt.Fatalf("%d ticks, and inferred %q", len(ticks), notes)
		}
		for i, got := range ticks {
			want := tick(i, late).Reading
			if got.Throttle != want.Throttle || math.Abs(got.WheelSpeed.V-want.WheelSpeed.V) > 1e-4 || got.BrakeHidden != want.BrakeHidden {
				rt.Fatalf("got %+v, want %+v", got, want)
			}
			if want.HasFix {
				if f := fixes[0].Fix; math.Abs(f.Time-want.Fix.Time) > 1.1e-3 || math.Abs(f.Lat-want.Fix.Lat) > 1e-9 {
					rt.Fatalf("got %+v, want %+v", f, want.Fix)
				}
				fixes = fixes[1:]
			}
		}

		text, err := os.ReadFile(path)
		must(rt, err)
		if !strings.HasSuffix(string(text), ",0.25,1,2,3,4,armed,stopping,off_route,0,0\n") {
			rt.Fatalf("it ends in %q", text[len(text)-100:])
		}
		// A power cut leaves any length, and on some file systems zeros after it.
		kept := text[:len(text)-rapid.IntRange(1, 200).Draw(rt, "lost")]
		must(rt, os.WriteFile(path, append(kept, make([]byte, rapid.IntRange(0, 4096).Draw(rt, "zeros"))...), 0o644))
		if cut, _ := read(rt, path); len(cut) < len(readings)-5 {
			rt.Fatalf("%d of %d readings are left", len(cut), len(readings))
		}
	})
}

func TestOnlyItsOwnOldestFilesAreDeleted(t *testing.T) {
	const budget = 200_000
	dir := t.TempDir()
	write(record.NewWriter(dir, "cart", budget), 0, 100, 0)
	oldest := files(dir)[0]
	text, err := os.ReadFile(oldest)
	must(t, err)
	others := []string{"cart-000000-20200101T000000Z.csv", "van-000001-20200101T000000Z.csv", "notes.csv"}
	for _, name := range others {
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o644))
	}

	write(record.NewWriter(dir, "cart", budget), 100, 5000, 0)
	for _, name := range others {
		must(t, os.Remove(filepath.Join(dir, name)))
	}
	var used int64
	var kept []sensors.Reading
	for _, path := range files(dir) {
		info, err := os.Stat(path)
		must(t, err)
		readings, _ := read(t, path)
		used, kept = used+info.Size(), append(kept, readings...)
	}
	if used > budget || used < budget*0.7 || files(dir)[0] == oldest || kept[len(kept)-1].Time != tick(4999, 0).Reading.Time {
		t.Errorf("%d bytes in %q", used, files(dir))
	}
}

func TestRecordingResumesWhenTheDiskDoes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "recordings")
	must(t, os.WriteFile(dir, nil, 0o644))
	w := record.NewWriter(dir, "cart", 1e8)
	if write(w, 0, 200, 0); w.Err() == nil {
		t.Error("no error with a file in the folder's place")
	}
	must(t, os.Remove(dir))
	if write(w, 200, 1000, 0); w.Err() != nil || len(files(dir)) != 1 {
		t.Errorf("%v, %q", w.Err(), files(dir))
	}
}

func TestAClockThatStepsBackStartsAFile(t *testing.T) {
	dir := t.TempDir()
	w := record.NewWriter(dir, "cart", 1e8)
	for _, i := range []int{101, 102, 102, 103, 1, 2} {
		w.Add(tick(i, 0))
	}
	w.Cut()
	for i, want := range []float64{2.06, 0.04} {
		if readings, _ := read(t, files(dir)[i]); readings[len(readings)-1].Time != epoch+want {
			t.Errorf("file %d holds %+v", i, readings)
		}
	}
}
