package logs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"roadforce/sensors"
	"roadforce/sensors/logs"
	"roadforce/sensors/table"
)

func TestWriteCSVPrintsTheLogInSIAndReadsBack(t *testing.T) {
	l := open(t, `Time (ms);Latitude;Longitude;Speed (km/h);Throttle;Brake (%);Power [kW];Engine RPM
0;0;0;0;16;0;0;800
100;48,5371;-9,0578;36;57;0;1,5;-
100;48,5371;-9,0578;36;16;30;;900
300;48,5372;;13;;0;0;900
400;48,53`, "")
	const want = `t,lat,lon,speed,throttle,power_w,rpm
0,,,0,0.16,0,800
0.1,48.5371,-9.0578,10,0.57,1500,
0.1,48.5371,-9.0578,10,-0.3,,900
0.3,,,3.611111,,0,900
`
	if diff := cmp.Diff(want, printed(t, l)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(want, printed(t, open(t, want, ""))); diff != "" {
		t.Error(diff)
	}
	for _, note := range []string{"read as percent", "1 of 4 rows repeat a time", "line 6 is cut short"} {
		if !strings.Contains(notes(l), note) {
			t.Errorf("no %q in:\n%s", note, notes(l))
		}
	}
}

func TestSpellingsOfTime(t *testing.T) {
	const april = 1743520879.5 // 2025-04-01 15:21:19.5 UTC
	for _, c := range []struct {
		first, second, flags string
		start, step          float64
	}{
		{"12.5", "13", "", 12.5, 0.5},
		{"20", "40", "--unit time=ms", 0.02, 0.02},
		{"1743520879.5", "1743520880.5", "", april, 1},
		{"1743520879500", "1743520880500", "", april, 1},
		{"1743520879500000000", "1743520880500000000", "", april, 1},
		{"2025-04-01T15:21:19.5Z", "2025-04-01 15:21:20", "", april, 0.5},
		{"2025-04-01 17:21:19,5+02:00", "2025-04-01T17:21:20,5+0200", "", april, 1},
		{"01-Apr-2025 15:21:19.500", "01-Apr-2025 15:21:20.500", "", april, 1},
		{"Tue Apr 01 12:21:19.5 GMT-03:00 2025", "Tue Apr 01 12:21:20 GMT-03:00 2025", "", april, 0.5},
		{"01.04.2025 15:21:19.5", "01.04.2025 15:21:20", "", april, 0.5},
		{"4/1/2025 3:21:19.5 PM", "4/1/2025 3:21:20 PM", "--unit time=mdy", april, 0.5},
		{"01/04/2025 15:21:19.5", "02/04/2025 15:21:19.5", "", april, 86400},
		{"04/01/2025 15:21:19.5", "04/02/2025 15:21:19.5", "", april, 86400},
		{"4/14/25 15:21:19.5", "4/14/25 15:21:20", "", april + 13*86400, 0.5},
		{"04/04/2025 15:21:19.5", "04/04/2025 15:21:20", "", april + 3*86400, 0.5},
		{"23:59:59.5", "00:00:00.5", "", 86399.5, 1},
		{"21:19.5", "21:20.0", "", 1279.5, 0.5},
	} {
		t.Run(c.first, func(t *testing.T) {
			l := open(t, fmt.Sprintf("time;rpm\n%s;1\n%s;2\n", c.first, c.second), c.flags)
			got := readings(t, l)
			if math.Abs(got[0].Time-c.start) > 1e-6 || math.Abs(got[1].Time-c.start-c.step) > 1e-6 || l.Dated() != (c.start > 1e9) {
				t.Errorf("got %f and %f, dated %t", got[0].Time, got[1].Time, l.Dated())
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	fast, stated := cruise(), cruise()
	fast.header, fast.speedUnit = "timestamp,lat,lon,speed,row_s", 0.08
	stated.header, stated.speedUnit = "t,lat,lon,speed_mps,throttle", 1/3.6
	for _, c := range []struct{ text, flags, want string }{
		{"t,speed\n", "", "log.csv:1: no rows"},
		{"when,speed\n0,1\n", "", `log.csv:1: no time column among "when", "speed"; name it with --column time=NAME`},
		{"t,lat,speed\n0,1,1\n", "", "log.csv:1: no lon column"},
		{"t,alt\n0,1\n", "", "log.csv:1: no position, speed"},
		{"t,speed\n0,\n", "", "log.csv:1: no row has a position, speed"},
		{"t,speed\n,1\n", "", `log.csv:1: column "t" has no times`},
		{"t,speed\n0,1\n", "--column speed=v2", "log.csv:1: --column speed=v2: no such column"},
		{"t,speed,Speed\n0,1,1\n", "", "could both be the speed; choose one, as in --column speed=2"},
		{"t,speed\n0,1\nt,rpm,speed\n1,900,1\n", "", "log.csv:3: another header begins here"},
		{"<?xml version=\"1.0\"?>\n<gpx>\n", "", "log.csv: this is GPX or GeoJSON"},
		{"t,throttle (V)\n0,1\n", "", `log.csv:1: column "throttle (V)": the unit "V" is not one of fraction, %`},
		{"t,speed\n0,1\n2,1\n1,1\n", "", "log.csv:4: time runs backwards by 1 s from line 3"},
		{"t,speed\n0,1\n1743520879,1\n", "", "log.csv:3: time leaps"},
		{"t,speed\n0,1\n20,1\n40,1\n", "", "--unit time=ms"},
		{"t,speed\n45748.41667,1\n45748.41668,1\n", "", "day numbers"},
		{"t,speed\n01/04/2025 10:00:00,1\n", "", "log.csv:2: \"01/04/2025 10:00:00\" may have the day or the month first"},
		{"t,speed\n2025-04-01 10:00,1\n", "", "log.csv:2: \"2025-04-01 10:00\" in column \"t\" is not a time with seconds"},
		{"t,lat,lon\n0,48,9\n1,98,9\n", "", "log.csv:3: lat is 98 (deg), outside -90 to 90"},
		{"t,speed\n0,1\n1,400\n", "", "log.csv:3: speed is 400 (m/s), outside -150 to 150"},
		{"t,throttle\n0,20\n1,255\n", "", "log.csv:3: throttle is 255 (%), outside -100 to 100"},
		{"t,throttle\n0,20\n", "--unit throttle=fraction", "log.csv:2: throttle is 20 (fraction)"},
		{cruise().text() + "120,,,8,5\n", "", "log.csv:122: throttle is 5, but nearly all"},
		{cruise().text() + "120,,,8,x\n", "", `log.csv:122: "x" in column "throttle" is not a number`},
		{fast.text(), "", "give --column time=row_s"},
		{fast.text(), "--unit speed=km/h", "adds up to 3.4"},
		{stated.text(), "", "--unit speed=km/h would fit"},
		{"", "--column gear=g", "the roles are time, lat, lon, speed"},
		{"", "--unit speed", "as in --unit speed=km/h"},
		{"", "--unit speed=fast", "not one of m/s, km/h, mph, knots"},
		{"", "--column time=a --column time=b", "already given"},
	} {
		if _, err := openFile(save(t, c.text), c.flags); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
	if _, err := logs.Open(save(t, cruise().text()), logs.Options{Idle: sensors.Measured(16)}); err == nil {
		t.Error("an idle of 16 passed for a fraction")
	}
}

func TestFlagsChooseColumns(t *testing.T) {
	l := open(t, "t,Row (ms),speed,speed,throttle,brake (bar),pedal\n9,0,1,36,20,7,0.5\n9,500,1,72,30,7,0.25\n",
		"--column time=row_ms --column speed=4 --unit speed=kph --column brake= --column throttle=Pedal")
	if diff := cmp.Diff("t,lat,lon,speed,throttle\n0,,,10,0.5\n0.5,,,20,0.25\n", printed(t, l)); diff != "" {
		t.Error(diff)
	}
	if l.Has(logs.Brake) || l.Has(logs.Lat) || !l.Has(logs.Throttle) {
		t.Error("Has disagrees with the columns")
	}
}

func TestSpeedUnitIsFoundFromNoisyFixes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		d, unit := cruise(), rapid.SampledFrom(table.SpeedUnits).Draw(rt, "unit")
		d.speedUnit = unit.Scale * rapid.Float64Range(0.97, 1.03).Draw(rt, "wheel")
		d.rate, d.hold = rapid.SampledFrom([]float64{1, 5}).Draw(rt, "rate"), rapid.IntRange(1, 4).Draw(rt, "hold")
		sigma, random := rapid.Float64Range(0, 2).Draw(rt, "sigma"), rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		d.noise = func() float64 {
			if random.IntN(400) == 0 {
				return 5000 // a wild fix
			}
			return sigma * random.NormFloat64()
		}
		if l := open(t, d.text(), ""); !strings.Contains(notes(l), "speed is read as "+unit.Symbol) {
			rt.Fatal(notes(l))
		}
	})
}

func TestATightCircuitDoesNotPassForAnotherUnit(t *testing.T) {
	const speed = 3 // m/s
	for radius := 0.8; radius < 8; radius *= 1.1 {
		text := "t,lat,lon,speed\n"
		for i := range 300 {
			east, north := math.Sincos(float64(i) / 10 * speed / radius)
			text += fmt.Sprintf("%g,%.9f,%.9f,%d\n", float64(i)/10, 48+radius*north/metresPerDegree, 9+1.49*radius*east/metresPerDegree, speed)
		}
		for _, flags := range []string{"", "--unit speed=m/s"} {
			if got := readings(t, open(t, text, flags))[0].WheelSpeed.V; got != speed {
				t.Errorf("on a radius of %.2f m: %g m/s", radius, got)
			}
		}
	}
}

func TestDigestFollowsContentAndNotLayout(t *testing.T) {
	text := cruise().text()
	l := open(t, text, "")
	for name, same := range map[string]*logs.Log{
		"saved in Germany": open(t, strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(text), ""),
		"unit stated":      open(t, text, "--unit speed=m/s"),
		"read back":        open(t, printed(t, l), ""),
	} {
		if same.Digest() != l.Digest() || same.Identity() != l.Identity() || !cmp.Equal(readings(t, l), readings(t, same)) {
			t.Errorf("%s: another log", name)
		}
	}
	for name, other := range map[string]*logs.Log{
		"one value": open(t, strings.Replace(text, "0.7000", "0.7001", 1), ""),
		"unit":      open(t, text, "--unit throttle=%"),
	} {
		if other.Digest() == l.Digest() {
			t.Errorf("%s: the same digest", name)
		}
		if same := other.Identity() == l.Identity(); same != (name == "unit") {
			t.Errorf("%s: the same identity is %t", name, same)
		}
	}
}

func TestProgressCountsEachPass(t *testing.T) {
	var total int64
	text := "\ufeff" + cruise().text()
	l, err := logs.Open(save(t, text), logs.Options{Progress: func(n int64) { total += n }})
	if err != nil {
		t.Fatal(err)
	}
	if readings(t, l); total != 2*int64(len(text)) {
		t.Errorf("%d bytes in two passes over %d", total, len(text))
	}
}

func TestAChangedFileYieldsOnlyAnError(t *testing.T) {
	path := save(t, "t,speed\n0,1\n")
	l, err := openFile(path, "")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("t,speed\n0,1\n1,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, err := range l.Readings() {
		if err == nil || !strings.Contains(err.Error(), "the file changed") {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkOpenAndRead(b *testing.B) {
	d := cruise()
	d.rate, d.seconds = 50, 3600
	text := d.text()
	path := save(b, text)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		l, err := logs.Open(path, logs.Options{})
		if err != nil {
			b.Fatal(err)
		}
		for _, err := range l.Readings() {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(d.rate*d.seconds), "ns/row")
}
