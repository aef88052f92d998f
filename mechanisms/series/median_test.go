package series_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/series"
)

func TestTheMedianIsThatOfASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1)})), 1, 60).Draw(t, "values")
		if want := slices.Sorted(slices.Values(values))[len(values)/2]; cmp.Compare(series.Median(values), want) != 0 {
			t.Errorf("want %v", want)
		}
	})
}
