package lap_test

import (
	"math"
	"slices"
	"testing"

	"roadforce/sensors"
	"roadforce/sensors/lap"
)

// The wheels read 3% high on a 20 m track, at 2 m/s. Markers are seen at these distances.
func TestTheCounterEndsUpOnTheMarker(t *testing.T) {
	for name, markers := range map[string][]float64{
		"every lap":             {20, 40, 60, 80},
		"a bounce":              {20, 20.04, 40, 40.06, 60, 80},
		"a missed lap":          {20, 60, 80},
		"a reflection":          {20, 40, 47, 60, 80},
		"a reflection at first": {7, 20, 40, 60, 80},
	} {
		c, marked := lap.NewCounter(20), 0.0
		for step := 1; step <= 4500; step++ {
			now, truth := float64(step)/100, float64(step)/50
			if slices.ContainsFunc(markers, func(m float64) bool { return math.Abs(m-truth) < 1e-6 }) {
				marked = now
			}
			along, accuracy, ok := c.Step(now, sensors.Value{V: 2.06, Known: step%3 == 1}, marked)
			if ok != (marked > 0) || (truth > 61 && math.Abs(math.Remainder(along-truth, 20)) > min(0.02, accuracy)) {
				t.Fatalf("%s: %g ±%g m, %t, at %g", name, along, accuracy, ok, truth)
			}
		}
	}
}
