package road

import "gonum.org/v1/gonum/mat"

// Bounds on the variance of the road's change from node to node, in (m/s²)².
const (
	firstRoughness = 0.01
	leastRoughness = 1e-6
	mostRoughness  = 4
)

// smooth solves for the road, given the calibrations and shifts.
//
// Roads run evenly and then change: a kerb, the foot of a ramp, tarmac into gravel. So the
// roughness that the prior allows is itself estimated at each place, from the changes found
// around it (MacKay's evidence update). Noise is flattened, and edges stay sharp.
func (f *fit) smooth() bool {
	n := len(f.road)
	var data mat.VecDense
	data.MulVec(f.roadRest, mat.NewVecDense(len(f.unknowns), f.unknowns))
	data.SubVec(mat.NewVecDense(n, f.roadData), &data)

	squares, evidence := make([]float64, n-1), make([]float64, n-1)
	for range 2 {
		if !f.factor(func(node int) float64 { return f.roughness[node] }) {
			return false
		}
		copy(f.road, data.RawVector().Data)
		f.factored.solve(f.road)
		f.factored.invert(f.inverse)

		for i := range squares {
			change, here := f.road[i+1]-f.road[i], f.inverse.row(i)
			squares[i] = change * change
			// The share of this change that the data, and not the prior, decided.
			evidence[i] = max(0, 1-(here[0]-2*here[1]+f.inverse.row(i + 1)[0])/f.roughness[i])
		}
		for i := range squares {
			if f.passes[i] == 0 || f.passes[i+1] == 0 {
				// Equations barely touch these nodes, and would use them to explain any error.
				f.roughness[i] = firstRoughness
				continue
			}
			// A little of the old value is kept, for where there is no evidence at all.
			const inertia = 1e-4
			sum, weight := inertia*f.roughness[i], inertia
			for j := max(0, i-1); j <= min(len(squares)-1, i+1); j++ {
				sum, weight = sum+squares[j], weight+evidence[j]
			}
			f.roughness[i] = max(leastRoughness, min(mostRoughness, sum/weight))
		}
	}
	return true
}
