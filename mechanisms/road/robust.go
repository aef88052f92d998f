package road

import (
	"math"
	"slices"
)

// spread estimates the standard deviation of values around 0, ignoring outliers. It spoils them.
func spread(values []float64) float64 {
	const medianOfNormal = 0.6745 // of its absolute value
	for i, v := range values {
		values[i] = math.Abs(v)
	}
	return median(values) / medianOfNormal
}

// median sorts values and returns the middle one, or 0 if there is none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
