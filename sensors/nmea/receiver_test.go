package nmea_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"roadforce/sensors"
	"roadforce/sensors/nmea"
	"roadforce/sensors/nmea/nmeatest"
)

// port gives one burst a read, and is quiet for an empty one and after the last.
type port struct {
	bursts []string
	io.Closer
}

func (p *port) Read(data []byte) (int, error) {
	if len(p.bursts) == 0 {
		time.Sleep(nmea.Quiet)
		return 0, nil
	}
	defer func() { p.bursts = p.bursts[1:] }()
	return copy(data, p.bursts[0]), nil
}

func epochAt(clock float64, status string) string {
	return nmeatest.Sentences(fmt.Sprintf("GNRMC,%09.2f,%s,4832.2260,N,00903.4680,E,1.0,90.0,020127,,,A", clock, status))
}

func TestLiveFixesKeepTheReceiversSpacingOnOurClock(t *testing.T) {
	p, began := &port{}, sensors.Now()
	r := nmea.NewReceiver(p, 0.05)
	read := func(clock float64) sensors.Sighting {
		p.bursts = []string{epochAt(clock, "A"), ""}
		s, err := r.Read()
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	first := read(120000.00)
	if noon := 1798891200.0; first.Time < began-0.05 || first.Time > sensors.Now()-0.05 || math.Abs(first.Epoch.V+first.Time-noon) > 1e-3 {
		t.Errorf("%+v, read from %g", first, began)
	}
	time.Sleep(50 * time.Millisecond) // so the next one comes late
	if gap := read(120000.01).Time - first.Time; math.Abs(gap-0.01) > 1e-5 {
		t.Errorf("fixes 0.01 s apart are %g s apart", gap)
	}
	for _, clock := range []float64{110000, 130000} { // its clock is set, either way
		before := sensors.Now()
		if s := read(clock); s.Time < before-0.051 || s.Time > sensors.Now() {
			t.Errorf("a fix at %g is stamped %g", before, s.Time)
		}
	}
}

func TestAReceiverWithNoFixSaysWhy(t *testing.T) {
	for want, bursts := range map[string][]string{"sends nothing": nil, "not NMEA": {"\xe0\x1c$\x80"}, "no fix": {epochAt(120000, "V")}} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := nmea.NewReceiver(&port{bursts: bursts}, 0).Read()
			if trouble, ok := errors.AsType[sensors.Trouble](err); !ok || !strings.Contains(trouble.Cause, want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
