package road

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// tolerances returns the standard deviation of each part of a trip's calibration before any
// data is seen. They anchor the fit: at a steady speed, a weaker engine and a flatter road
// explain a pass equally well.
func (w *witness) tolerances() [calibrations]float64 {
	spec := &w.newest.Spec
	// A data sheet that leaves more unexplained than a strong wind would, as one read through a
	// car's throttle plate does, is no firm anchor either.
	const strongWind = 0.06 // m/s²
	loose := max(1, w.gust/strongWind)
	sigma := [calibrations]float64{
		driveGain: 0.15 * loose, // payload and wear
		brakeGain: 0.15 * loose,
		// Tight, since a tailwind raises the speed and would pass for less drag.
		dragGain:   0.05,
		offset:     0.04 * loose, // 0.004 of rolling resistance between one tyre and another
		delayError: 0.15*spec.Delay + 0.005,
		lagError:   0.15*spec.Lag + 0.005,
	}
	if spec.Engine.Meter != nil {
		sigma[driveGain] = 0.03 // only the mass is in doubt
	}
	return sigma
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
		duration := w.samples[w.first+len(w.along)-1].Time - w.samples[w.first].Time
		whole := w.accuracy * w.accuracy / math.Max(1, duration/(2*fixMemory))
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

	return f.reduced.Factorize(&precision) &&
		f.reduced.SolveVecTo(mat.NewVecDense(len(f.unknowns), f.unknowns), &rest) == nil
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
