package place

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// cells samples a shrunk picture on the grid. Half of a look's bits are taken in the upper half of
// each cell and half in the lower, so that they repeat one another less.
type cells struct{ near, around blur }

var upperCells, lowerCells = newCells(0.25), newCells(0.75)

func newCells(depth float64) cells {
	const near, around = 1.2, 4.5 // pixels
	return cells{newBlur(near, depth), newBlur(around, depth)}
}

// contrast returns how much each cell stands out from its surroundings. What all pictures of a
// road share, such as the sky above the ground, mostly drops out.
func (c cells) contrast(pixels []float64) *mat.Dense {
	plane := mat.NewDense(height, width, pixels)
	near := c.near.of(plane)
	near.Sub(near, c.around.of(plane))
	return near
}

// blur is a Gaussian one, taken only at the grid's points.
type blur struct{ down, across *mat.Dense }

func newBlur(sigma, depth float64) blur {
	weights := func(points, pixels int, offset float64) *mat.Dense {
		m := mat.NewDense(points, pixels, nil)
		for point := range points {
			row, centre := m.RawRowView(point), (float64(point)+offset)*float64(pixels/points)-0.5
			for p := range row {
				row[p] = math.Exp(-math.Pow((float64(p)-centre)/sigma, 2)/2) + 1e-30 // no denormals, which are slow
			}
			floats.Scale(1/floats.Sum(row), row)
		}
		return m
	}
	return blur{weights(rows, height, depth), weights(columns, width, 0.5)}
}

func (b blur) of(plane *mat.Dense) *mat.Dense {
	var half, whole mat.Dense
	half.Mul(b.down, plane)
	whole.Mul(&half, b.across.T())
	return &whole
}
