package series

import "math"

// Blend is the share of the way to its input that a first-order filter with time
// constant tau goes in dt seconds. A tau of 0 follows at once.
func Blend(dt, tau float64) float64 {
	if tau <= 0 {
		return 1
	}
	return -math.Expm1(-dt / tau)
}
