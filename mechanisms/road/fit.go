package road

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// rounds of the fit. Each moves the passes, and weighs them, by the road of the one before.
	rounds = 5
	// knotSpacing is the number of samples over which a pass's shift may change.
	knotSpacing = 400
	// mostNodes bounds the work of a fit.
	mostNodes = 3 * (sectionCells + 2*marginCells)
	// tails is the degrees of freedom of the Student's t that equations' errors are taken to have.
	tails = 8
)

// fit finds the road along one stretch of a path together with every trip's calibration and
// every pass's shift. The road is linear between evenly spaced nodes.
//
// Its normal equations are
//
//	| roadRoad  roadRest | | road     |   | roadData |
//	| roadRestᵀ restRest | | unknowns | = | restData |
//
// where roadRoad is a narrow band and the rest is small.
type fit struct {
	witnesses []*witness
	nodes     int
	step      float64 // metres between nodes
	block     float64 // nodes in about a second
	blur      float64 // 0 if the samples resolve every edge, and up to 1

	// Each has reach spare nodes at its end, so that any equation's window fits.
	road      []float64
	roughness []float64 // variance of the change from each node to the next
	passes    []int     // how many tell of each node

	unknowns []float64 // calibrations and shifts

	roadRoad, factored, inverse *band
	roadRest, scratch           *mat.Dense
	restRest                    *mat.SymDense
	roadData, restData          []float64
	covariance                  mat.SymDense // of the unknowns, with the road free
}

// fitSection returns the road over length metres as the passes show it. It has no cells if they show none.
func fitSection(passes []*pass, length, cell float64) *section {
	if len(passes) == 0 {
		return &section{}
	}
	f := newFit(passes, length, cell)
	solve := func(judge bool) bool {
		f.assemble(judge)
		return f.calibrate() && f.smooth()
	}
	// Changes are found before any pass is judged by the others. A change also bends the calibrations,
	// so the search is repeated once they have been freed of it.
	solved := solve(false)
	for changed, tries := true, 2; solved && changed && tries > 0; tries-- {
		if changed = f.findChanges(); changed || tries < 2 {
			solved = solve(false)
		}
	}
	for round := 1; solved && round < rounds; round++ {
		f.measureGusts()
		f.pinCollapsed()
		solved = solve(true)
	}
	if !solved {
		return &section{}
	}
	s := f.section()
	for _, w := range f.witnesses {
		s.credits = append(s.credits, f.credit(w))
	}
	return s
}

func newFit(passes []*pass, length, cell float64) *fit {
	f := &fit{}
	finest, coarsest, briefest := math.Inf(1), 0.0, math.Inf(1)
	type era struct {
		tripKey
		number int
	}
	trips, unknowns := map[era]int{}, 0
	for _, p := range passes {
		stride := p.stride()
		finest, coarsest = min(finest, stride), max(coarsest, stride)
		briefest = min(briefest, p.duration()/float64(len(p.along)-1))
		key := era{p.newest.tripKey(), p.era}
		if _, seen := trips[key]; !seen {
			trips[key], unknowns = unknowns, unknowns+calibrations
		}
		w := &witness{pass: p, own: trips[key], shifts: unknowns, knots: 2 + len(p.along)/knotSpacing, gust: calm, doubt: 1}
		f.witnesses, unknowns = append(f.witnesses, w), unknowns+w.knots
	}
	// Nodes follow the finest samples, even below a cell: detail that the road could not hold
	// would be blamed on the engines. Every equation must still fit in its window.
	f.step = max(min(cell, 1.2*finest), 0.9*finest, 3*coarsest/reach, length/mostNodes)
	// A vehicle crosses an edge in about half a second, so slower samples leave its shape open.
	f.blur = min(1, briefest*briefest/(0.5*0.5))
	f.nodes, f.block = int(length/f.step)+2, blockLength(passes, cell)/f.step

	n := f.nodes + reach
	f.road, f.roughness, f.passes = make([]float64, n), make([]float64, n), make([]int, n)
	f.roadRoad, f.factored, f.inverse = newBand(n, reach), newBand(n, reach), newBand(n, reach)
	f.roadRest, f.scratch = mat.NewDense(n, unknowns, nil), mat.NewDense(n, unknowns, nil)
	f.restRest = mat.NewSymDense(unknowns, nil)
	f.roadData, f.restData, f.unknowns = make([]float64, n), make([]float64, unknowns), make([]float64, unknowns)
	floats.AddConst(firstRoughness, f.roughness)
	return f
}

