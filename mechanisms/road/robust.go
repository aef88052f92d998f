package road

import (
	"math"

	"roadforce/mechanisms/series"
)

// spread estimates the standard deviation of values around 0, ignoring outliers. It spoils them.
func spread(values []float64) float64 {
	const medianOfNormal = 0.6745 // of its absolute value
	for i, v := range values {
		values[i] = math.Abs(v)
	}
	return series.Median(values) / medianOfNormal
}
