package place

import (
	"math"
	"slices"
)

// cut is the chance, with each new picture, of leaving the known places or of coming upon one.
const cut = 0.0005

// belief is a weight for each known place, and one for all others.
type belief struct {
	at        []float32
	elsewhere float32
}

// unsure is what holds before the first picture.
func unsure(places int) belief {
	return belief{slices.Repeat([]float32{0.5 / float32(places)}, places), 0.5}
}

func (b *belief) known() (sum float32) {
	for _, w := range b.at {
		sum += w
	}
	return sum
}

// wander begins the belief that follows another: with what leaves the known places and what comes
// upon them, by some chance. The caller adds the rest of each place's weight, wherever that has moved to.
func (b *belief) wander(from *belief, chance float32, places int) {
	b.elsewhere = (1-chance)*from.elsewhere + chance*from.known()
	for i := range b.at {
		b.at[i] = chance * from.elsewhere / float32(places)
	}
}

// fade keeps a share of the evidence for and against each place.
func (b *belief) fade(kept float64) {
	even := cut * float64(b.elsewhere) / float64(len(b.at))
	for i, w := range b.at {
		b.at[i] = float32(even * math.Pow(float64(w)/even, kept))
	}
}

// observe multiplies by a picture's odds, and scales the whole to 1. It returns what that was.
func (b *belief) observe(odds []float32) (total float32) {
	// No place is ruled out for good, and no weight becomes a denormal, which would be slow.
	const least = 1e-18
	for i, o := range odds {
		b.at[i] *= o
	}
	scale := 1 / (b.known() + b.elsewhere)
	for i, w := range b.at {
		if b.at[i] = w * scale; b.at[i] < least {
			b.at[i] = least
		}
	}
	b.elsewhere = max(least, b.elsewhere*scale)
	return 1 / scale
}
