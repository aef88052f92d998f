package road

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The unknowns of one trip's calibration, as departures from its data sheet.
const (
	driveGain = iota
	brakeGain
	dragGain
	offset     // the vehicle's own rolling resistance, and the wind; m/s²
	delayError // s
	lagError   // s
	calibrations
)

// reach is how many consecutive nodes of the road one equation can hold.
const reach = 20

// equation says that a change of speed, less what the data sheet explains, is
//
//	road · (the road's nodes from first on) + own · (the trip's calibration) + noise.
type equation struct {
	change float64
	first  int
	road   [reach]float64
	own    [calibrations]float64
}

// slide moves the equation's window of nodes on to begin at first. What falls off the back is
// given to the oldest node left, which changes nothing where the road is even.
func (e *equation) slide(first int) {
	by := min(first-e.first, reach)
	if by <= 0 {
		return
	}
	dropped := floats.Sum(e.road[:by])
	copy(e.road[:], e.road[by:])
	clear(e.road[reach-by:])
	e.road[0] += dropped
	e.first = first
}

// add adds scale times another equation with the same window.
func (e *equation) add(scale float64, other *equation) {
	e.change += scale * other.change
	floats.AddScaled(e.road[:], scale, other.road[:])
	floats.AddScaled(e.own[:], scale, other.own[:])
}

func (e *equation) scale(by float64) {
	e.change *= by
	floats.Scale(by, e.road[:])
	floats.Scale(by, e.own[:])
}

// over applies the equation's weights to a value for each node.
func (e *equation) over(nodes []float64) float64 {
	return floats.Dot(e.road[:], nodes[e.first:][:reach])
}

// residual is what a road and a calibration leave unexplained.
func (e *equation) residual(road, own []float64) float64 {
	return e.change - e.over(road) - floats.Dot(e.own[:], own)
}

// between sets e to the equation of two consecutive samples, which ran from node position
// x[0] to x[1] and on to x[2]. Its window never moves back.
func (e *equation) between(a, b *motion, x [3]float64) {
	*e = equation{first: max(e.first, int(max(x[0], x[1], x[2]))+2-reach)}
	e.own = [calibrations]float64{
		driveGain:  a.drive.rise + b.drive.fall,
		brakeGain:  -a.brake.rise - b.brake.fall,
		dragGain:   -a.drag.rise - b.drag.fall,
		offset:     (a.duration + b.duration) / 2,
		delayError: a.effort - b.effort,
		lagError:   a.lagged - b.lagged,
	}
	e.change = b.speed - a.speed - e.own[driveGain] - e.own[brakeGain] - e.own[dragGain]
	e.spread(x[0], x[1], a.duration)
	e.spread(x[2], x[1], b.duration)
}

// spread shares a duration among the nodes on the way from one position to another, under a
// weight that rises from 0 to 1.
func (e *equation) spread(from, to, duration float64) {
	steps := 3 * math.Ceil(math.Abs(to-from)+0.01)
	for step := 0.5; step < steps; step++ {
		progress := step / steps
		x := max(0, from+(to-from)*progress-float64(e.first))
		node, weight := int(x), progress*duration/steps
		e.road[node] += weight * (float64(node+1) - x)
		e.road[node+1] += weight * (x - float64(node))
	}
}

// gustMemory is how long a force that no map can know persists, in seconds.
const gustMemory = 2.0

// whitener turns the equations of consecutive samples into ones with independent errors of
// unit variance. Their raw errors are not independent: neighbours share a sample's speed noise,
// and a gust lasts. A driver reacts to both, so least squares on raw equations would blame
// the engine. This is a Kalman filter over the two, whose state is linear in the unknowns.
type whitener struct {
	speedNoise, gustSize float64

	noise, gust                  equation
	noiseVar, gustVar, noiseGust float64
}

// restart begins a run of equations with a sample of the given duration.
func (w *whitener) restart(duration float64) {
	w.noise, w.gust = equation{}, equation{}
	w.noiseVar, w.gustVar, w.noiseGust = w.speedNoise*w.speedNoise/duration, w.gustSize*w.gustSize, 0
}

// whiten replaces e, whose second sample has the given duration, by its innovation.
func (w *whitener) whiten(e *equation, duration float64) {
	h, fresh := e.own[offset], w.speedNoise*w.speedNoise/duration
	keep := math.Exp(-h / gustMemory)
	w.gust.scale(keep)
	w.gustVar = keep*keep*w.gustVar + (1-keep*keep)*w.gustSize*w.gustSize
	w.noiseGust *= keep

	w.noise.slide(e.first)
	w.gust.slide(e.first)
	e.add(1, &w.noise)
	e.add(-h, &w.gust)
	variance := fresh + w.noiseVar - 2*h*w.noiseGust + h*h*w.gustVar
	withGust := h*w.gustVar - w.noiseGust

	w.noise = *e
	w.noise.scale(fresh / variance)
	w.gust.add(withGust/variance, e)
	w.noiseVar = fresh - fresh*fresh/variance
	w.gustVar -= withGust * withGust / variance
	w.noiseGust = -fresh * withGust / variance
	e.scale(1 / math.Sqrt(variance))
}
