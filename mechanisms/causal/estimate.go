package causal

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Case is some observations that had one treatment and one outcome, in one stratum of an adjustment set.
type Case struct {
	Treatment, Stratum string
	Outcome, Count     float64
}

// Adjusted returns the mean outcome that each treatment would have if everyone were given it: its mean in each
// stratum, weighed by that stratum's share of all cases. It fails if a treatment was never seen in some stratum.
func Adjusted(cases []Case) (map[string]float64, error) {
	type cell struct{ treatment, stratum string }
	sums, counts, strata, means, total := map[cell]float64{}, map[cell]float64{}, map[string]float64{}, map[string]float64{}, 0.0
	for _, c := range cases {
		if at := (cell{c.Treatment, c.Stratum}); c.Count > 0 {
			sums[at], counts[at], means[c.Treatment] = sums[at]+c.Count*c.Outcome, counts[at]+c.Count, 0
			strata[c.Stratum], total = strata[c.Stratum]+c.Count, total+c.Count
		}
	}
	if total == 0 {
		return nil, errors.New("there are no cases")
	}
	order := slices.Sorted(maps.Keys(strata))
	for _, treatment := range slices.Sorted(maps.Keys(means)) {
		for _, stratum := range order {
			at := cell{treatment, stratum}
			if counts[at] == 0 {
				return nil, fmt.Errorf("%.64q was never seen with %.200s, so the data cannot say what it would do there", treatment, stratum)
			}
			means[treatment] += sums[at] / counts[at] * strata[stratum] / total
		}
	}
	return means, nil
}

// Model is a list of structural equations, causes first. Each gives one variable from those before it, and noise is
// added to that. A nil equation is a variable that is all noise.
type Model []func(earlier []float64) float64

// Noise infers what was added to each variable, from a world in which all were seen.
func (m Model) Noise(seen []float64) []float64 {
	noise := slices.Clone(seen)
	for v, equation := range m {
		if equation != nil {
			noise[v] -= equation(seen[:v])
		}
	}
	return noise
}

// Run returns the world that some noise gives, with some variables set from outside.
func (m Model) Run(noise []float64, set map[int]float64) []float64 {
	world := slices.Clone(noise)
	for v, equation := range m {
		if value, forced := set[v]; forced {
			world[v] = value
		} else if equation != nil {
			world[v] += equation(world[:v])
		}
	}
	return world
}
