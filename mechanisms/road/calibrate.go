package road

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// gainTolerance is how far payload and wear move an engine from its data sheet.
const gainTolerance = 0.15

// tolerances returns the standard deviation of each part of a trip's calibration before any
// data is seen. They anchor the fit: at a steady speed, a weaker engine and a flatter road
// explain a pass equally well.
func (w *witness) tolerances() [calibrations]float64 {
	spec := &w.newest.Spec
	loose := w.looseness()
	sigma := [calibrations]float64{
		driveGain: gainTolerance * loose,
		brakeGain: gainTolerance * loose,
		// Tight, since a tailwind raises the speed and would pass for less drag.
		dragGain:   0.05,
		offset:     0.04 * loose, // 0.004 of rolling resistance between one tyre and another
		delayError: 0.15*spec.Delay + 0.005,
		lagError:   0.15*spec.Lag + 0.005,
	}
	if spec.Engine.Meter != nil {
		sigma[driveGain] = 0.03 // only the mass is in doubt
	}
	if w.pinned {
		sigma[driveGain], sigma[brakeGain] = pinnedTolerance, pinnedTolerance
	}
	return sigma
}

// looseness is 1 for a sound data sheet. One that leaves more unexplained than a strong wind
// would, as when it is read through a car's throttle plate, is a looser anchor.
func (w *witness) looseness() float64 {
	const strongWind = 0.06 // m/s²
	return max(1, w.gust/strongWind)
}

// scatter is how far the trips' gains and offsets lie from their data sheets, as a variance over that
// of their tolerances. What they all have in common cannot be seen, and is taken to be as large as what
// can. The tolerances count as a third of a trip, so they stand where there is only one.
func (f *fit) scatter() float64 {
	squares, seen := 0.0, map[int]bool{}
	for _, w := range f.witnesses {
		if !seen[w.own] && (w.outdated == nil || slices.Contains(w.outdated, false)) {
			seen[w.own] = true
			for _, part := range [...]int{driveGain, offset} {
				z := f.calibration(w)[part] / w.tolerances()[part]
				squares += z * z / 2
			}
		}
	}
	const prior = 1.0 / 3
	return (prior + squares) / (prior + float64(len(seen)-1))
}

// anchor adds what is known of the calibrations and shifts beforehand.
func (f *fit) anchor() {
	add := func(i, j int, value float64) { f.restRest.SetSym(i, j, f.restRest.At(i, j)+value) }
	anchored := map[int]bool{}
	for _, w := range f.witnesses {
		if !anchored[w.own] {
			anchored[w.own] = true
			for i, sigma := range w.tolerances() {
				add(w.own+i, w.own+i, 1/(sigma*sigma))
			}
		}
		// A pass is placed by the mean of its fixes, whose error falls as they decorrelate.
		whole := w.accuracy * w.accuracy / max(1, w.duration()/(2*fixMemory))
		stiffness := 1 / (0.1 * w.accuracy * w.accuracy)
		for k := w.shifts; k < w.shifts+w.knots; k++ {
			add(k, k, 1/(whole*float64(w.knots)))
			if k > w.shifts {
				add(k-1, k-1, stiffness)
				add(k, k, stiffness)
				add(k-1, k, -stiffness)
			}
		}
	}
}

// calibrate solves for the calibrations and shifts while leaving the road free to be anything.
//
// Drivers press harder on hills, so position confounds throttle and acceleration. A free road
// adjusts for position: a vehicle is judged only against other passes at the same place. Any
// preference for a smooth road here would be met by shrinking every engine.
func (f *fit) calibrate() bool {
	const free = 100 // (m/s²)² from node to node: only enough to keep the matrix definite
	if !f.factor(func(int) float64 { return free }) {
		return false
	}
	f.scratch.Copy(f.roadRest)
	f.factored.forward(f.scratch)
	var precision mat.SymDense
	precision.SymRankK(f.restRest, -1, f.scratch.T())

	data := mat.NewDense(len(f.roadData), 1, append([]float64(nil), f.roadData...))
	f.factored.forward(data)
	var rest mat.VecDense
	rest.MulVec(f.scratch.T(), data.ColView(0))
	rest.SubVec(mat.NewVecDense(len(f.restData), f.restData), &rest)

	var factored mat.Cholesky
	if !factored.Factorize(&precision) || !usable(factored.InverseTo(&f.covariance)) {
		return false
	}
	f.brace(&precision)
	return factored.Factorize(&precision) && usable(factored.SolveVecTo(mat.NewVecDense(len(f.unknowns), f.unknowns), &rest))
}

// usable passes gonum's warning of a large condition number, which comes from the unknowns'
// unlike units and does no harm to a Cholesky factorisation.
func usable(err error) bool {
	var condition mat.Condition
	return err == nil || errors.As(err, &condition) && !math.IsInf(float64(condition), 0)
}

// brace holds actuators to their data sheets where the evidence against that is no more than noise.
//
// Passes that were driven alike differ only by gusts and by how their drivers answered them. A
// driver feels a gust sooner than the samples show it, so more throttle seems to come with less
// acceleration. Each equation thus pulls the actuator toward weak and slow, and thousands outweigh any
// fixed anchor. Real evidence comes from passes that accelerate differently, and the brace gives
// way to it. It is no knowledge, so it is left out of the uncertainty.
func (f *fit) brace(precision *mat.SymDense) {
	// In simulation, a stiffer brace hides real payloads and a softer one lets identical laps shrink.
	const stiffness = 0.5
	for _, part := range [...]int{driveGain, brakeGain, delayError, lagError} {
		// In units of the part's tolerance, noise tells of each part about equally.
		weight := func(w *witness) float64 {
			scale := gainTolerance / w.tolerances()[part]
			if part == brakeGain {
				return scale * scale * w.brakingMisfit
			}
			return scale * scale * w.misfit
		}
		var noise float64
		for _, w := range f.witnesses {
			noise += weight(w)
		}
		for _, w := range f.witnesses {
			i := w.own + part
			precision.SetSym(i, i, precision.At(i, i)+stiffness*weight(w)*noise/(noise+1/f.covariance.At(i, i)))
		}
	}
}

// pinnedTolerance holds a gain at its data sheet against any evidence.
const pinnedTolerance = 1e-3

// pinCollapsed looks for a fit that has switched the engines off. If passes move alike while their
// data sheets disagree, gains of 0 explain them perfectly, with a flat road. A vehicle that is
// really weak differs: what is left of its gain then stands out from the noise.
func (f *fit) pinCollapsed() {
	var noise float64
	for _, w := range f.witnesses {
		noise += w.misfit
	}
	for _, w := range f.witnesses {
		i := w.own + driveGain
		gain := 1 + f.unknowns[i]
		if gain < 0.5 && w.looseness() == 1 && gain*math.Abs(gain)/f.covariance.At(i, i) < noise/2+9 {
			w.pinned = true
		}
	}
}

// factor factors the road's normal matrix under a prior on the change from each node to the next.
func (f *fit) factor(variance func(node int) float64) bool {
	copy(f.factored.data, f.roadRoad.data)
	for i := range f.factored.n - 1 {
		f.factored.tie(i, 1/variance(i))
	}
	f.factored.add(0, 0, 1e-6) // a level for a road that no equation touches
	return f.factored.factor()
}
