package road

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestBandAgreesWithDenseAlgebra(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 6).Draw(t, "width")
		n := rapid.IntRange(width, 20).Draw(t, "n")
		b, dense := newBand(n, width), mat.NewDense(n, n, nil)
		for i := range n {
			for k := range b.row(i) {
				value := rapid.Float64Range(-1, 1).Draw(t, "entry")
				if k == 0 {
					value += 2 * float64(width)
				}
				b.add(i, k, value)
				dense.Set(i, i+k, value)
				dense.Set(i+k, i, value)
			}
		}
		var want mat.Dense
		if want.Inverse(dense) != nil || !b.factor() {
			t.Fatal("not positive definite")
		}
		inverse, solved := newBand(n, width), mat.NewDense(n, n, nil)
		b.invert(inverse)
		for i := range n {
			solved.Set(i, i, 1)
			for k, got := range inverse.row(i) {
				if math.Abs(got-want.At(i, i+k)) > 1e-12 {
					t.Fatalf("entry %d, %d of the inverse is %g, want %g", i, i+k, got, want.At(i, i+k))
				}
			}
		}
		b.forward(solved)
		if b.backward(solved); !mat.EqualApprox(solved, &want, 1e-12) {
			t.Fatal("forward then backward is not the inverse")
		}
	})
}
