package place

import (
	"math"

	"roadforce/mechanisms/series"
)

// Index is a row of known looks, ready to be compared with new ones.
type Index struct {
	looks []Look
	// fresh is how much each adds to the one before.
	fresh []float32
	// plain is taken off the scores of a look that resembles many places. Without it, a dull stretch
	// would attract every picture.
	plain []float32
}

// NewIndex takes one look or more in the order of travel, and keeps them. It costs as much as
// matching 32 pictures.
func NewIndex(looks []Look) *Index {
	const (
		samples, beside = 32, 8 // places
		// Only about this much of what makes a place plain carries over to another season or camera.
		lasting = 0.5
	)
	x := &Index{looks: looks, fresh: make([]float32, len(looks)), plain: make([]float32, len(looks))}
	var seen novelty
	for i := range looks {
		x.fresh[i] = float32(seen.of(&looks[i]))
		if others := len(looks) - 2*beside; others > 2*beside {
			var scores [samples]float64
			for k := range scores {
				scores[k] = float64(looks[i].resembles(&looks[(i+beside+k*others/samples)%len(looks)]))
			}
			x.plain[i] = float32(lasting * series.Median(scores[:]))
		}
	}
	return x
}

// Len is the number of looks.
func (x *Index) Len() int { return len(x.looks) }

// compare scores a look at the places from some one on, in standard deviations of what chance gives.
func (x *Index) compare(scores []float32, from int, look *Look) {
	for i := range scores {
		scores[i] = look.resembles(&x.looks[from+i]) - x.plain[from+i]
	}
	centre(scores)
	standOut(scores, x.fresh[from:])
	scale := float32(1 / centre(scores))
	for i := range scores {
		if scores[i] *= scale; look.Blank() || x.looks[from+i].Blank() {
			scores[i] = 0
		}
	}
}

// standOut takes off most of what the places before and after each one score. One wood resembles
// another all along; the right place resembles the picture more than its neighbours do.
func standOut(scores, fresh []float32) {
	const share, neighbours = 0.7, 6
	behind, level := make([]float32, len(scores)), float32(0)
	for i, s := range scores {
		behind[i] = level
		level += fresh[i] * (s - level) / neighbours
	}
	level = 0
	for i := len(scores) - 1; i >= 0; i-- {
		s := scores[i]
		scores[i] -= share * (behind[i] + level) / 2
		level += fresh[i] * (s - level) / neighbours
	}
}

// centre takes out what a look scores at the wrong places, and returns their scatter.
func centre(scores []float32) (scatter float64) {
	const (
		samples = 256
		// Where there are only a few places to go by, the scatter is taken as that of the outdoors.
		few, outdoors = 20, 0.03
		least         = 0.02 // that of random bits
	)
	sample := make([]float64, min(samples, len(scores)))
	for i := range sample {
		sample[i] = float64(scores[i*len(scores)/len(sample)])
	}
	usual := series.Median(sample)
	for i, score := range sample {
		sample[i] = math.Abs(score - usual)
	}
	for i := range scores {
		scores[i] -= float32(usual)
	}
	trust := 1 / (1 + math.Pow(few/float64(len(sample)), 2))
	return max(least, trust*1.4826*series.Median(sample)+(1-trust)*outdoors)
}

// odds is how many times likelier a score is at the right place than at an unknown one. A look that
// is only partly new counts for that much less.
func odds(score float32, fresh float64) float32 {
	const (
		// Fitted to two public sets of pictures: see docs/measurements.md.
		slope, even = 1.3, 1.55
		hidden      = 0.1 // the share of pictures that show nothing of their place
		// Chance has a long tail, so a score counts for half beyond some deviations.
		tail, most = 5, 30
	)
	z := float64(min(score, (tail+score)/2, most))
	ratio := hidden + (1-hidden)*math.Exp(slope*(z-even))
	if fresh < 1 {
		ratio = math.Exp(fresh * math.Log(ratio))
	}
	return float32(ratio)
}

// novelty keeps a camera that stands, or takes many pictures, from giving the same evidence again and again.
type novelty struct {
	counted Look // the last that did
}

// of returns how much a look adds to those before it, from 0 to 1.
func (n *novelty) of(look *Look) float64 {
	// The likeness that is lost with more than noise, and once the scene is another.
	const moved, changed = 0.33, 0.6
	change := 1 - look.Alike(&n.counted)
	if look.Blank() || change < moved {
		return 0
	}
	n.counted = *look
	return min(1, change*change/(changed*changed))
}
