package road

import (
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/series"
)

// Bounds on the variance of the road's change from node to node, in (m/s²)².
const (
	firstRoughness = 0.01
	leastRoughness = 1e-6
	mostRoughness  = 4
)

// smooth solves for the road, given the calibrations and shifts, under a prior on its roughness.
func (f *fit) smooth() bool {
	var data mat.VecDense
	data.MulVec(f.roadRest, mat.NewVecDense(len(f.unknowns), f.unknowns))
	data.SubVec(mat.NewVecDense(len(f.road), f.roadData), &data)
	for range 2 {
		if !f.factor(func(node int) float64 { return f.roughness[node] }) {
			return false
		}
		copy(f.road, data.RawVector().Data)
		f.factored.solve(f.road)
		f.factored.invert(f.inverse)
		f.roughen()
	}
	return true
}

// roughen estimates the prior from the road that it gave (MacKay's evidence update).
//
// Roads run evenly and then change: a kerb, the foot of a ramp, tarmac into gravel. So each place
// has its own roughness, which flattens noise and keeps edges sharp. Where the road barely stands
// out from the noise, that would turn outliers into edges, and all places share one instead.
func (f *fit) roughen() {
	squares, evidence := make([]float64, len(f.road)-1), make([]float64, len(f.road)-1)
	told := func(i int) bool { return f.passes[i] > 0 && f.passes[i+1] > 0 }
	// A little of the first guess is kept, for when there is no evidence at all.
	const inertia = 1e-4
	allSquares, allEvidence := inertia*firstRoughness, inertia
	for i := range squares {
		if told(i) {
			change, here := f.road[i+1]-f.road[i], f.inverse.row(i)
			squares[i] = change * change
			// The share of this change that the data, and not the prior, decided.
			evidence[i] = max(0, 1-(here[0]-2*here[1]+f.inverse.row(i + 1)[0])/f.roughness[i])
			allSquares, allEvidence = allSquares+squares[i], allEvidence+evidence[i]
		}
	}
	shared, weight := allSquares/allEvidence, inertia/100+f.murk()
	for i := range squares {
		// Equations barely touch the nodes that they do not tell of, which would otherwise
		// be free to explain any error.
		rough := min(shared, firstRoughness)
		if told(i) {
			sum, total := weight*shared, weight
			for j := max(0, i-1); j <= min(len(squares)-1, i+1); j++ {
				sum, total = sum+squares[j], total+evidence[j]
			}
			rough = sum / total
		}
		f.roughness[i] = max(leastRoughness, min(mostRoughness, rough))
	}
}

// murk is the evidence that a place must have to depart from the shared roughness. It is about
// 1 where the road varies by four times the noise, and falls away quickly in clearer data.
func (f *fit) murk() float64 {
	var known, gusts []float64
	for i, passes := range f.passes {
		if passes > 0 {
			known = append(known, f.road[i])
		}
	}
	for _, w := range f.witnesses {
		gusts = append(gusts, w.gust)
	}
	if len(known) < 2 {
		return 1
	}
	gust := series.Median(gusts)
	ratio := 16 * gust * gust / (stat.Variance(known, nil) + gust*gust/100)
	return ratio * ratio
}
