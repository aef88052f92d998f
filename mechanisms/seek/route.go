package seek

import (
	"image"
	"math"
)

// route is what the frames alone say of the demonstrator's way.
type route struct {
	views []*view
	// headings are in radians from the first view's. They drift, so only nearby ones may be compared.
	headings []float64
}

func newRoute(video []*image.Gray, fieldOfView float64) route {
	// Frames more alike than this were taken standing still. The rest of the difference is noise.
	const still = 0.7
	var (
		r     route
		turns []turn
	)
	for _, frame := range video {
		v := newView(frame, fieldOfView)
		if len(r.views) > 0 {
			before := r.views[len(r.views)-1]
			if v.likeness(before) > still {
				continue
			}
			f := newMatcher(before, 1).match(v)
			score, shift := f.peak()
			turns = append(turns, turn{shift * fieldOfView / columns, score})
		}
		r.views = append(r.views, v)
	}
	r.headings = make([]float64, len(r.views))
	for i := range turns {
		r.headings[i+1] = r.headings[i] + steadied(turns, i)
	}
	return r
}

// turn is from one view to the next.
type turn struct{ radians, score float64 }

// steadied averages a turn with its neighbours. Something that passes close by looks like a sharp turn,
// but matches poorly, and there the clear turns on either side take over.
func steadied(turns []turn, at int) float64 {
	// All turns that score plain or more count alike. One with a third of that yields to such a turn four frames away.
	const plain, power, span = 0.25, 4, 12
	var sum, weights float64
	for i := max(at-span, 0); i < min(at+span+1, len(turns)); i++ {
		weight := math.Pow(min(turns[i].score, plain), power) * math.Exp(-math.Abs(float64(i-at)))
		sum, weights = sum+weight*turns[i].radians, weights+weight
	}
	if weights == 0 {
		return 0
	}
	return sum / weights
}
