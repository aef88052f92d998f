package place

import (
	"image"
	"math"

	"gonum.org/v1/gonum/mat"
)

// framing is the part of a picture that another camera would have seen, in the picture's own widths
// and heights. A part that is larger than the picture repeats its edges.
type framing struct{ wide, high, lower float64 }

var whole = framing{1, 1, 0}

// shrink averages that part down to some size, or stretches it up to that.
func (f framing) shrink(picture *image.Gray, width, height int) *mat.Dense {
	size, small := picture.Rect.Size(), mat.NewDense(height, width, nil)
	left, top := (1-f.wide)/2, (1-f.high)/2+f.lower
	line := make([]float64, size.X)
	for y := range height {
		clear(line)
		overlaps(top+f.high*float64(y)/float64(height), f.high/float64(height), size.Y, func(from int, share float64) {
			for x, v := range picture.Pix[from*picture.Stride:][:size.X] {
				line[x] += share * float64(v)
			}
		})
		row := small.RawRowView(y)
		for x := range row {
			overlaps(left+f.wide*float64(x)/float64(width), f.wide/float64(width), size.X, func(from int, share float64) { row[x] += share * line[from] })
		}
	}
	return small
}

// thumbnail keeps all of a picture that any framing needs.
func thumbnail(picture *image.Gray) *image.Gray {
	if len(picture.Pix) <= 16*width*height {
		return picture
	}
	small := image.NewGray(image.Rect(0, 0, 4*width, 4*height))
	for i, v := range whole.shrink(picture, 4*width, 4*height).RawMatrix().Data {
		small.Pix[i] = uint8(v + 0.5)
	}
	return small
}

// overlaps visits the pixels that make up a piece of a line, whose start and length are shares of the line.
func overlaps(start, length float64, pixels int, visit func(pixel int, share float64)) {
	begin, end := start*float64(pixels), (start+length)*float64(pixels)
	for p := math.Floor(begin); p < end; p++ {
		visit(max(0, min(pixels-1, int(p))), (min(end, p+1)-max(begin, p))/(end-begin))
	}
}

// reframe allows for another lens, shape of picture and tilt, if the pictures are not recognised in the
// present framing. It searches with a few of them, and the others must bear the result out.
func (c *chain) reframe(pictures []*image.Gray, present framing) framing {
	const (
		probes = 10
		// Evidence, as a natural logarithm of odds: for each picture of a video that needs no better
		// framing, and in all for one that gets it.
		plenty, clearly = 1.0, 8
		// A look bears half of each of these steps.
		zoom, tilt = 1.12, 0.06
		oblong     = 4.0 / 3 // from 4:3 to 16:9
	)
	pictures = present.distinct(pictures)
	if len(pictures) <= probes || c.evidence(pictures, present) > plenty*float64(len(pictures)) {
		return present
	}
	best, most := whole, c.evidence(pictures[:probes], whole)
	try := func(around framing, changes ...framing) {
		for _, by := range changes {
			f := framing{around.wide * by.wide, around.high * by.high, around.lower + by.lower}
			if e := c.evidence(pictures[:probes], f); e > most {
				best, most = f, e
			}
		}
	}
	zoomed := func(steps float64) framing { return framing{math.Pow(zoom, steps), math.Pow(zoom, steps), 0} }
	tilted := func(steps float64) framing { return framing{1, 1, steps * tilt} }
	try(whole, zoomed(-3), zoomed(-2), zoomed(-1), zoomed(1), zoomed(2), zoomed(3), framing{1, oblong, 0}, framing{1, 1 / oblong, 0})
	try(best, tilted(-2), tilted(-1), tilted(1), tilted(2))
	if most > 0 {
		try(best, zoomed(-0.5), zoomed(0.5), tilted(-0.5), tilted(0.5))
	}
	if others := pictures[probes:]; best == present || c.evidence(others, best) < c.evidence(others, present)+clearly {
		return present
	}
	return best
}

// distinct leaves out the pictures that add little to the last.
func (f framing) distinct(pictures []*image.Gray) (kept []*image.Gray) {
	var seen novelty
	for _, picture := range pictures {
		if seen.of(new(f.describe(picture))) > 0 {
			kept = append(kept, picture)
		}
	}
	return kept
}

// evidence is the natural logarithm of how much better the index explains some pictures than chance does.
func (c *chain) evidence(pictures []*image.Gray, f framing) (sum float64) {
	trial := chain{Index: c.Index, ahead: c.ahead, habit: make([]float32, c.Len()), last: &frame{belief: unsure(c.Len())}}
	for _, picture := range pictures {
		before := trial.last
		sum += trial.forward(f.describe(picture))
		if trial.frames = nil; before.odds != nil {
			trial.spare = append(trial.spare, before)
		}
	}
	return sum
}
