// Package place recognises where a camera is, from a sequence of its pictures.
//
// A picture is boiled down to a Look, which ignores light and resolution. One look says little, so
// Match and Locator follow a run of them through the known places, and say when none fits.
// docs/video.md gives the method.
package place

import (
	"image"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A picture is shrunk to width by height pixels, whatever its shape, and described on a grid.
const (
	width, height = 64, 32
	columns, rows = 32, 8
)

// Look is what is kept of a picture: for each cell of the grid, eight bits that say how its edges and
// its shade differ from those around it. A word is a column, so turning the camera only moves words.
// The zero Look is that of a picture with nothing in it.
//
// Looks are stored, so what the bits mean must never change.
type Look [columns]uint64

// Blank tells whether there was nothing to see, as in the dark or under a lens cap.
func (l *Look) Blank() bool { return *l == Look{} }

// Describe returns a picture's look.
func Describe(picture *image.Gray) Look { return whole.describe(thumbnail(picture)) }

func (f framing) describe(picture *image.Gray) (look Look) {
	const (
		faintest = 0.5 // grey levels of contrast
		black    = 20  // grey levels, below which a camera gives mostly noise
	)
	shade := f.shrink(picture, width, height)
	if pixels := shade.RawMatrix().Data; !(stat.StdDev(pixels, nil) > faintest) {
		return look
	}
	// Light multiplies, so its logarithm drops out of every difference.
	shade.Apply(func(_, _ int, v float64) float64 { return math.Log(v + black) }, shade)

	// An edge counts by the root of its strength, so that a few strong ones do not drown the rest.
	// Twice its angle is the same whichever side is brighter, which snow and shadows change.
	var across, down, upright, slanted, strength [width * height]float64
	for y := range height {
		for x := range width {
			dx := shade.At(y, min(x+1, width-1)) - shade.At(y, max(x-1, 0))
			dy := shade.At(min(y+1, height-1), x) - shade.At(max(y-1, 0), x)
			size := math.Sqrt(dx*dx+dy*dy) + 1e-12
			i, weight, cos, sin := y*width+x, math.Sqrt(size), dx/size, dy/size
			across[i], down[i], strength[i] = weight*cos, weight*sin, weight
			upright[i], slanted[i] = weight*(cos*cos-sin*sin), weight*2*cos*sin
		}
	}
	for _, upper := range [][]float64{upright[:], slanted[:], across[:], down[:]} {
		look.add(upperCells.contrast(upper))
	}
	var rising, falling [width * height]float64
	floats.AddTo(rising[:], upright[:], slanted[:])
	floats.SubTo(falling[:], upright[:], slanted[:])
	for _, lower := range [][]float64{rising[:], falling[:], strength[:], shade.RawMatrix().Data} {
		look.add(lowerCells.contrast(lower))
	}
	return look
}

// add appends a bit to each cell.
func (l *Look) add(cells *mat.Dense) {
	for column := range l {
		for row := range rows {
			if l[column] <<= 1; cells.At(row, column) > 0 {
				l[column] |= 1
			}
		}
	}
}

// Alike is 1 for the same picture, and about 0 for unrelated ones.
func (l *Look) Alike(other *Look) float64 {
	if l.Blank() || other.Blank() {
		return 0
	}
	return 1 - 2*float64(differing(l[:], other[:]))/(64*columns)
}

// widestTurn is a quarter of the picture.
const widestTurn = columns / 4

// turnWeights give each sideways shift the same scatter by chance, and a slight handicap.
var turnWeights = func() (weights [widestTurn + 1]struct{ most, perBit float32 }) {
	const handicap = 0.002 // for each column
	for turn := range weights {
		overlap := float64(columns - turn)
		scale := math.Sqrt(overlap / columns)
		weights[turn].most, weights[turn].perBit = float32(scale-handicap*float64(turn)), float32(scale/(32*overlap))
	}
	return weights
}()

// resembles is Alike for a camera that may have been turned, or moved sideways.
func (l *Look) resembles(other *Look) float32 {
	best := turnWeights[0].most - turnWeights[0].perBit*float32(differing(l[:], other[:]))
	for turn := 1; turn <= widestTurn; turn++ {
		fewest := min(differing(l[turn:], other[:]), differing(other[turn:], l[:]))
		if score := turnWeights[turn].most - turnWeights[turn].perBit*float32(fewest); score > best {
			best = score
		}
	}
	return best
}

func differing(a, b []uint64) (n int) {
	b = b[:len(a)]
	for i, word := range a {
		n += bits.OnesCount64(word ^ b[i])
	}
	return n
}
