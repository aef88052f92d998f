package seek

import (
	"math"
	"slices"
)

const (
	// The paces that are allowed for, in frames a metre, rise by a ratio from 2.5 to 13.
	paces, fewestFrames, paceRatio = 10, 2.5, 1.2
	// sharpness turns scores into likelihoods: a frame that scores a tenth less than the best is about half as likely.
	// It is relative, since an occlusion lowers all scores alike.
	sharpness = 7.5
	// negligible is the chance below which a frame is not worth comparing.
	negligible = 1e-3
)

// place is a belief about which frame the agent is level with, and how many frames the demonstrator took to a metre there.
// It rests on the whole sequence of views so far: a frame that looks the same, but that could only be reached
// by a sudden change of pace, stays unlikely.
type place [][paces]float64

// newPlace is within three frames of one, at any pace.
func newPlace(frames, near int) place {
	p := make(place, frames)
	for frame := max(near-3, 0); frame < min(near+4, frames); frame++ {
		for pace := range paces {
			p[frame][pace] = 1
		}
	}
	p.normalise()
	return p
}

func framesPerMetre(pace int) float64 { return fewestFrames * math.Pow(paceRatio, float64(pace)) }

// after returns the belief once the agent has gone on by some metres.
func (p place) after(metres float64) place {
	next := make(place, len(p))
	for frame := range p {
		if p.chance(frame) < negligible*negligible {
			continue
		}
		for pace, chance := range p[frame] {
			// The pace may change by a notch or two, and the count of frames is only roughly what it implies.
			for change, share := range [...]float64{0.05, 0.2, 0.5, 0.2, 0.05} {
				pace := min(max(pace+change-2, 0), paces-1)
				reached := float64(frame) + metres*framesPerMetre(pace)
				for slip := -2; slip <= 2; slip++ {
					to := int(math.Round(reached)) + slip
					miss := float64(to) - reached
					next[min(max(to, 0), len(p)-1)][pace] += chance * share * math.Exp(-miss*miss)
				}
			}
		}
	}
	next.normalise()
	return next
}

// candidates returns the range of frames that are worth comparing.
func (p place) candidates() (first, end int) {
	first = len(p)
	for frame := range p {
		if p.chance(frame) > negligible {
			first, end = min(first, frame), frame+1
		}
	}
	return first, end
}

// observe weighs the frames from first by their scores, and rules out the rest.
func (p place) observe(first int, scores []float64) {
	clear(p[:first])
	clear(p[first+len(scores):])
	// Scores that chance could give say little, however they compare.
	scale := sharpness / (slices.Max(scores) + vague)
	for i, score := range scores {
		for pace := range paces {
			p[first+i][pace] *= math.Exp(scale * score)
		}
	}
	p.normalise()
}

// metresLeft is the expected distance to the video's end.
func (p place) metresLeft() (metres float64) {
	for frame := range p {
		for pace, chance := range p[frame] {
			if chance > 0 {
				metres += chance * float64(len(p)-1-frame) / framesPerMetre(pace)
			}
		}
	}
	return metres
}

func (p place) likeliest() (best int) {
	for frame := range p {
		if p.chance(frame) > p.chance(best) {
			best = frame
		}
	}
	return best
}

func (p place) chance(frame int) (sum float64) {
	for _, chance := range p[frame] {
		sum += chance
	}
	return sum
}

func (p place) normalise() {
	var sum float64
	for frame := range p {
		sum += p.chance(frame)
	}
	for frame := range p {
		for pace := range paces {
			p[frame][pace] /= sum
		}
	}
}

// expected averages something that each frame has.
func (p place) expected(values []float64) (mean float64) {
	for frame, value := range values {
		mean += p.chance(frame) * value
	}
	return mean
}
