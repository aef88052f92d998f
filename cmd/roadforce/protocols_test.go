package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadforce/mechanisms/geo"
)

// captured returns a raw log of a public data set, which is kept beside the checkout.
func captured(t *testing.T, set, name string) string {
	t.Helper()
	const root = "../.."
	path, _ := filepath.Abs(filepath.Join(root, "../shared/data/logs", set, name+".log"))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the data set %s is not here: %v", set, err)
	}
	return path
}

// tpv is gpsd's report of a fix. It repeats one as each sentence adds to it.
type tpv struct {
	Mode         int
	Time         time.Time
	Lat, Lon     float64
	Speed, Track *float64
}

// gpsdFixes returns the last report of each time, and the reports from before gpsd had a date.
func gpsdFixes(t *testing.T, path string) (dated map[int64]tpv, undated []tpv) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dated = map[int64]tpv{}
	for line := range strings.Lines(string(text)) {
		start := strings.Index(line, `{"class":"TPV"`)
		if start < 0 {
			continue
		}
		var r tpv
		switch err := json.Unmarshal([]byte(line[start:]), &r); {
		case err != nil:
			t.Fatal(err)
		case r.Mode < 2:
		case r.Time.IsZero():
			undated = append(undated, r)
		default:
			dated[r.Time.UnixMilli()] = r
		}
	}
	return dated, slices.CompactFunc(undated, func(a, b tpv) bool { return a.Lat == b.Lat && a.Lon == b.Lon })
}

func TestReadAgreesWithGpsd(t *testing.T) {
	const rollover = 1024 * 7 * 24 * time.Hour
	for name, c := range map[string]struct {
		fixes int
		late  time.Duration // gpsd's dates, against the receiver's own
		void  int           // fixes that gpsd reports from a GGA of quality 0, and then withdraws
		cut   int           // fixes in a last epoch, whose end gpsd still awaits
	}{
		"garmin25lp": {fixes: 10}, "gp-320fw-2019-04-07-coldboot": {fixes: 2}, "haicom-305N": {fixes: 68}, "mt3339": {fixes: 30},
		"mtk-3301": {fixes: 4, void: 1}, "neo-m8n": {fixes: 24, late: rollover, cut: 1}, "nmea-rtk": {fixes: 122},
		"ublox-8": {fixes: 72}, "ublox-f9p-hpnmea": {fixes: 9}, "ublox-zed-f9p-nmea": {fixes: 29},
	} {
		t.Run(name, func(t *testing.T) {
			path, s := captured(t, "nmea-gpsd", name), newShell(t)
			got := s.columns(s.run("read", path))
			dated, undated := gpsdFixes(t, path+".chk")
			if len(got["t"]) != c.fixes {
				t.Fatalf("%d fixes", len(got["t"]))
			}
			isAt := func(i int, r tpv) bool { return math.Hypot(got["lat"][i]-r.Lat, got["lon"][i]-r.Lon) < 2e-9 }
			agrees := func(v float64, want *float64) bool {
				return want == nil && math.IsNaN(v) || want != nil && math.Abs(v-*want) <= 0.001
			}
			undated = undated[c.void:]
			for i, seconds := range got["t"][:c.fixes-c.cut] {
				key := int64(math.Round(seconds*1000)) + c.late.Milliseconds()
				r, ok := dated[key]
				delete(dated, key)
				if i == 0 && len(undated) > 0 && isAt(i, undated[0]) {
					if undated = undated[1:]; !ok {
						continue
					}
				}
				if !ok || !isAt(i, r) || !agrees(got["speed"][i], r.Speed) || !agrees(got["fix_course"][i], r.Track) {
					t.Errorf("fix %d, at %.3f: gpsd has %+v", i, seconds, r)
				}
			}
			if len(dated)+len(undated) > 0 {
				t.Errorf("only gpsd has %+v and %+v", dated, undated)
			}
		})
	}
}

func present(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

// The counts are those of the frames with each ID or PID.
func TestReadDecodesCAN(t *testing.T) {
	for name, want := range map[string]string{
		"obd2_gps_drive_out":  "4785 4778 4790",
		"obd2_gps_drive_back": "5699 5685 5698",
		"j1939_idling":        "600 1200 5999",
	} {
		path, s := captured(t, "can-obd-j1939", name), newShell(t)
		stdout, stderr, err := s.try("read", path)
		if err != nil || strings.Contains(stderr, "adds up to") {
			t.Fatal(err, stderr)
		}
		log := s.columns(stdout)
		speed, throttle, rpm := present(log["speed"]), present(log["throttle"]), present(log["rpm"])
		if got := fmt.Sprint(len(speed), len(throttle), len(rpm)); got != want {
			t.Errorf("%s: %s speeds, throttles and rpms", name, got)
		}
		if name == "j1939_idling" && (slices.Max(speed) != 0 || slices.Max(throttle) != 0 || rpm[0] != 649 || slices.Min(rpm) < 600 || slices.Max(rpm) > 700) {
			t.Errorf("an idling engine turns at %g to %g rpm", slices.Min(rpm), slices.Max(rpm))
		}
	}
}

// The wheels, the receiver's speed and its positions are three measures of the same journey.
func TestCANDrivesAddUp(t *testing.T) {
	for name, km := range map[string]float64{"obd2_gps_drive_out": 40.6, "obd2_gps_drive_back": 43.6} {
		path, s := captured(t, "can-obd-j1939", name), newShell(t)
		log := s.columns(s.run("read", path))
		firstFix := slices.IndexFunc(log["lat"], func(v float64) bool { return !math.IsNaN(v) })
		distances := map[string]float64{}
		for _, column := range []string{"speed", "fix_speed"} {
			last := -1
			for i, v := range log[column] {
				if math.IsNaN(v) || i < firstFix {
					continue
				}
				if last >= 0 {
					distances[column] += (v + log[column][last]) / 2 * (log["t"][i] - log["t"][last])
				}
				last = i
			}
		}
		points := slices.DeleteFunc(places(log, "lat", "lon"), func(p geo.LatLon) bool { return math.IsNaN(p.Lat) })
		for i := range points[1:] {
			distances["fixes"] += points[i].Point().Distance(points[i+1].Point())
		}
		for measure, metres := range distances {
			if math.Abs(metres/1000/km-1) > 0.015 {
				t.Errorf("%s: %.0f m by %s", name, metres, measure)
			}
		}
	}
}

func TestReplayTakesCANAndSaysWhatALogLacks(t *testing.T) {
	drive, s := captured(t, "can-obd-j1939", "obd2_gps_drive_out"), newShell(t)
	s.write("car.toml", "[vehicle]\nid = \"car\"\nmass_kg = 1300\npower_kw = 85\nmax_drive_force_n = 5000\n[map]\ndir = \"state\"\ncell_m = 10\n")
	if got := s.run("replay", "--config", "car.toml", drive, drive); !strings.Contains(got, ": 40.") || !strings.HasSuffix(got, " 0 new\n") {
		t.Error(got)
	}
	s.refused("no throttle and no power; --column throttle= leaves it out", "replay", "--config", "car.toml", "--column", "throttle=", drive)
	s.refused("no positions; no frame has", "replay", "--config", "car.toml", captured(t, "can-obd-j1939", "j1939_idling"))
	s.refused("no throttle and no power; this is NMEA", "replay", "--config", "car.toml", captured(t, "nmea-gpsd", "haicom-305N"))
}
