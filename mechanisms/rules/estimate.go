package rules

import (
	"cmp"
	"math"
	"slices"
)

// moments accumulates a weighted mean and variance by Welford's method, which a large offset does not spoil.
type moments struct {
	count                 int
	weight, squaredWeight float64
	mean, squares         float64
}

func (m *moments) add(x, weight float64) {
	m.count++
	m.weight += weight
	m.squaredWeight += weight * weight
	step := x - m.mean
	m.mean += step * (weight / m.weight)
	m.squares += weight * step * (x - m.mean)
}

func (m *moments) variance() float64 { return ratio(max(m.squares, 0), m.weight) }

// effective is Kish's effective number of samples.
func (m *moments) effective() float64 { return ratio(m.weight*m.weight, m.squaredWeight) }

// ratio is 0 where there is nothing to divide by.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// sortByMerit puts the highest first, and keeps the order of equals.
func sortByMerit[T any](items []T, merit func(T) float64) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(merit(b), merit(a)) })
}

// estimate returns, for each group of episodes, an Estimate of each action from some rewards.
//
// A group's mean for an action is drawn towards the action's overall mean, by as many episodes as the noise
// outweighs the differences between groups. Otherwise a rarely tried action would often win by luck.
func (h *History) estimate(groups []set, rewards []float64) [][]Estimate {
	cells, overall := make([][]moments, len(groups)), make([]moments, len(h.actions))
	estimates, noise := make([][]Estimate, len(groups)), make([]float64, len(h.actions))
	var means moments
	for g, group := range groups {
		cells[g], estimates[g] = make([]moments, len(h.actions)), make([]Estimate, len(h.actions))
		for i := range group.all {
			a := h.action[i]
			cells[g][a].add(rewards[i], h.weight[i])
			overall[a].add(rewards[i], h.weight[i])
			if h.mishap[i] {
				estimates[g][a].Mishaps++
			}
		}
		for a, cell := range cells[g] {
			if noise[a] += max(cell.squares, 0); cell.count > 0 {
				means.add(cell.mean, 1)
			}
		}
	}
	for a, all := range overall {
		noise[a] /= all.weight
		prior := ratio(noise[a], means.variance())
		for g := range groups {
			e, cell := &estimates[g][a], cells[g][a]
			e.Action, e.Episodes, e.Reward, e.Error = h.actions[a], cell.count, all.mean, math.Sqrt(all.variance())
			if n := cell.effective(); n > 0 {
				// The action's noise under all rules stands in for the degree of freedom that the mean takes.
				variance := cell.variance() + noise[a]/n
				e.Reward, e.Error = cell.mean+(all.mean-cell.mean)*prior/(n+prior), math.Sqrt(variance/n)
			}
		}
	}
	return estimates
}

// proven tells for each action whether it was tried often enough to be chosen. A slip of the pen
// that had one lucky reward would otherwise beat everything, everywhere.
func (h *History) proven() []bool {
	const enough, share = 10, 20 // episodes, or this small a part of the commonest action's
	counts, proven := make([]int, len(h.actions)), make([]bool, len(h.actions))
	for _, a := range h.action {
		counts[a]++
	}
	for a, n := range counts {
		proven[a] = n >= enough || share*n >= slices.Max(counts)
	}
	return proven
}

// bestOf returns the index of the highest reward that is proven, the first among equals.
func bestOf(estimates []Estimate, proven []bool) int {
	best := slices.Index(proven, true)
	for a, e := range estimates {
		if proven[a] && e.Reward > estimates[best].Reward {
			best = a
		}
	}
	return best
}
