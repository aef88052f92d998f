package seek

import "math"

const (
	// A strip is narrow enough for most of it to be at one depth.
	stripWidth = 8
	// mostShift is in columns: a quarter of the field of view either way.
	mostShift = columns / 4
	// mostSlide is in rows. It covers 0.4 m of difference in the cameras' heights at a wall 1.3 m away.
	mostSlide = 9
	// A strip may stray by so many columns from the others, and loses this share of its score for each.
	// That lets a view from half a metre away still match, though less well.
	mostStray, strayCost = 4, 0.15
)

// fit scores two views at each shift, from mostShift columns to the right to as many to the left.
// Its mean is 0, so what would agree by chance counts for nothing. A clear view from the right place peaks at about 0.3.
type fit [2*mostShift + 1]float64

// peak returns the best score, and its shift to a fraction of a column.
func (f *fit) peak() (score, shift float64) {
	best := mostShift
	for i := range f {
		if f[i] > f[best] {
			best = i
		}
	}
	shift = float64(best - mostShift)
	if 0 < best && best < len(f)-1 {
		if bend := 2*f[best] - f[best-1] - f[best+1]; bend > 0 {
			shift += (f[best+1] - f[best-1]) / (2 * bend)
		}
	}
	return f[best], shift
}

func (f *fit) add(g *fit, weight float64) {
	for i := range f {
		f[i] += weight * g[i]
	}
}

// matcher holds a view at every slide, ready for many frames.
type matcher struct {
	slid  []view
	edges int
}

// newMatcher allows for slides of so many rows either way.
func newMatcher(v *view, slides int) matcher {
	m := matcher{make([]view, 2*slides+1), v.edges()}
	for slide := range m.slid {
		for x, c := range v {
			m.slid[slide][x] = c.slid(slide - slides)
		}
	}
	return m
}

// match scores each turn that might line the view up with a frame. Another camera height moves near things up or down
// more than far ones, so each strip slides freely. Standing elsewhere moves them sideways, which is what the score must show.
func (m matcher) match(frame *view) (f fit) {
	// The frame's own edges count for little, or the agent would hang back from frames that are full of clutter.
	scale := 4 / float64(3*m.edges+frame.edges()+1)
	var mean float64
	for first := 0; first < columns; first += stripWidth {
		var scores fit
		for i := range scores {
			scores[i] = scale * float64(m.strip(frame, first, i-mostShift))
		}
		for i := range f {
			best := 0.0
			for j := max(i-mostStray, 0); j < min(i+mostStray+1, len(f)); j++ {
				if s := scores[j] * (1 - strayCost*math.Abs(float64(i-j))); s > best {
					best = s
				}
			}
			f[i] += best
			mean += best / float64(len(f))
		}
	}
	for i := range f {
		f[i] -= mean
	}
	return f
}

// strip returns the best agreement, at any slide, of the columns from first with the frame's columns further right by shift.
func (m matcher) strip(frame *view, first, shift int) int {
	from, to := max(first, -shift), min(first+stripWidth, columns-shift)
	if from >= to {
		return 0
	}
	best, theirs := 0, frame[from+shift:to+shift]
	for slide := range m.slid {
		sum := 0
		for x, c := range m.slid[slide][from:to] {
			sum += theirs[x].agreement(c)
		}
		best = max(best, sum)
	}
	return best
}
