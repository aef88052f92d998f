package logs_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/sensors"
	"roadforce/sensors/logs"
)

// metresPerDegree is that of latitude at 48° north.
const metresPerDegree = 111_190

// drive describes a log of a vehicle that heads north.
type drive struct {
	header        string
	seconds, rate float64
	speed         func(t float64) float64 // m/s
	throttle      func(t float64) float64
	speedUnit     float64 // m/s
	hold          int     // rows between refreshes
	noise         func() float64
}

func cruise() drive {
	return drive{
		header: "t,lat,lon,speed,throttle", seconds: 120, rate: 1, speedUnit: 1, hold: 1,
		speed:    func(t float64) float64 { return 8 + 3*math.Sin(t/7) },
		throttle: func(t float64) float64 { return 0.5 + 0.2*math.Cos(t/7) },
		noise:    func() float64 { return 0 },
	}
}

func (d drive) text() string {
	var text strings.Builder
	fmt.Fprintln(&text, d.header)
	var north float64
	var values string
	for i := range int(d.seconds * d.rate) {
		t := float64(i) / d.rate
		if i%d.hold == 0 {
			values = fmt.Sprintf("%.8f,%.8f,%.4f,%.4f",
				48+(north+d.noise())/metresPerDegree, 9+1.5*d.noise()/metresPerDegree, d.speed(t)/d.speedUnit, d.throttle(t))
		}
		fmt.Fprintf(&text, "%g,%s\n", t, values)
		north += d.speed(t+0.5/d.rate) / d.rate
	}
	return text.String()
}

// through returns the line through the points t0, v0, t1, v1 and so on, level after the last.
func through(points ...float64) func(float64) float64 {
	return func(t float64) float64 {
		p := points
		for len(p) > 2 && t >= p[2] {
			p = p[2:]
		}
		if len(p) == 2 {
			return p[1]
		}
		return p[1] + (p[3]-p[1])*(t-p[0])/(p[2]-p[0])
	}
}

func save(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "log.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// openFile takes flags as a command line does.
func openFile(path, flags string) (*logs.Log, error) {
	values := map[string][]string{}
	for words := strings.Fields(flags); len(words) > 0; words = words[2:] {
		values[words[0]] = append(values[words[0]], words[1])
	}
	o, err := logs.ParseOptions(values["--column"], values["--unit"])
	if err != nil {
		return nil, err
	}
	return logs.Open(path, o)
}

func open(t *testing.T, text, flags string) *logs.Log {
	t.Helper()
	l, err := openFile(save(t, text), flags)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func readings(t *testing.T, l *logs.Log) (all []sensors.Reading) {
	t.Helper()
	for r, err := range l.Readings() {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func printed(t *testing.T, l *logs.Log) string {
	t.Helper()
	var text strings.Builder
	if err := l.WriteCSV(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func notes(l *logs.Log) string { return strings.Join(l.Notes(), "\n") }
