package seek

import (
	"image"
	"math"
	"math/bits"
)

const (
	// A view's size. Its rows fill half a word.
	columns, rows = 64, 32
	// rowHeight is in columns. Rows are the coarser, since they say less about where the camera stands.
	rowHeight = 1.4
	// faintest is the weakest edge that counts, as a share of the frame's mean brightness. It is above a camera's noise.
	faintest = 0.13
)

// column has, in its high half, a bit for each row that gets brighter to the right, and in its low half, darker.
// Signs do not change with the light, and a whole column is compared in a few instructions.
type column uint64

// agreement counts the edges that two columns share, less those that they have the opposite way round.
func (c column) agreement(d column) int {
	return bits.OnesCount64(uint64(c&d)) - bits.OnesCount64(uint64(c)&bits.RotateLeft64(uint64(d), rows))
}

// slid moves a column down, or up for a negative number of rows.
func (c column) slid(by int) column {
	slide := func(half uint32) column {
		if by < 0 {
			return column(half >> -by)
		}
		return column(half << by)
	}
	return slide(uint32(c>>rows))<<rows | slide(uint32(c))
}

// view is a frame's short upright edges, on a cylinder, where a turn of the camera is a plain shift.
type view [columns]column

func newView(frame *image.Gray, fieldOfView float64) *view {
	size := frame.Rect.Size()
	focal, pitch := float64(size.X)/2/math.Tan(fieldOfView/2), fieldOfView/columns
	// at is the brightness in a direction, or NaN outside the frame.
	at := func(x, y float64) float64 {
		x, y = float64(size.X)/2+x*focal, float64(size.Y)/2+y*focal
		if x < 0 || y < 0 || x >= float64(size.X) || y >= float64(size.Y) {
			return math.NaN()
		}
		return float64(frame.Pix[int(y)*frame.Stride+int(x)])
	}
	// Each cell averages enough samples to take in all of its pixels.
	samples := max(3, int(math.Ceil(focal*pitch*rowHeight)))
	var cells [columns][rows]float64
	for x := range columns * samples {
		bearing := ((float64(x)+0.5)/float64(samples) - columns/2) * pitch
		across, stretch := math.Tan(bearing), pitch*rowHeight/math.Cos(bearing)
		for y := range rows * samples {
			cells[x/samples][y/samples] += at(across, ((float64(y)+0.5)/float64(samples)-rows/2)*stretch)
		}
	}
	return findEdges(&cells)
}

func findEdges(cells *[columns][rows]float64) *view {
	var sum, count float64
	for x := range cells {
		for _, brightness := range cells[x] {
			if !math.IsNaN(brightness) {
				sum, count = sum+brightness, count+1
			}
		}
	}
	least := faintest * sum / count
	rise := func(x, y int) float64 {
		y = min(max(y, 0), rows-1)
		return cells[x+1][y] - cells[x-1][y]
	}
	var v view
	for x := 1; x < columns-1; x++ {
		for y := range rows {
			// Taking off the rows nearby drops long upright edges. Any two of those agree all the way up by chance.
			switch edge := rise(x, y) - (rise(x, y-2)+rise(x, y+2))/2; {
			case edge > least:
				v[x] |= 1 << (rows + y)
			case edge < -least:
				v[x] |= 1 << y
			}
		}
	}
	return &v
}

func (v *view) edges() (count int) {
	for _, c := range v {
		count += bits.OnesCount64(uint64(c))
	}
	return count
}

// likeness is 1 for the same edges in the same places, and about 0 for unrelated views.
func (v *view) likeness(w *view) float64 {
	shared := 0
	for x := range v {
		shared += v[x].agreement(w[x])
	}
	return float64(2*shared+1) / float64(v.edges()+w.edges()+1)
}
