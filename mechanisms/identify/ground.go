package identify

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// ground is the road's side of the fit: a slope and a rolling resistance at each node, in that
// order, with straight lines in between.
type ground struct {
	*data
	spacing  float64
	weights  []float64 // of each equation
	ties     []float64 // of each unknown to the same one at the next node
	factored mat.BandCholesky
}

// newGround puts nodes as far apart as an equation is long.
func newGround(d *data) *ground {
	g := &ground{data: d, spacing: 2 * window * d.speed, weights: make([]float64, len(d.equations))}
	g.ties = make([]float64, 2*(int(d.metres/g.spacing)+1))
	for i := range g.weights {
		g.weights[i] = 1
	}
	for i := range g.ties {
		g.ties[i] = 1
	}
	return g
}

// terms returns an equation's factors of four unknowns, from the first on.
func (g *ground) terms(e equation) (first int, factors [4]float64) {
	node, share := math.Modf(e.along / g.spacing)
	return 2 * int(node), [4]float64{e.way * (1 - share), 1 - share, e.way * share, share}
}

// factor prepares fit for the present weights and ties.
func (g *ground) factor() bool {
	normal := mat.NewSymBandDense(len(g.ties)+2, 3, nil)
	add := func(i, j int, v float64) { normal.SetSymBand(i, j, normal.At(i, j)+v) }
	for k, e := range g.equations {
		first, factors := g.terms(e)
		for i, a := range factors {
			for j := i; j < len(factors); j++ {
				add(first+i, first+j, g.weights[k]*a*factors[j])
			}
		}
	}
	for i, tie := range g.ties {
		add(i, i, tie)
		add(i+2, i+2, tie)
		add(i, i+2, -tie)
	}
	return g.factored.Factorize(normal)
}

// fit returns the road that best explains an acceleration for each equation, and what it leaves.
func (g *ground) fit(accel []float64) (nodes, left []float64) {
	nodes, left = make([]float64, len(g.ties)+2), make([]float64, len(accel))
	for k, e := range g.equations {
		first, factors := g.terms(e)
		for i, a := range factors {
			nodes[first+i] += g.weights[k] * a * accel[k]
		}
	}
	solution := mat.NewVecDense(len(nodes), nodes)
	_ = g.factored.SolveVecTo(solution, solution) // it only warns of a condition number
	for k, e := range g.equations {
		first, factors := g.terms(e)
		left[k] = accel[k]
		for i, a := range factors {
			left[k] -= a * nodes[first+i]
		}
	}
	return nodes, left
}

// reweigh discounts the equations that fit badly, stiffens the road where it is even and frees it at
// its edges. Both are Cauchy weights, on the scale of the misfit.
func (g *ground) reweigh(nodes, left []float64, misfit float64) {
	const (
		outlier  = 2.385 // misfits: 95% efficient on normal noise
		stiffest = 50    // which averages an even road over about five nodes
	)
	for k, r := range left {
		x := r / (outlier * misfit)
		g.weights[k] = 1 / (1 + x*x)
	}
	for i := range g.ties {
		x := (nodes[i+2] - nodes[i]) / misfit
		g.ties[i] = 1 / (1.0/stiffest + x*x)
	}
}

// dot is the weighted product of two values for each equation.
func (g *ground) dot(a, b []float64) (sum float64) {
	for k, w := range g.weights {
		sum += w * a[k] * b[k]
	}
	return sum
}
