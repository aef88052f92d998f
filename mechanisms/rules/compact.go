package rules

import (
	"cmp"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
)

const (
	// mostCandidates is how many of the fittest classifiers the search may start from.
	mostCandidates = 100
	// A search may spend so much effort, and so much more for each episode. A few causes need a tenth of that.
	baseEffort, effortPerEpisode = 500_000_000, 5000
	// simplicity is how many episodes may be decided otherwise to save a nat: about one for each term.
	simplicity = 0.2
)

// Compact returns a short list of rules for some episodes, with the population's fittest classifiers as candidates.
// It calls progress, if that is set, with the share that is done, and gives up with any error that it returns.
//
// It first looks for the list that best accounts for the rewards, which uses all the evidence that there is.
// That list may part situations that call for the same action, so it then looks for the simplest that decides alike.
func (p *Population) Compact(h *History, progress func(done float64) error) (List, error) {
	if h.Len() == 0 {
		return nil, errors.New("there are no episodes")
	}
	var err error
	budget := baseEffort + effortPerEpisode*int64(h.Len())
	stage := func(from, to float64) func(int64) bool {
		return func(effort int64) bool {
			if progress != nil && err == nil {
				err = progress(from + (to-from)*min(1, float64(effort)/float64(budget)))
			}
			return err == nil && effort < budget
		}
	}
	sp := newSpace(h)
	var candidates []shape
	for _, c := range p.fittest(mostCandidates) {
		candidates = append(candidates, sp.shape(c))
	}
	base, rewards := h.baseline(sp), make([]float64, h.Len())
	floats.SubTo(rewards, h.reward, base)
	samples, rates := h.standardised(rewards)
	explain := newSearch(sp, rates, samples, len(h.actions), 1, stage(0, 0.7))
	shapes := explain.bothWays(candidates).shapes

	simplify := newSearch(sp, agreement{}, h.decisions(sp.groups(shapes), rewards), len(h.actions), simplicity, stage(0.7, 1))
	shapes = simplify.improve(simplify.draft(shapes), append(candidates, shapes...)).shapes
	if err != nil {
		return nil, err
	}

	groups := sp.groups(shapes)
	list := make(List, len(groups))
	for i, estimates := range h.estimate(groups, rewards) {
		list[i] = Rule{Condition{}, h.actions[largest(simplify.tally(groups[i]).classes)], estimates}
		if i < len(shapes) {
			list[i].Condition = sp.condition(shapes[i])
		}
		var level moments
		for e := range groups[i].all {
			level.add(base[e], h.weight[e])
		}
		for a, episodes := range h.byAction(groups[i]) {
			estimates[a].Reward += level.mean
			estimates[a].Model = h.linear(episodes)
		}
	}
	return list, nil
}

func (h *History) byAction(group set) [][]int {
	episodes := make([][]int, len(h.actions))
	for i := range group.all {
		episodes[h.action[i]] = append(episodes[h.action[i]], i)
	}
	return episodes
}

// standardised centres each action's rewards, puts them all on a scale of 1, and scales its weights to count as episodes.
func (h *History) standardised(rewards []float64) ([]sample, likelihood) {
	var all moments
	actions := make([]moments, len(h.actions))
	for i, reward := range rewards {
		all.add(reward, h.weight[i])
		actions[h.action[i]].add(reward, h.weight[i])
	}
	samples, rates, scale := make([]sample, h.Len()), likelihood{}, cmp.Or(math.Sqrt(all.variance()), 1)
	for a, episodes := range h.byAction(fullSet(h.Len())) {
		var centred, weights []float64
		for _, i := range episodes {
			samples[i] = sample{a, h.weight[i] * actions[a].weight / actions[a].squaredWeight, (rewards[i] - actions[a].mean) / scale}
			centred, weights = append(centred, samples[i].reward), append(weights, samples[i].weight)
		}
		rates = append(rates, newRate(centred, weights))
	}
	return samples, rates
}

// decisions classes each episode by the best action in its group.
func (h *History) decisions(groups []set, rewards []float64) []sample {
	samples, proven := make([]sample, h.Len()), h.proven()
	for g, estimates := range h.estimate(groups, rewards) {
		best := bestOf(estimates, proven)
		for i := range groups[g].all {
			samples[i] = sample{class: best, weight: 1}
		}
	}
	return samples
}
