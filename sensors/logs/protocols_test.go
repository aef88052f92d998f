package logs_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"roadforce/sensors"
	"roadforce/sensors/logs"
	"roadforce/sensors/nmea/nmeatest"
)

func gga(clock string) string { return "GPGGA," + clock + ",4830.0,N,00915.0,E,1,08,1.5,,,,,," }
func rmc(clock string) string { return "GPRMC," + clock + ",A,4830.06,N,00915.0,E,36,90,010425,," }

const (
	plain   = "t,lat,lon,speed,throttle\n"
	withFix = "t,lat,lon,speed,throttle,fix_speed,fix_course,accuracy_m\n"
	pedals  = "(1) can0 7E8#03411133\n(2) can0 7E8#03414966\n"
)

func TestProtocolsArePrinted(t *testing.T) {
	for name, c := range map[string]struct{ text, flags, want, note string }{
		"a date that comes after midnight": {
			"\xb5b\x00\x01" + nmeatest.Sentences(gga("235959")) + "#\xb5" + nmeatest.Sentences(rmc("000005")) + "$GPGGA,0\n$GP", "",
			withFix + "1743465599,48.5,9.25,,,,,3\n1743465605,48.501,9.25,18.52,,18.52,90,\n", "left out: 1",
		},
		"no date, and a logger's stamps": {"NMEA,17," + nmeatest.Sentences(gga("000005")), "--unit speed=mph", plain + "5,48.5,9.25,,\n", "counts from midnight"},
		"a table that holds sentences":   {"t,speed,raw\n0,1,\"" + strings.TrimSpace(nmeatest.Sentences(gga("000005"))) + "\"\n", "", plain + "0,,,1,\n", ""},
		"the pedal beats the plate":      {pedals, "", plain + "2,,,,0.4\n", "throttle is read from obd_pedal, not obd_throttle"},
		"a chosen signal":                {pedals, "--column throttle=obd_throttle", plain + "1,,,,0.2\n", "obd_throttle on can0"},
		"a rare pedal":                   {strings.Repeat("(0) can0 7E8#03411133\n", 20) + pedals, "", plain + strings.Repeat("0,,,,0.2\n", 20) + "1,,,,0.2\n", ""},
		"one bus of two":                 {"(1) a 7E8#03410D12\n(2) b 7E8#03410D24\n(3) b 7E8#03410D24\n", "", plain + "2,,,10,\n3,,,10,\n", "obd_speed on b"},
		"a little disorder":              {"(1.001) a 7E8#03410D12\n(1) b 7E8#03411133\n", "", plain + "1.001,,,5,\n1.001,,,,0.2\n", ""},
		"a brake":                        {"(1) a 18F0010B#FF7DFFFFFFFFFFFF\n(1.1) a 0CF00300#FF00FFFFFFFFFFFF\n", "", plain + "1,,,,-0.5\n1.1,,,,-0.5\n", ""},
		"a last line cut short":          {"(1) can0 7E8#03410D24\n(2) can0 7E", "", plain + "1,,,10,\n", "line 2 is cut short"},
		"other kinds of frame": {
			"# van\n(1) can0 7E8#R\n(1) can0 20000004#0004\n(1) can0 123##1AABB\nDROPCOUNT: dropped 2\n(2) can0 7E8#03410D2400000000_9 R\n", "",
			plain + "2,,,10,\n", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := open(t, c.text, c.flags)
			if got := printed(t, l); got != c.want || !strings.Contains(notes(l), c.note) {
				t.Errorf("got\n%s%s", got, notes(l))
			}
			if again := printed(t, open(t, c.want, "--unit time=s")); again != c.want {
				t.Errorf("it reads back as\n%s", again)
			}
		})
	}
}

