package rules

import "slices"

// gene is a term, with the index of its input in the population.
type gene struct {
	Term
	at int
}

// classifier says that an action, under a condition, brings about a certain reward.
type classifier struct {
	Genes      []gene  `json:"condition"` // in the order of their inputs
	Action     int     `json:"action"`
	Prediction float64 `json:"prediction"`
	Error      float64 `json:"error"`
	Fitness    float64 `json:"fitness"`
	Niche      float64 `json:"niche"` // the mean size of the action sets that it has been in
	Experience float64 `json:"experience"`
	Copies     int     `json:"copies"`
	Bred       int64   `json:"bred"` // the trial at which its niche last bred

	accuracy float64 // within the current trial
}

func (c *classifier) matches(values []Value) bool {
	for i := range c.Genes {
		if g := &c.Genes[i]; !g.admits(values[g.at]) {
			return false
		}
	}
	return true
}

// gene returns the one for an input, or nil.
func (c *classifier) gene(at int) *gene {
	for i := range c.Genes {
		if c.Genes[i].at == at {
			return &c.Genes[i]
		}
	}
	return nil
}

// covers tells whether c matches wherever the other does, with the same action.
func (c *classifier) covers(other *classifier) bool {
	if c.Action != other.Action || len(c.Genes) > len(other.Genes) {
		return false
	}
	for i := range c.Genes {
		if g := other.gene(c.Genes[i].at); g == nil || !c.Genes[i].covers(g) {
			return false
		}
	}
	return true
}

func (g *gene) covers(other *gene) bool {
	if len(g.Words) == 0 {
		return g.admits(Number(other.Low)) && other.High <= g.High
	}
	return !slices.ContainsFunc(other.Words, func(word string) bool { return !slices.Contains(g.Words, word) })
}

func copies(classifiers []*classifier) (n int) {
	for _, c := range classifiers {
		n += c.Copies
	}
	return n
}
