package control

import (
	"math"

	"roadforce/mechanisms/series"
)

// Bounds on how fast the unmapped force may change, as a variance per second in (m/s²)²/s.
const (
	smoothest = 3e-6 // a perfect map
	roughest  = 0.3  // a new surface every second
	sharpest  = 3    // for a moment: a kerb
)

// noise measures what a user would otherwise have to tune: how noisy the wheel sensor is,
// and how quickly the road changes in ways that the map does not know.
type noise struct {
	wheelVariance float64
	recent        [2]float64 // the last two wheel speeds
	seen          int

	// drift is the recent mean of the wheel's surprises. Under a right model it has variance 1.
	drift float64
	// How fast the unmapped force usually changes, off the map and on it.
	bare, mapped float64
}

// newNoise starts from a middling encoder and road. A few seconds of driving replace both.
func newNoise() noise { return noise{wheelVariance: 0.03 * 0.03, bare: 0.01, mapped: 0.002} }

// stillness is the speed below which the wheel sensor cannot tell motion from rest.
func (n *noise) stillness() float64 { return 3 * math.Sqrt(n.wheelVariance) }

func (n *noise) usual(onMap bool) *float64 {
	if onMap {
		return &n.mapped
	}
	return &n.bare
}

// observe takes a moving vehicle's wheel speed, and how many deviations it was from the expected.
func (n *noise) observe(wheel, surprise, dt float64, onMap bool) {
	const (
		quietest    = 0.003 // m/s
		memory      = 500   // readings
		driftMemory = 0.15  // s
		pace        = 0.5   // per second
	)
	// A vehicle's speed hardly bends in two ticks, so the second difference is the sensor's.
	if n.seen = min(n.seen+1, memory); n.seen > 2 {
		bend := wheel - 2*n.recent[0] + n.recent[1]
		sample := min(bend*bend/6, 16*n.wheelVariance)
		n.wheelVariance = max(quietest*quietest, n.wheelVariance+(sample-n.wheelVariance)/float64(min(n.seen+5, memory)))
	}
	n.recent = [2]float64{wheel, n.recent[0]}

	// A filter that is too slow for the road is surprised the same way again and again, and
	// one that is too quick hardly at all. Steer it to where drift has variance 1.
	keep := 1 - series.Blend(dt, driftMemory)
	n.drift = keep*n.drift + math.Sqrt(1-keep*keep)*surprise
	usual := n.usual(onMap)
	*usual = clamp(*usual*math.Exp(pace*dt*(min(n.drift*n.drift, 6)-1)), smoothest, roughest)
}

// roadChange is how fast the unmapped force may be changing now. It leaps while the wheel
// keeps surprising the model in one direction, as it does at the foot of an unknown hill.
func (n *noise) roadChange(onMap bool) float64 {
	const chance, leap = 3, 8 // drift² stays under chance 92% of the time
	return min(*n.usual(onMap)*(1+leap*max(0, n.drift*n.drift-chance)), sharpest)
}

// quickness is the bandwidth in rad/s at which the estimate follows the road off the map.
func (n *noise) quickness(tick float64) float64 {
	return math.Sqrt(math.Sqrt(n.bare / (n.wheelVariance * tick)))
}

// explained is near 1 where the map accounts for the road, and 0 where the vehicle has to feel it.
func (n *noise) explained(onMap bool) float64 {
	if !onMap {
		return 0
	}
	const half = 0.002
	return half / (half + n.mapped)
}