func TestProtocolsAreRefused(t *testing.T) {
	var crowd strings.Builder
	for i := range 33 {
		fmt.Fprintf(&crowd, "(1) can%d 123#00\n", i)
	}
	for _, c := range []struct{ text, flags, want string }{
		{nmeatest.Sentences("GPRMC,000001,V,,,,,,,,,,N"), "", "log.csv: this is NMEA, but no RMC, GGA, GNS or GLL sentence has a fix"},
		{"$" + gga("000001") + "\n$GP", "", "1 sentences are damaged or have no checksum"},
		{nmeatest.Sentences(rmc("000009"), rmc("000010"), rmc("000007")), "", "log.csv:3: time runs backwards by 3 s from line 2; split the file here"},
		{nmeatest.Sentences(rmc("000009")), "--column time=x", "has no columns"},
		{"  can0  7E8   [4]  03 41 0D 24\n", "", "has no time in seconds; record with candump -L"},
		{pedals + "(3) can0 7E8#0G\n", "", `log.csv:3: "(3) can0 7E8#0G" is not a frame`},
		{pedals + "(1) can0 7E8#03414966\n", "", "log.csv:3: time runs backwards by 1 s from line 2"},
		{"(0.009) a 7E8#03410D24\n(0.001) a 7E8#03410D24\n(0.002) a 7E8#03410D24\n", "", "times are the gaps between them"},
		{"(1) can0 123#00\n", "", "no frame has a position, speed, pedal or rpm"},
		{pedals, "--column throttle=x", "are: obd_pedal, obd_throttle"},
		{crowd.String(), "", "log.csv:33: more than 32 interfaces"},
	} {
		if _, err := openFile(save(t, c.text), c.flags); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAFixKeepsItsOwnSpeedAndCourse(t *testing.T) {
	got := readings(t, open(t, nmeatest.Sentences(rmc("000005"), gga("000005")), ""))[0].Fix
	if got.Time != 1743465605 || math.Abs(got.Speed.V-18.52) > 1e-9 || got.Course != sensors.Measured(90) || got.Accuracy != sensors.Measured(3) {
		t.Errorf("%+v", got)
	}
}

func TestABrakeSwitchShowsWhenTheBrakeIsOff(t *testing.T) {
	const text = "(1.0) a 18FEF100#FF0048CFFFFFFFFF\n(1.05) a 0CF00300#FF00FFFFFFFFFFFF\n(1.1) a 18FEF100#FF0048CFFFFFFFFF\n" +
		"(1.15) a 0CF00300#FF00FFFFFFFFFFFF\n(1.2) a 18FEF100#FF0048DFFFFFFFFF\n"
	var hidden []bool
	for _, r := range readings(t, open(t, text, "")) {
		hidden = append(hidden, r.BrakeHidden)
	}
	if got := fmt.Sprint(hidden); got != "[false false false true true]" {
		t.Error(got)
	}
}

func TestACandumpIsOneTripInAnyLayout(t *testing.T) {
	l := open(t, pedals, "")
	spaced := open(t, " (1.000)  vcan1  7E8   [4]  03 41 11 33\r\n (2.000)  vcan1  7E8   [4]  03 41 49 66   '.AIf'\r\n", "")
	flagged := open(t, pedals, "--column throttle=obd_throttle")
	if spaced.Identity() != l.Identity() || spaced.Digest() != l.Digest() || flagged.Identity() != l.Identity() || flagged.Digest() == l.Digest() {
		t.Error("identity or digest is wrong")
	}
	if open(t, pedals+"(3) can0 123#00\n", "").Identity() == l.Identity() {
		t.Error("another recording has the same identity")
	}
}

// A stop between two speeds must not spoil the check of their unit.
func TestSpeedsAndFixesOnRowsOfTheirOwn(t *testing.T) {
	var text strings.Builder
	text.WriteString("t,lat,lon,speed\n")
	for i := range 60 {
		speed, north := 36, 10*float64(i)
		if i > 30 {
			speed, north = 0, 305+0.1*float64(i%3)
		}
		fmt.Fprintf(&text, "%d,,,%d\n%d.9,%.8f,9,\n", i, speed, i, 48+north/metresPerDegree)
	}
	if got := notes(open(t, text.String(), "")); !strings.Contains(got, "km/h, in which it adds up to 1.00 times") {
		t.Error(got)
	}
}

// FuzzProtocols checks that what Open accepts can be read, in order of time.
func FuzzProtocols(f *testing.F) {
	f.Add(pedals + " (3.0)  can0  0CF00300   [8]  FF 00 FF FF FF FF FF FF\n(4) b 123##1AA\n")
	f.Add(nmeatest.Sentences(gga("235959"), rmc("000005")))
	f.Fuzz(func(t *testing.T, text string) {
		l, err := openFile(save(t, text), "")
		if err != nil {
			return
		}
		last := math.Inf(-1)
		for _, r := range readings(t, l) {
			if !(r.Time > last) {
				t.Errorf("%g follows %g", r.Time, last)
			}
			last = r.Time
		}
	})
}

func BenchmarkProtocols(b *testing.B) {
	var frames, fixes strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&frames, "(%.6f) can0 0CF00400#607D84%02X1400F084\n(%[1]f) can0 18FEDF00#82FFFFFF7D090201\n", 1.7e9+float64(i)/100, i%256)
		clock := fmt.Sprintf("%02d%02d%02d", i/3600, i/60%60, i%60)
		fixes.WriteString(nmeatest.Sentences(rmc(clock), gga(clock)))
	}
	for name, text := range map[string]string{"candump": frames.String(), "NMEA": fixes.String()} {
		b.Run(name, func(b *testing.B) {
			path := save(b, text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				l, err := logs.Open(path, logs.Options{})
				if err == nil {
					err = l.WriteCSV(io.Discard)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
