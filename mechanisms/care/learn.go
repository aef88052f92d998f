package care

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/rules"
	"roadforce/mechanisms/series"
)

// Rule says which pace is better where its condition holds, and why. In a list, the first that holds decides.
type Rule struct {
	Condition rules.Condition `json:"condition"`
	Pace      string          `json:"pace"`
	// Gain is what care is worth there, in stretches of progress, and Error its standard error.
	Gain  float64 `json:"gain"`
	Error float64 `json:"error"`
	Evidence
}

// String reads as "careful: place is bridge, temperature below 2; slid on 14 of 17 passes, and on 0 of 31 with care; care gains 7.8 ± 0.9".
func (r Rule) String() string {
	return fmt.Sprintf("%s: %s; slid on %d of %d passes, and on %d of %d with care; care gains %.2f ± %.2f",
		r.Pace, r.Condition, r.Normal.Slid, r.Normal.Passes, r.Careful.Slid, r.Careful.Passes, r.Gain, r.Error)
}

// decide returns the number of the first rule that holds, or -1.
func decide(list []Rule, s rules.Situation) int {
	return slices.IndexFunc(list, func(r Rule) bool { return r.Condition.Matches(s) })
}

// Learn brings the rules up to date. That takes seconds after a slide, or once the passages have grown by a
// tenth; otherwise only the evidence is counted again. It gives up with any error that progress returns.
func (b *Book) Learn(chance func() float64, progress func(done float64) error) error {
	const growth = 10
	list, basis := slices.Clone(b.Rules), b.course.basis()
	if b.Basis != basis || growth*b.News > len(b.Passages) {
		var err error
		if list, err = b.train(chance, progress); err != nil {
			return fmt.Errorf("learn when to take care: %w", err)
		}
		b.Basis, b.News = basis, 0
	}
	for i := range list {
		list[i].Evidence = Evidence{}
	}
	for _, p := range b.Passages {
		if p.stretch < 0 || len(list) == 0 {
			continue
		}
		if i := decide(list, b.course.situation(p)); i >= 0 {
			list[i].add(p, b.course.careful(p))
		}
	}
	b.Rules = list
	return nil
}

func (b *Book) train(chance func() float64, progress func(done float64) error) (list []Rule, err error) {
	if !slices.ContainsFunc(b.Passages, func(p *Passage) bool { return p.Slid > 0 && p.stretch >= 0 }) {
		return nil, nil
	}
	h := &rules.History{}
	for e := range b.episodes {
		if err := h.Add(e); err != nil {
			return nil, err
		}
	}
	if err = b.Population.Train(h, chance, progress); err != nil && progress(0) == nil { // it is full of names that have gone
		b.Population = rules.Population{}
		err = b.Population.Train(h, chance, progress)
	}
	if err != nil {
		return nil, err
	}
	compact, err := b.Population.Compact(h, progress)
	if err != nil {
		return nil, err
	}
	list = b.confine(compact)
	b.appraise(list)
	return list, nil
}

// appraise gives each rule of a list its gain, from the episodes that it decides.
func (b *Book) appraise(list []Rule) {
	rewards := make([]map[string][]float64, len(list))
	for i := range rewards {
		rewards[i] = map[string][]float64{}
	}
	for e := range b.episodes {
		of := rewards[decide(list, e.Situation)]
		of[e.Action] = append(of[e.Action], e.Reward)
	}
	for i, of := range rewards {
		normal, careful := slices.Concat(of[Normal], []float64{1}), slices.Concat(of[Careful], []float64{b.course.Pace}) // as if one more had held
		n := float64(len(normal))
		// Passes that all went alike have no scatter, yet the next might not.
		standard := max(b.course.SlideCost/(n+1), math.Sqrt(stat.PopVariance(normal, nil)/n+stat.PopVariance(careful, nil)/float64(len(careful))))
		list[i].Gain, list[i].Error = series.Round(stat.Mean(careful, nil)-stat.Mean(normal, nil), 3), series.Round(standard, 3)
	}
}

// Lessons are what an Adviser needs of a book. They are immutable.
type Lessons struct {
	Rules []Rule
	// latest has each stretch's last passage, after its last slide.
	latest [][]*Passage
}

// Lessons returns those that have been learnt so far.
func (b *Book) Lessons() *Lessons {
	l := &Lessons{Rules: b.Rules, latest: make([][]*Passage, len(b.stretches))}
	for i, stretch := range b.stretches {
		for k, p := range slices.Backward(stretch) {
			if k == len(stretch)-1 || p.Slid > 0 {
				l.latest[i] = slices.Insert(l.latest[i], 0, new(*p))
			}
			if p.Slid > 0 {
				break
			}
		}
	}
	return l
}
