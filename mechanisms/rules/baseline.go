package rules

// baseline returns the part of each reward that comes whatever is done, as a sum of an offset for each input.
// Rules are spent only on the rest. It is all zero unless some input helps to predict the rewards of every action.
func (h *History) baseline(sp *space) []float64 {
	// One input's part may show only once a larger one's has been taken out.
	const rounds = 3
	base := make([]float64, h.Len())
	for round, changed := 0, true; round < rounds && changed; round++ {
		changed = false
		for at := range sp.axes {
			for i, offset := range h.offsets(&sp.axes[at], base) {
				base[i], changed = base[i]+offset, true
			}
		}
	}
	return base
}

// offsets returns what an input adds to each episode's baseline, or nil if that does not measure better with each held out.
func (h *History) offsets(x *axis, base []float64) []float64 {
	const (
		steps = 24 // of a number: a straight line is then followed to within 0.2% of its variance
		prior = 5  // episodes with no offset, which keep a rare word's near 0
	)
	var weights moments
	actions := make([]moments, len(h.actions))
	for i, a := range h.action {
		actions[a].add(h.reward[i]-base[i], h.weight[i])
		weights.add(h.weight[i], 1)
	}
	residual := func(i int) float64 { return h.reward[i] - base[i] - actions[h.action[i]].mean }
	groups := make([]sums, x.bins)
	group := func(i int) *sums {
		if x.Numeric && x.bins > steps {
			return &groups[(int(x.bin[i])*steps+x.bins-1)/x.bins]
		}
		return &groups[x.bin[i]]
	}
	for i, w := range h.weight {
		g := group(i)
		g.weight, g.reward = g.weight+w, g.reward+w*residual(i)
	}
	offsets, squares := make([]float64, h.Len()), make([]float64, len(h.actions))
	for i, w := range h.weight {
		g, r := group(i), residual(i)
		offsets[i] = g.reward / (g.weight + prior*weights.mean)
		heldOut := r - (g.reward-w*r)/(g.weight-w+prior*weights.mean)
		squares[h.action[i]] += w * heldOut * heldOut
	}
	tested := 0
	for a, m := range actions {
		if m.count < leastFitted {
			continue
		} else if tested++; squares[a] >= (1-leastSaving)*m.squares {
			return nil
		}
	}
	if tested < 2 {
		return nil
	}
	return offsets
}
