package causal

import (
	"math"
	"testing"
)

func TestTheTextbookCounterfactual(t *testing.T) {
	const x, h, y = 0, 1, 2
	m := Model{x: nil, h: func(v []float64) float64 { return 0.5 * v[x] }, y: func(v []float64) float64 { return 0.7*v[x] + 0.4*v[h] }}
	if got := m.Run(m.Noise([]float64{0.5, 1, 1.5}), map[int]float64{h: 2})[y]; math.Abs(got-1.9) > 1e-12 {
		t.Errorf("Y would have been %v", got)
	}
}
