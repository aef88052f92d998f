package series

import "cmp"

// Median reorders values and returns the middle one, or 0 if there is none. It is Hoare's selection, since
// a fit would spend a tenth of its time in sorting.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	middle := len(values) / 2
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[middle], low, high
		for i <= j {
			for cmp.Less(values[i], pivot) {
				i++
			}
			for cmp.Less(pivot, values[j]) {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < middle {
			low = i
		}
		if middle < i {
			high = j
		}
	}
	return values[middle]
}
