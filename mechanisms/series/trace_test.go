package series_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/series"
)

func TestTraceInterpolatesAndExtends(t *testing.T) {
	trace := series.NewTrace(4)
	for i, v := range []float64{99, 0, 10, 10, 4} { // the first is pushed out
		trace.Push(float64(i), v)
	}
	for at, want := range map[float64]float64{0: -10, 1: 0, 1.5: 5, 2.9: 10, 4: 4, 5: -2} {
		if got := trace.At(at); math.Abs(got-want) > 1e-12 {
			t.Errorf("At(%g) = %g, want %g", at, got, want)
		}
	}
	trace.Reset()
	if trace.Push(7, 3); trace.At(100) != 3 {
		t.Errorf("a single value gives %g, want 3", trace.At(100))
	}
}

func TestTraceRemembersWhatItPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 40).Draw(t, "n")
		values := rapid.SliceOfN(rapid.Float64Range(-9, 9), 1, 200).Draw(t, "values")
		trace := series.NewTrace(n)
		for i, v := range values {
			trace.Push(float64(i), v)
		}
		for i := max(0, len(values)-n); i < len(values); i++ {
			if got := trace.At(float64(i)); math.Abs(got-values[i]) > 1e-9 {
				t.Fatalf("At(%d) = %g, want %g", i, got, values[i])
			}
		}
	})
}
