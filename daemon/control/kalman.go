package control

import "math"

// What the estimator tracks.
const (
	along      = iota // distance along the path, m
	speed             // m/s
	gust              // a passing force that no map can know, m/s²
	unmapped          // the road's force, less what the map says of it, m/s²
	trend             // how fast unmapped is changing, m/s³
	driveGain         // real over data sheet
	brakeGain         // real over data sheet
	dragGain          // real over data sheet
	delay             // s
	lag               // s
	wheelScale        // reading over true speed
	fixBias           // the fixes' slow error along the path, m
	mapShift          // how far ahead in the map the true place lies, m
	trust             // the share of the map that the vehicle feels
	states
)

type vector [states]float64

func (v *vector) dot(w *vector) (sum float64) {
	for i := range v {
		sum += v[i] * w[i]
	}
	return sum
}

// kalman is the algebra of a Kalman filter, on arrays so that it never allocates.
type kalman struct {
	x vector
	p [states]vector
}

// reset makes a state independent of the others, with a new value and standard deviation.
func (k *kalman) reset(i int, value, sigma float64) {
	k.scale(i, 0)
	k.x[i], k.p[i][i] = value, sigma*sigma
}

// scale multiplies a state's errors by a factor.
func (k *kalman) scale(i int, factor float64) {
	for j := range k.p {
		k.p[i][j] *= factor
		k.p[j][i] *= factor
	}
}

// wander steps a state that fades to 0 by the factor keep, and has the lasting deviation sigma.
func (k *kalman) wander(i int, keep, sigma float64) {
	k.x[i] *= keep
	k.scale(i, keep)
	k.p[i][i] += (1 - keep*keep) * sigma * sigma
}

// times returns P·h.
func (k *kalman) times(h *vector) (ph vector) {
	for i := range k.p {
		ph[i] = k.p[i].dot(h)
	}
	return ph
}

// advance adds change to state i, where gradient is the change's derivative by every state.
func (k *kalman) advance(i int, change float64, gradient *vector) {
	k.x[i] += change
	pg := k.times(gradient)
	for j, c := range pg {
		k.p[i][j] += c
		k.p[j][i] += c
	}
	k.p[i][i] += gradient.dot(&pg)
}

// update takes a measurement with gradient h and noise of the given variance, which differs
// by miss from what was expected. It returns the miss in standard deviations.
// A miss past limit deviations counts as one at the limit, so that no single glitch can throw the filter.
func (k *kalman) update(h *vector, miss, variance, limit float64) float64 {
	ph := k.times(h)
	variance += h.dot(&ph)
	surprise := miss / math.Sqrt(variance)
	if math.Abs(surprise) > limit {
		variance *= math.Abs(surprise) / limit
	}
	for i, pi := range ph {
		gain := pi / variance
		k.x[i] += gain * miss
		for j := i; j < states; j++ {
			k.p[i][j] -= gain * ph[j]
			k.p[j][i] = k.p[i][j]
		}
	}
	return clamp(surprise, -limit, limit)
}

func clamp(x, low, high float64) float64 { return max(low, min(high, x)) }
