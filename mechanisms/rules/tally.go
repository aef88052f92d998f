package rules

// tally sums up the episodes that a rule would take.
type tally struct {
	classes               []sums
	weight, squaredWeight float64
	// rival is their score under the rules that would otherwise take them.
	rival float64
}

func (t *tally) reset() { clear(t.classes); *t = tally{classes: t.classes} }

func (t *tally) merge(other *tally) {
	for c, s := range other.classes {
		t.classes[c].weight += s.weight
		t.classes[c].reward += s.reward
	}
	t.weight, t.squaredWeight, t.rival = t.weight+other.weight, t.squaredWeight+other.squaredWeight, t.rival+other.rival
}

func (t *tally) add(e *sample, rival float64) {
	t.classes[e.class].weight += e.weight
	t.classes[e.class].reward += e.weight * e.reward
	t.weight, t.squaredWeight, t.rival = t.weight+e.weight, t.squaredWeight+e.weight*e.weight, t.rival+rival
}

// leaning is the class whose reward is furthest above its usual.
func (t *tally) leaning() (best int) {
	for c, s := range t.classes {
		if ratio(s.reward, s.weight) > ratio(t.classes[best].reward, t.classes[best].weight) {
			best = c
		}
	}
	return best
}

// inflation is the factor by which the weights overstate the evidence, and by which prices are therefore raised.
func (t *tally) inflation() float64 {
	if t.weight == 0 {
		return 1
	}
	return t.squaredWeight / t.weight
}
