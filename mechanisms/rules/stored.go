package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// populationFormat changes whenever an older program would misread a stored population.
const populationFormat = 1

type storedPopulation struct {
	Format      int           `json:"format"`
	Trials      int64         `json:"trials"`
	MeanWeight  float64       `json:"mean_weight"`
	Rewards     span          `json:"rewards"`
	Actions     []string      `json:"actions"`
	Inputs      []seenInput   `json:"inputs"`
	Classifiers []*classifier `json:"classifiers"`
}

// MarshalJSON keeps all that learning needs to go on as if it had not stopped.
func (p Population) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedPopulation{populationFormat, p.trials, p.meanWeight, p.rewards, p.actions, p.inputs, p.classifiers})
}

// UnmarshalJSON leaves the Population as it was if what it reads is not valid.
func (p *Population) UnmarshalJSON(text []byte) error {
	var s storedPopulation
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	index, err := s.resolve()
	if err != nil {
		return fmt.Errorf("population: %w", err)
	}
	*p = Population{s.Classifiers, s.Inputs, index, s.Actions, s.Rewards, s.Trials, s.MeanWeight}
	return nil
}

// resolve checks a population, and ties its genes to its inputs.
func (s *storedPopulation) resolve() (map[input]int, error) {
	const mostTrials = 1 << 60
	switch {
	case s.Format != populationFormat:
		return nil, fmt.Errorf("its format is %d, and this program reads %d", s.Format, populationFormat)
	case len(s.Inputs) > MaxInputs:
		return nil, errInputs
	case len(s.Actions) > MaxActions:
		return nil, errActions
	case slices.ContainsFunc(s.Actions, func(action string) bool { return !validText(action) }):
		return nil, fmt.Errorf("an action %w", errText)
	case s.Trials < int64(max(len(s.Actions), min(len(s.Inputs), 1))) || s.Trials > mostTrials || !s.Rewards.valid() ||
		s.MeanWeight < 0 || s.MeanWeight > 2*maxWeight:
		return nil, errors.New("its totals are out of range")
	}
	index := map[input]int{}
	for i, in := range s.Inputs {
		if index[in.input] = i; len(index) <= i || !validText(in.Name) || !in.valid() || len(in.Last) > MaxTextBytes {
			return nil, fmt.Errorf("the input %.40q is repeated or not valid", in.Name)
		}
	}
	size := 0
	for i, c := range s.Classifiers {
		if c == nil || !s.plausible(c) || !c.resolve(index) {
			return nil, fmt.Errorf("classifier %d is not valid", i+1)
		} else if size += c.Copies; size > Capacity {
			return nil, fmt.Errorf("more than %d classifiers", Capacity)
		}
	}
	return index, nil
}

func (s span) valid() bool { return moderate(s.Least, s.Most) && s.Least <= s.Most }

func (s *storedPopulation) plausible(c *classifier) bool {
	// An error spans two rewards, and rounding may add to that.
	return moderate(c.Prediction/2, c.Error/4, c.Fitness, c.Niche, c.Experience) && min(c.Error, c.Fitness, c.Niche, c.Experience) >= 0 &&
		0 <= c.Action && c.Action < len(s.Actions) && 1 <= c.Copies && c.Copies <= Capacity && 0 <= c.Bred && c.Bred <= s.Trials
}

func (c *classifier) resolve(index map[input]int) bool {
	last := -1
	for i := range c.Genes {
		at, known := index[c.Genes[i].input()]
		if !known || at <= last || len(c.Genes[i].Words) > maxGeneWords {
			return false
		}
		c.Genes[i].at, last = at, at
	}
	return true
}
