package series

import "slices"

// Median sorts values and returns the middle one, or 0 if there is none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