func (f *fit) calibration(w *witness) []float64 { return f.unknowns[w.own:][:calibrations] }

// assemble builds the normal equations. Once there is a road to judge by, it also weighs each
// equation by how well it agrees, and lets passes shift along the road's slope.
func (f *fit) assemble(judge bool) {
	f.roadRoad.clear()
	f.roadRest.Zero()
	f.restRest.Zero()
	clear(f.roadData)
	clear(f.restData)
	clear(f.passes)
	slope := make([]float64, len(f.road))
	for i := 1; i < len(slope)-1; i++ {
		slope[i] = (f.road[i+1] - f.road[i-1]) / (2 * f.step)
	}

	var misses []float64
	for _, w := range f.witnesses {
		told := -1
		misses, w.misfit, w.brakingMisfit = misses[:0], 0, 0
		for l, e := range f.innovations(w) {
			weight := 1 / (w.doubt * w.doubt)
			if judge {
				miss := e.residual(f.road, f.calibration(w))
				misses = append(misses, miss)
				weight *= (tails + 1) / (tails + miss*miss*weight)
				w.note(l, weight*miss*miss)
			}
			f.accumulate(w, l, e, e.over(slope), weight)
			told = f.count(l, told)
		}
		w.doubt = max(1, spread(misses))
	}
	f.anchor()
}

// count notes that a pass tells of the nodes under the middle of an equation, beyond the last
// that it told of. Consecutive equations' middles meet.
func (f *fit) count(l link, told int) int {
	for node := max(told+1, int(math.Ceil((l.x[0]+l.x[1])/2))); float64(node) <= (l.x[1]+l.x[2])/2; node++ {
		f.passes[node]++
		told = node
	}
	return told
}

// accumulate adds one equation, whose change of speed grows by pull for each metre of shift.
func (f *fit) accumulate(w *witness, l link, e *equation, pull, weight float64) {
	const width = calibrations + 2
	var columns [width]int
	var values [width]float64
	for i, value := range e.own {
		columns[i], values[i] = w.own+i, value
	}
	knot, fraction := w.knot(l.sample)
	columns[calibrations], values[calibrations] = knot, pull*(1-fraction)
	columns[calibrations+1], values[calibrations+1] = knot+1, pull*fraction
	change := e.change + pull*w.shift(l.sample, f.unknowns)

	rest := f.roadRest.RawMatrix()
	for i, value := range &e.road {
		value *= weight
		node := e.first + i
		floats.AddScaled(f.roadRoad.row(node)[:reach-i], value, e.road[i:])
		f.roadData[node] += value * change
		row := rest.Data[node*rest.Stride:]
		own, shifts := (*[calibrations]float64)(row[w.own:]), (*[2]float64)(row[knot:])
		for j := range own {
			own[j] += value * values[j]
		}
		shifts[0], shifts[1] = shifts[0]+value*values[calibrations], shifts[1]+value*values[calibrations+1]
	}
	square := f.restRest.RawSymmetric()
	for i, column := range columns {
		f.restData[column] += weight * values[i] * change
		for j := i; j < width; j++ {
			square.Data[column*square.Stride+columns[j]] += weight * values[i] * values[j]
		}
	}
}

// section returns the fitted road with its uncertainty: its own, and what it inherits from
// the calibrations and shifts.
func (f *fit) section() *section {
	f.scratch.Copy(f.roadRest)
	f.factored.forward(f.scratch)
	f.factored.backward(f.scratch)
	f.roadRest.Mul(f.scratch, mat.DenseCopyOf(&f.covariance)) // gonum is slower with a symmetric one

	s, scatter := &section{step: f.step, cells: make([]Cell, f.nodes)}, f.scatter()
	for i := range s.cells {
		variance := f.inverse.row(i)[0] + scatter*floats.Dot(f.scratch.RawRowView(i), f.roadRest.RawRowView(i))
		edge := (f.road[i+1] - f.road[max(i-1, 0)]) / 2
		variance += f.blur * edge * edge
		if f.passes[i] > 0 && math.Abs(f.road[i]) <= SteepestRoad {
			s.cells[i] = Cell{Road: f.road[i], Sigma: math.Sqrt(variance), Passes: f.passes[i]}
		}
	}
	return s
}
