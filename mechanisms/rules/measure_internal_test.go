package rules

import (
	"math"
	"testing"
)

func TestRateOfRareMishapsIsBinomial(t *testing.T) {
	const usual = 0.02
	deviation := math.Sqrt(usual * (1 - usual))
	r := newRate([]float64{usual / deviation, (usual - 1) / deviation}, []float64{1 - usual, usual})
	for _, share := range []float64{0.05, 0.2, 0.8} {
		want := share*math.Log(share/usual) + (1-share)*math.Log((1-share)/(1-usual))
		if got, _ := r.at((usual - share) / deviation); math.Abs(got/want-1) > 0.02 {
			t.Errorf("at %g: %g nats, want %g", share, got, want)
		}
	}
}

func TestRoundest(t *testing.T) {
	for _, c := range [][3]float64{{1.93, 2.2, 2}, {0.27, 0.31, 0.3}, {5, 6, 6}, {-3, 8, 0}, {-3.4, -3.25, -3.3}, {120, 170, 150}, {0, 1, 1}, {1, 1 + 0x1p-52, 1 + 0x1p-52}} {
		if got, _ := roundest(c[0], c[1]); got != c[2] {
			t.Errorf("above %g and up to %g: %g, want %g", c[0], c[1], got, c[2])
		}
	}
}
