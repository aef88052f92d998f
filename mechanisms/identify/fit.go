package identify

import (
	"math"

	"roadforce/mechanisms/series"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var (
	// usual and doubt are a prior so wide that it only holds what a drive says nothing about.
	usual = actuator{driveGain: 1, brakeGain: 1, delay: 0.1, lag: 0.2}
	doubt = actuator{driveGain: 3, brakeGain: 3, driveBand: 0.1, brakeBand: 0.1, delay: 1, lag: 1}
	// least, most and stride keep the search where the model has a meaning and is about linear.
	least  = actuator{driveGain: 0.01, brakeGain: 0.01, driveBand: -0.1, brakeBand: -0.1, delay: -0.05, lag: 0}
	most   = actuator{driveGain: 100, brakeGain: 100, driveBand: 0.6, brakeBand: 0.6, delay: 3, lag: 10}
	stride = actuator{driveGain: 2, brakeGain: 2, driveBand: 0.1, brakeBand: 0.1, delay: 0.1, lag: 0.2}
)

// fit is a Gauss-Newton search over the actuator, with the road solved anew for each.
type fit struct {
	*ground
	values, sigmas actuator
	misfit         float64 // m/s²

	// At the last step: what the road left of the data, and of its derivative by each parameter.
	left       []float64
	evidence   [parameters][]float64
	covariance mat.SymDense // in units of the misfit squared
}

func solve(d *data) (*fit, bool) {
	// The road stays evenly stiff until the actuator is about right, or it would take the actuator's
	// steps for edges of its own.
	const even, rounds = 6, 16
	f := &fit{ground: newGround(d)}
	if !f.factor() {
		return nil, false
	}
	f.values = f.start()
	for round := range rounds {
		accel := f.road(f.values)
		nodes, left := f.fit(accel)
		if f.misfit = spread(left); round >= even {
			if f.reweigh(nodes, left, f.misfit); !f.factor() {
				return nil, false
			}
		}
		if !f.step(accel) {
			return nil, false
		}
	}
	f.judge()
	return f, true
}

// start tries dead times, since a search that begins a pulse away from the truth would stay there.
func (f *fit) start() actuator {
	const longest, step = 1.5, 0.1 // s
	best, bestScore := usual, 0.0
	idle := usual
	idle[driveGain], idle[brakeGain] = 0, 0
	seen := f.road(idle)
	for a := usual; a[delay] <= longest; a[delay] += step {
		pushed := floats.SubTo(make([]float64, len(seen)), seen, f.road(a))
		_, left := f.fit(pushed)
		gain := f.dot(left, seen) / f.dot(left, pushed)
		if score := gain * f.dot(left, seen); gain > 0 && score > bestScore {
			best, bestScore = a, score
			best[driveGain], best[brakeGain] = gain, gain
		}
	}
	return best
}

// step moves the values, given the acceleration that they leave to the road.
func (f *fit) step(accel []float64) bool {
	const nudge = 1e-3 // far above the rounding of Unix time, and far below any uncertainty that matters
	n := int(parameters)
	normal, gradient := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	_, f.left = f.fit(accel)
	for p := range parameters {
		nudged := f.values
		nudged[p] += nudge
		slope := f.road(nudged)
		floats.Sub(slope, accel)
		floats.Scale(1/nudge, slope)
		_, f.evidence[p] = f.fit(slope)
		for q := range p + 1 {
			normal.SetSym(int(q), int(p), f.dot(f.evidence[q], slope))
		}
		prior := f.misfit * f.misfit / (doubt[p] * doubt[p])
		normal.SetSym(int(p), int(p), normal.At(int(p), int(p))+prior)
		gradient.SetVec(int(p), f.dot(f.left, slope)+prior*(f.values[p]-usual[p]))
	}
	var factored mat.Cholesky
	if !factored.Factorize(normal) || factored.InverseTo(&f.covariance) != nil {
		return false
	}
	var change mat.VecDense
	change.MulVec(&f.covariance, gradient)
	excess := 1.0
	for p := range parameters {
		excess = max(excess, math.Abs(change.AtVec(int(p)))/stride[p])
	}
	for p := range parameters {
		f.values[p] = max(least[p], min(most[p], f.values[p]-change.AtVec(int(p))/excess))
	}
	return true
}

// judge finds the uncertainties, from chance and from bias.
//
// Noise is what the misfit would do if each equation's were its own. Scatter is how much stretches of
// the drive really disagree. They overlap, but both count, since the reweighted road flatters each.
//
// Bias is the harm that a driver can do by answering the misfit, as one does who feels a gust or a
// hill before the samples show it. That does not average away: it goes as the misfit's variance over
// that of the evidence, so only a lively throttle makes it small.
func (f *fit) judge() {
	const stretch = 20 // equations: 4 s, which outlasts a pulse and a gust
	var scatter actuator
	for from := 0; from < len(f.left); from += stretch {
		var pull actuator
		for k := from; k < min(from+stretch, len(f.left)); k++ {
			for p := range parameters {
				pull[p] += f.weights[k] * f.left[k] * f.evidence[p][k]
			}
		}
		var moved mat.VecDense
		moved.MulVec(&f.covariance, mat.NewVecDense(len(pull), pull[:]))
		for p := range parameters {
			scatter[p] += math.Pow(moved.AtVec(int(p)), 2)
		}
	}
	effort := make([]float64, len(f.left))
	floats.AddScaled(effort, f.values[driveGain], f.evidence[driveGain])
	floats.AddScaled(effort, f.values[brakeGain], f.evidence[brakeGain])
	// A wheel sensor's noise is nothing that a driver feels. It enters neighbouring equations with
	// opposite signs, so their mean holds little of it.
	felt := make([]float64, len(f.left))
	for k := 1; k < len(felt)-1; k++ {
		felt[k] = (f.weights[k-1]*f.left[k-1] + 2*f.weights[k]*f.left[k] + f.weights[k+1]*f.left[k+1]) / 4
	}
	const lost = 2 // that mean also halves the variance of a push as brief as an equation
	bias := lost * floats.Dot(felt, felt) / f.dot(effort, effort)
	response := f.values[delay] + f.values[lag]
	size := actuator{driveGain: f.values[driveGain], brakeGain: f.values[brakeGain], delay: response, lag: response}
	// The wheel's scale, and so each gain, is off by the corners that chords cut, and by the
	// wander of the fixes at either end of the road.
	const cutCorners = 0.003
	scaleError := cutCorners + 2*f.accuracy/f.metres
	floor := actuator{driveGain: scaleError * size[driveGain], brakeGain: scaleError * size[brakeGain]}
	for p := range parameters {
		noise := f.misfit * f.misfit * f.covariance.At(int(p), int(p))
		f.sigmas[p] = math.Hypot(math.Sqrt(noise+scatter[p]), math.Hypot(bias*size[p], floor[p]))
	}
}

// spread is a standard deviation from the median size, which outliers do not move.
func spread(values []float64) float64 {
	const (
		normal = 1.4826 // standard deviations in a median absolute deviation
		finest = 0.005  // m/s²; no model of a vehicle is better, even where a simulator has no noise
	)
	sizes := make([]float64, len(values))
	for i, v := range values {
		sizes[i] = math.Abs(v)
	}
	return max(finest, normal*series.Median(sizes))
}
