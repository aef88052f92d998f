package road

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// band is a symmetric band matrix, and after factor its Cholesky factor U. A place on a
// road is tied only to its neighbours, so the work grows with its length and no faster.
type band struct {
	n, width int
	data     []float64 // row i holds columns i to i+width-1
}

func newBand(n, width int) *band { return &band{n, width, make([]float64, n*width)} }

func (b *band) clear() { clear(b.data) }

// row returns row i from its diagonal on.
func (b *band) row(i int) []float64 { return b.data[i*b.width:][:min(b.width, b.n-i)] }

func (b *band) add(i, right int, value float64) { b.data[i*b.width+right] += value }

// tie adds a penalty on the difference between unknowns i and i+1.
func (b *band) tie(i int, weight float64) {
	b.add(i, 0, weight)
	b.add(i+1, 0, weight)
	b.add(i, 1, -weight)
}

// factor replaces the matrix by U. It reports whether the matrix was positive definite.
func (b *band) factor() bool {
	_, ok := lapack64.Pbtrf(blas64.SymmetricBand{Uplo: blas.Upper, N: b.n, K: b.width - 1, Stride: b.width, Data: b.data})
	return ok
}

// solve replaces x by (UᵀU)⁻¹x.
func (b *band) solve(x []float64) {
	u := blas64.TriangularBand{Uplo: blas.Upper, Diag: blas.NonUnit, N: b.n, K: b.width - 1, Stride: b.width, Data: b.data}
	lapack64.Pbtrs(u, blas64.General{Rows: b.n, Cols: 1, Stride: 1, Data: x})
}

// forward replaces x by U⁻ᵀx. It works on whole rows of x, which is several times faster
// than LAPACK's one column at a time.
func (b *band) forward(x *mat.Dense) {
	for i := range b.n {
		u, done := b.row(i), x.RawRowView(i)
		floats.Scale(1/u[0], done)
		for k := 1; k < len(u); k++ {
			floats.AddScaled(x.RawRowView(i+k), -u[k], done)
		}
	}
}

// backward replaces x by U⁻¹x.
func (b *band) backward(x *mat.Dense) {
	for i := b.n - 1; i >= 0; i-- {
		u, row := b.row(i), x.RawRowView(i)
		for k := 1; k < len(u); k++ {
			floats.AddScaled(row, -u[k], x.RawRowView(i+k))
		}
		floats.Scale(1/u[0], row)
	}
}

// invert fills out with the entries of (UᵀU)⁻¹ that lie inside the band, by Takahashi's recurrence.
func (b *band) invert(out *band) {
	for i := b.n - 1; i >= 0; i-- {
		u, row := b.row(i), out.row(i)
		clear(row)
		for k := 1; k < len(u); k++ {
			below := out.row(i + k)[:len(u)-k]
			floats.AddScaled(row[k:], u[k], below)
			row[k] += floats.Dot(u[k+1:], below[1:])
		}
		floats.Scale(-1/u[0], row)
		row[0] = (1/u[0] - floats.Dot(u[1:], row[1:])) / u[0]
	}
}
