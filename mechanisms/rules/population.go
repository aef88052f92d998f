package rules

import (
	"math"
	"slices"
)

// The usual settings of XCS, with the symbols that they have in its literature.
const (
	learningRate  = 0.2  // β
	inaccuracy    = 0.1  // α: the accuracy of a classifier that just fails to be accurate
	tolerance     = 0.01 // ε0, as a share of the range of rewards
	accuracyPower = 5    // ν
	breedingGap   = 12   // θ_GA, in trials
	crossoverRate = 0.8  // χ
	mutationRate  = 0.04 // μ
	maturity      = 50   // θ_del and θ_sub, in episodes; at the usual 20, a lucky run passes for accuracy
	weakness      = 0.1  // δ: the share of the mean fitness below which deletion is hastened
	tournament    = 0.4  // τ: the share of a niche that competes to be a parent
	firstFitness  = 0.01 // F_I
)

// Capacity bounds a population's classifiers, with their copies. It is the usual size for the 11-bit multiplexer.
const Capacity = 800

// Population is an XCS classifier system. The zero Population is empty and ready for use.
// Inputs, words and actions may first appear at any time.
type Population struct {
	classifiers []*classifier
	inputs      []seenInput
	index       map[input]int
	actions     []string
	rewards     span
	trials      int64
	meanWeight  float64
}

// span is the range of some numbers.
type span struct {
	Least float64 `json:"least"`
	Most  float64 `json:"most"`
}

func (s *span) include(x float64) { s.Least, s.Most = min(s.Least, x), max(s.Most, x) }
func (s span) width() float64     { return s.Most - s.Least }

// seenInput is what covering and mutation need to know of an input.
type seenInput struct {
	input
	span
	// Graded is set once a number is neither 0 nor 1.
	Graded bool `json:"graded"`
	// Last is the word of the trial before, for mutation to add to a list.
	Last string `json:"last,omitempty"`
}

// Len is the number of distinct classifiers.
func (p *Population) Len() int { return len(p.classifiers) }

// Learn makes one trial. If the episode is invalid or passes a limit, the Population stays as it was.
func (p *Population) Learn(e Episode, chance func() float64) error {
	fresh := unknownInputs(e.Situation, p.index)
	if err := admissible(e, len(p.inputs)+len(fresh), p.actions); err != nil {
		return err
	}
	values, action := p.observe(e, fresh), enrol(&p.actions, e.Action)
	var niche []*classifier
	for _, c := range p.classifiers {
		if c.Action == action && c.matches(values) {
			niche = append(niche, c)
		}
	}
	b := breeder{p, values, chance}
	if niche == nil {
		niche = append(niche, b.cover(action))
	}
	p.reinforce(niche, e.Reward, e.weight()/p.meanWeight)
	b.breed(niche)
	b.cull()
	for i, v := range values {
		p.inputs[i].Last = v.Word
	}
	return nil
}

// observe notes an episode's ranges, and returns its values by input.
func (p *Population) observe(e Episode, fresh []input) []Value {
	if p.trials++; p.trials == 1 {
		p.rewards, p.index = span{e.Reward, e.Reward}, map[input]int{}
	}
	p.rewards.include(e.Reward)
	p.meanWeight += (e.weight() - p.meanWeight) / float64(p.trials)
	for _, in := range fresh {
		x := in.in(e.Situation).Number
		p.index[in], p.inputs = len(p.inputs), append(p.inputs, seenInput{input: in, span: span{x, x}})
	}
	values := p.values(e.Situation)
	for i, v := range values {
		if in := &p.inputs[i]; in.Numeric && v.known() {
			in.include(v.Number)
			in.Graded = in.Graded || v.Number != 0 && v.Number != 1
		}
	}
	return values
}

func (p *Population) values(s Situation) []Value {
	values := make([]Value, len(p.inputs))
	for i := range p.inputs {
		values[i] = p.inputs[i].in(s)
	}
	return values
}

// reinforce moves a niche's estimates towards a reward, by the delta rule. A young classifier takes a plain mean.
func (p *Population) reinforce(niche []*classifier, reward, weight float64) {
	size, total := float64(copies(niche)), 0.0
	for _, c := range niche {
		c.Experience += weight
		rate := min(1, weight*max(learningRate, 1/c.Experience))
		c.Prediction += rate * (reward - c.Prediction)
		c.Error += rate * (math.Abs(reward-c.Prediction) - c.Error)
		c.Niche += rate * (size - c.Niche)
		c.accuracy = float64(c.Copies)
		if !p.accurate(c) {
			c.accuracy *= inaccuracy * math.Pow(tolerance*p.rewards.width()/c.Error, accuracyPower)
		}
		total += c.accuracy
	}
	for _, c := range niche {
		if total > 0 {
			c.Fitness += min(1, weight*learningRate) * (c.accuracy/total - c.Fitness)
		}
	}
}

func (p *Population) accurate(c *classifier) bool { return c.Error <= tolerance*p.rewards.width() }

// Predict returns the reward that the matching classifiers expect of each action, in a vote by fitness, and
// the action with the highest. An action that none of them advocates is left out.
func (p *Population) Predict(s Situation) (best string, rewards map[string]float64) {
	values, votes := p.values(s), make([]moments, len(p.actions))
	for _, c := range p.classifiers {
		if c.Fitness > 0 && c.matches(values) {
			votes[c.Action].add(c.Prediction, c.Fitness)
		}
	}
	rewards = map[string]float64{}
	for i, action := range p.actions {
		if votes[i].count > 0 {
			if rewards[action] = votes[i].mean; best == "" || rewards[action] > rewards[best] {
				best = action
			}
		}
	}
	return best, rewards
}

// Train learns from episodes drawn at random, and may be called again with others. It calls progress,
// if that is set, with the share that is done, and gives up with any error that it returns.
func (p *Population) Train(h *History, chance func() float64, progress func(done float64) error) error {
	// Twice what the real-valued multiplexer needs. A population of this capacity gains nothing from more.
	const passes, mostTrials, trialsPerReport = 3, 40_000, 1000
	trials, situation := min(passes*h.Len(), mostTrials), Situation{}
	for i := range trials {
		if err := p.Learn(h.episode(pick(h.Len(), chance), situation), chance); err != nil {
			return err
		}
		if progress != nil && i%trialsPerReport == 0 {
			if err := progress(float64(i) / float64(trials)); err != nil {
				return err
			}
		}
	}
	return nil
}

func pick(n int, chance func() float64) int { return min(int(chance()*float64(n)), n-1) }

// fittest returns the conditions of up to n mature classifiers.
func (p *Population) fittest(n int) (conditions []Condition) {
	mature := slices.DeleteFunc(slices.Clone(p.classifiers), func(c *classifier) bool { return c.Experience < maturity })
	sortByMerit(mature, func(c *classifier) float64 { return c.Fitness })
	for _, c := range mature[:min(n, len(mature))] {
		var condition Condition
		for _, g := range c.Genes {
			condition = append(condition, g.Term)
		}
		conditions = append(conditions, condition)
	}
	return conditions
}
