package world

import (
	"math"
	"sync"
)

// texelsPerMetre makes a texel about one pixel of a 96-pixel, 90° camera at 2.5 m.
const texelsPerMetre = 20

// surface is a wall made ready to draw.
type surface struct {
	Wall
	middle Point
	length float64
	table  func() *table
}

func newSurface(w Wall) surface {
	length := w.From.Distance(w.To)
	return surface{w, w.From.Towards(w.To, 0.5), length, sync.OnceValue(func() *table { return newTable(w, length) })}
}

// table is a texture's summed-area table. It gives the mean over all that a pixel covers at a fixed cost,
// which keeps distant and slanting walls from aliasing. The sums may wrap, as their differences are still right.
type table struct {
	columns, rows int
	sums          []uint32
}

func newTable(w Wall, length float64) *table {
	t := &table{columns: int(math.Ceil(length * texelsPerMetre)), rows: int(math.Ceil(w.Height * texelsPerMetre))}
	t.sums = make([]uint32, (t.columns+1)*(t.rows+1))
	for x := range t.columns {
		before, column := t.column(x), t.column(x+1)
		var sum uint32
		for y := range t.rows {
			brightness := 0.5
			if w.Texture != nil {
				brightness = w.Texture((float64(x)+0.5)/texelsPerMetre, (float64(y)+0.5)/texelsPerMetre)
			}
			sum += uint32(min(max(brightness, 0), 1)*255 + 0.5)
			column[y+1] = before[y+1] + sum
		}
	}
	return t
}

func (t *table) column(x int) []uint32 { return t.sums[x*(t.rows+1):][:t.rows+1] }

// strip is an upright part of a table.
type strip struct {
	left, right []uint32
	width       int
}

// strip takes what lies between two distances along the wall.
func (t *table) strip(from, to float64) strip {
	left, right := texels(from, to, t.columns)
	return strip{t.column(left), t.column(right), right - left}
}

// mean is the brightness between two heights.
func (s strip) mean(from, to float64) float64 {
	low, high := texels(from, to, len(s.left)-1)
	return float64(s.right[high]-s.right[low]-s.left[high]+s.left[low]) / float64(255*s.width*(high-low))
}

// texels turns a range of metres into one of at least one texel, out of count.
func texels(from, to float64, count int) (first, end int) {
	first = min(max(int(from*texelsPerMetre+0.5), 0), count-1)
	return first, min(max(int(to*texelsPerMetre+0.5), first+1), count)
}
