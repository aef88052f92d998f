package rules

import (
	"math"
	"slices"
)

// sums is the weight of some episodes of one class, and their weighted reward.
type sums struct{ weight, reward float64 }

// line scores an episode by its reward.
type line struct{ slope, intercept float64 }

// measure says how well a rule accounts for its episodes, given their sums by class.
type measure interface {
	// fit is the total score.
	fit(classes []sums) float64
	// lines scores the episodes of each class, so that over these episodes it adds up to fit.
	lines(classes []sums) []line
}

// agreement counts the episodes in a rule's largest class.
type agreement struct{}

func largest(classes []sums) (best int) {
	for c := range classes {
		if classes[c].weight > classes[best].weight {
			best = c
		}
	}
	return best
}

func (agreement) fit(classes []sums) float64 { return classes[largest(classes)].weight }

func (agreement) lines(classes []sums) []line {
	lines := make([]line, len(classes))
	lines[largest(classes)].intercept = 1
	return lines
}

// likelihood is the evidence, in nats, that each action's mean reward under a rule is not its overall mean.
type likelihood []rate

func (l likelihood) fit(classes []sums) (nats float64) {
	for a, c := range classes {
		if c.weight > 0 {
			surprise, _ := l[a].at(c.reward / c.weight)
			nats += c.weight * surprise
		}
	}
	return nats
}

func (l likelihood) lines(classes []sums) []line {
	lines := make([]line, len(classes))
	for a, c := range classes {
		mean := ratio(c.reward, c.weight)
		surprise, tilt := l[a].at(mean)
		lines[a] = line{tilt, surprise - tilt*mean}
	}
	return lines
}

// rate is Cramér's rate function of an action's rewards: the chance that n of them have a certain mean falls as
// exp(-n × surprise). It gives least squares for Gaussian noise, and the binomial likelihood for rare mishaps,
// of which least squares would take any one for proof of a cause.
type rate struct {
	means []float64
	knots []knot
}

// knot is the surprise at a mean, with its first and second derivatives from there on.
type knot struct{ surprise, tilt, bend float64 }

// newRate takes rewards with a mean of 0 and a deviation of the order of 1.
func newRate(rewards, weights []float64) rate {
	const (
		// Differences far below the spread of all rewards are not worth a rule, even in an action that has no noise.
		blur = 0.1
		// The tilts run from one that the wildest outlier barely feels to one that leaves only the extreme reward.
		leastTilt, mostTilt, growth = 0.002, 1000, 1.2
	)
	tilts := []float64{0}
	for tilt := leastTilt; tilt < mostTilt; tilt *= growth {
		tilts = append(tilts, -tilt, tilt)
	}
	slices.Sort(tilts)
	r, least, most := rate{}, slices.Min(rewards), slices.Max(rewards)
	for k, tilt := range tilts {
		var s sums
		peak := max(tilt*least, tilt*most)
		for i, reward := range rewards {
			w := weights[i] * math.Exp(tilt*reward-peak)
			s.weight, s.reward = s.weight+w, s.reward+w*reward
		}
		r.means, r.knots = append(r.means, s.reward/s.weight+tilt*blur*blur), append(r.knots, knot{tilt: tilt})
		if k > 0 {
			last, width := &r.knots[k-1], r.means[k]-r.means[k-1]
			last.bend, r.knots[k].surprise = (tilt-last.tilt)/width, last.surprise+width*(tilt+last.tilt)/2
		}
	}
	origin := r.knots[len(tilts)/2].surprise
	for k := range r.knots {
		r.knots[k].surprise -= origin
	}
	return r
}

func (r *rate) at(mean float64) (surprise, tilt float64) {
	k := 0
	for n := len(r.means); n > 1; n -= n / 2 {
		if r.means[k+n/2] <= mean {
			k += n / 2
		}
	}
	knot, step := r.knots[k], mean-r.means[k]
	tilt = knot.tilt + knot.bend*step
	return knot.surprise + step*(knot.tilt+tilt)/2, tilt
}
