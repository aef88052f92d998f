package rules

import (
	"math"
	"slices"
)

const (
	// A covering classifier tests each input with this chance, which is 1 - P#, but only so many of them on average.
	coverRate, coverTerms = 0.67, 6.0
	// A new interval reaches up to this share of an input's range each way, and a mutation moves an end by up to that.
	coverReach, mutationReach = 0.7, 0.1
	// An interval has many more values than a bit, so its ends move more often than a term comes or goes.
	shiftRate = 0.2
	// maxGeneWords bounds a classifier's size. Compaction makes longer lists where they are needed.
	maxGeneWords = 8
)

// breeder makes and removes classifiers in one trial. Each that it makes matches the trial's values.
type breeder struct {
	*Population
	values []Value
	chance func() float64
}

// cover adds a classifier for a trial that none matches.
func (b breeder) cover(action int) *classifier {
	c := &classifier{Action: action, Fitness: firstFitness, Niche: 1, Copies: 1, Bred: b.trials}
	for at, v := range b.values {
		if v.known() && b.chance() < min(coverRate, coverTerms/float64(len(b.values))) {
			c.Genes = append(c.Genes, *b.newGene(at))
		}
	}
	b.classifiers = append(b.classifiers, c)
	return c
}

func (b breeder) newGene(at int) *gene {
	in, v := b.inputs[at], b.values[at]
	g := gene{Term{Name: in.Name, Low: v.Number, High: v.Number}, at}
	if !in.Numeric {
		g.Term = Term{Name: in.Name, Words: []string{v.Word}}
	} else if in.Graded {
		g.Low -= b.chance() * coverReach * in.width()
		g.High += b.chance() * coverReach * in.width()
		g.open(in.span)
	}
	return &g
}

// open removes a bound that excludes nothing yet seen, so that like intervals are equal.
func (g *gene) open(seen span) {
	if g.Low <= seen.Least {
		g.Low = math.Inf(-1)
	}
	if g.High >= seen.Most {
		g.High = math.Inf(1)
	}
}

// breed runs the genetic algorithm in a niche, if that is due.
func (b breeder) breed(niche []*classifier) {
	waited := 0.0
	for _, c := range niche {
		waited += float64(b.trials-c.Bred) * float64(c.Copies)
	}
	if waited <= breedingGap*float64(copies(niche)) {
		return
	}
	for _, c := range niche {
		c.Bred = b.trials
	}
	mother, father := b.parent(niche), b.parent(niche)
	child := classifier{
		Action: mother.Action, Copies: 1, Bred: b.trials, Niche: mother.Niche,
		Prediction: (mother.Prediction + father.Prediction) / 2,
		Error:      (mother.Error + father.Error) / 2,
		Fitness:    weakness * (mother.merit() + father.merit()) / 2,
	}
	children, crossing := [2]classifier{child, child}, b.chance() < crossoverRate
	for at := range b.values {
		genes := [2]*gene{mother.gene(at), father.gene(at)}
		if crossing && b.chance() < 0.5 {
			genes[0], genes[1] = genes[1], genes[0]
		}
		for i, g := range genes {
			if g = b.mutate(g, at); g != nil {
				children[i].Genes = append(children[i].Genes, *g)
			}
		}
	}
	for _, c := range children {
		b.insert(&c, niche)
	}
}

// merit is the fitness of one copy.
func (c *classifier) merit() float64 { return c.Fitness / float64(c.Copies) }

// parent holds a tournament, which depends only on the order of fitness and so bears noise better than a roulette wheel.
func (b breeder) parent(niche []*classifier) *classifier {
	var best *classifier
	for _, c := range niche {
		if (best == nil || c.merit() > best.merit()) && b.chance() >= math.Pow(1-tournament, float64(c.Copies)) {
			best = c
		}
	}
	if best == nil {
		return niche[pick(len(niche), b.chance)]
	}
	return best
}

// mutate returns a gene or a changed copy of it. No term on the input is nil.
func (b breeder) mutate(g *gene, at int) *gene {
	in, v, draw := b.inputs[at], b.values[at], b.chance()
	switch {
	case g == nil && v.known() && draw < min(mutationRate, 0.5/float64(len(b.values))):
		return b.newGene(at)
	case g == nil || draw < mutationRate:
		return nil
	case draw > shiftRate || in.Numeric && !in.Graded:
		return g
	}
	changed := *g
	if !in.Numeric {
		if in.Last != "" && len(g.Words) < maxGeneWords && !slices.Contains(g.Words, in.Last) {
			changed.Words = append(slices.Clone(g.Words), in.Last)
		}
		return &changed
	}
	if shift := (2*b.chance() - 1) * mutationReach * in.width(); b.chance() < 0.5 {
		changed.Low = min(max(g.Low, in.Least)+shift, v.Number)
	} else {
		changed.High = max(min(g.High, in.Most)+shift, math.Nextafter(v.Number, math.Inf(1)))
	}
	if changed.open(in.span); math.IsInf(changed.Low, 0) && math.IsInf(changed.High, 0) {
		return nil
	}
	return &changed
}

// insert adds a child, or else a copy of a classifier that is the same, or is accurate and more general.
func (b breeder) insert(child *classifier, niche []*classifier) {
	var host *classifier
	for _, c := range niche {
		if c.covers(child) && (c.Experience > maturity && b.accurate(c) || child.covers(c)) && (host == nil || c.covers(host)) {
			host = c
		}
	}
	if host != nil {
		host.Copies++
	} else {
		b.classifiers = append(b.classifiers, child)
	}
}

// cull keeps the population within its capacity, at the expense of crowded niches and of the proven unfit.
func (b breeder) cull() {
	size := copies(b.classifiers)
	if size <= Capacity {
		return
	}
	fitness := 0.0
	for _, c := range b.classifiers {
		fitness += c.Fitness / float64(size)
	}
	votes, total := make([]float64, len(b.classifiers)), 0.0
	for i, c := range b.classifiers {
		vote := c.Niche * float64(c.Copies)
		if c.Experience > maturity && c.Fitness < weakness*fitness*float64(c.Copies) {
			vote *= fitness / max(c.merit(), 1/maxMagnitude)
		}
		total += vote
		votes[i] = total
	}
	for ; size > Capacity; size-- {
		i, _ := slices.BinarySearch(votes, b.chance()*total)
		for b.classifiers[i].Copies == 0 {
			i = (i + 1) % len(votes)
		}
		b.classifiers[i].Copies--
	}
	b.classifiers = slices.DeleteFunc(b.classifiers, func(c *classifier) bool { return c.Copies == 0 })
}
