package rules

import "slices"

const (
	// negligible is a gain that may be only rounding.
	negligible = 1e-6
	// binEffort is the work of scoring one class in one bin, in units of putting one episode into a bin.
	binEffort = 4
)

// sample is an episode as a measure sees it.
type sample struct {
	class          int
	weight, reward float64
}

// search looks for the list of conditions that scores best by some measure, less its price.
type search struct {
	*space
	measure
	samples []sample
	classes int
	tariff  float64 // units of the measure for each nat of price
	// proceed is told of the effort so far, and says whether to go on.
	proceed func(effort int64) bool

	effort    int64
	histogram []tally
	members   []int
}

// draft is a list of conditions, without the last rule, and its score.
type draft struct {
	shapes []shape
	score  float64
}

func (d draft) beats(other draft) bool { return d.score > other.score+negligible }

func newSearch(sp *space, m measure, samples []sample, classes int, tariff float64, proceed func(int64) bool) *search {
	s := &search{space: sp, measure: m, samples: samples, classes: classes, tariff: tariff, proceed: proceed, members: make([]int, 2*len(samples))}
	for _, x := range sp.axes {
		for len(s.histogram) < x.bins {
			s.histogram = append(s.histogram, *s.newTally())
		}
	}
	return s
}

func (s *search) newTally() *tally { return &tally{classes: make([]sums, s.classes)} }

func (s *search) tally(episodes set) *tally {
	t := s.newTally()
	for i := range episodes.all {
		t.add(&s.samples[i], 0)
	}
	return t
}

func (s *search) price(sh shape) float64 {
	price := rulePrice + actionPrice*float64(s.classes)
	for _, c := range sh {
		price += c.price
	}
	return price
}

func (s *search) draft(shapes []shape) draft {
	d := draft{shapes: shapes}
	for i, group := range s.groups(shapes) {
		t := s.tally(group)
		if d.score += s.fit(t.classes); i < len(shapes) {
			d.score -= s.tariff * s.price(shapes[i]) * t.inflation()
		}
	}
	s.effort += int64(s.episodes)
	return d
}

// slot returns the place below the first few rules of a list. Its rivals are the rules from some index on, with their present estimates.
func (s *search) slot(shapes []shape, above, rivalsFrom int) slot {
	groups := s.groups(shapes)
	place := slot{s, s.everyone, make([]float64, s.episodes)}
	for _, group := range groups[:above] {
		place.reach = place.reach.without(group)
	}
	rest := place.reach
	for k := rivalsFrom; k < len(groups); k++ {
		taken, lines := rest, s.lines(s.tally(groups[k]).classes)
		if k < len(shapes) {
			taken = shapes[k].among(rest)
		}
		for i := range taken.all {
			e := &s.samples[i]
			place.rival[i] = e.weight * (lines[e.class].slope*e.reward + lines[e.class].intercept)
		}
		rest = rest.without(taken)
	}
	s.effort += 2 * int64(s.episodes)
	return place
}

// improve adds rules while they pay, and after each one revises the others.
func (s *search) improve(d draft, candidates []shape) draft {
	for d = s.polish(d); s.proceed(s.effort); {
		next := s.polish(s.extend(d, candidates))
		if !next.beats(d) {
			next = s.polish(s.absorb(d))
		}
		if !next.beats(d) {
			next = s.divide(d)
		}
		if !next.beats(d) {
			break
		}
		d = next
	}
	return d
}

// extend returns the best list with one more rule. That may score less until the others have been revised.
func (s *search) extend(d draft, candidates []shape) draft {
	if len(d.shapes) == MaxRules-1 {
		return d
	}
	var drafts []draft
	var found []shape
	for _, above := range slices.Compact([]int{0, len(d.shapes)}) {
		place := s.slot(d.shapes, above, above)
		for _, seed := range place.seeds(d.shapes, candidates) {
			if !s.proceed(s.effort) {
				return d
			} else if sh := place.climb(seed); !slices.ContainsFunc(found, sh.equal) {
				found, drafts = append(found, sh), append(drafts, s.insert(d.shapes, sh))
			}
		}
	}
	if sortByMerit(drafts, func(d draft) float64 { return d.score }); drafts == nil {
		return d
	}
	return drafts[0]
}

// seeds returns the conditions to climb from: the best of the candidates, of single terms, and of the present rules less a term.
func (s slot) seeds(present, candidates []shape) (seeds []shape) {
	const ofEachKind = 5
	var wider []shape
	for _, sh := range present {
		for _, c := range sh {
			wider = append(wider, sh.without(c.axis))
		}
	}
	for _, kind := range [][]shape{candidates, slices.Concat(present, wider)} {
		var worths []move
		for i, sh := range kind {
			if len(sh) > 0 {
				worths = append(worths, move{axis: i, worth: s.worthOf(sh) + s.tariff*s.price(sh)})
			}
		}
		sortByMerit(worths, func(m move) float64 { return m.worth })
		for _, m := range worths[:min(ofEachKind, len(worths))] {
			seeds = append(seeds, kind[m.axis])
		}
	}
	singles := s.moves(nil)
	sortByMerit(singles, func(m move) float64 { return m.worth })
	for _, m := range singles[:min(2*ofEachKind, len(singles))] {
		seeds = append(seeds, s.with(nil, m.axis, m.bins))
	}
	return seeds
}

// insert puts a rule where it does best.
func (s *search) insert(shapes []shape, sh shape) (best draft) {
	for at := range len(shapes) + 1 {
		// Passing a rule that shares no episode with this one changes nothing.
		if at > 0 && shapes[at-1].among(sh.among(s.everyone)).empty() {
			continue
		}
		if d := s.draft(slices.Insert(slices.Clone(shapes), at, sh)); at == 0 || d.beats(best) {
			best = d
		}
	}
	return best
}

func omit[T any](items []T, i int) []T { return slices.Delete(slices.Clone(items), i, i+1) }

// revise climbs from each rule in its place.
func (s *search) revise(d draft) draft {
	for i := 0; i < len(d.shapes) && s.proceed(s.effort); i++ {
		shapes := slices.Clone(d.shapes)
		shapes[i] = s.slot(shapes, i, i+1).climb(shapes[i])
		if next := s.draft(shapes); next.beats(d) {
			d = next
		}
	}
	return d
}

// polish revises, drops and reorders rules until nothing helps.
func (s *search) polish(d draft) draft {
	for {
		before := d
		d = s.revise(d)
		for i := len(d.shapes) - 1; i >= 0; i-- {
			rest := omit(d.shapes, i)
			if next := s.draft(rest); next.beats(d) {
				d = next
			} else if next := s.insert(rest, d.shapes[i]); next.beats(d) {
				d = next
			}
		}
		if !d.beats(before) || !s.proceed(s.effort) {
			return d
		}
	}
}

// absorb drops a rule whose work the others can be revised to do.
func (s *search) absorb(d draft) draft {
	for i := len(d.shapes) - 1; i >= 0 && s.proceed(s.effort); i-- {
		if next := s.revise(s.draft(omit(d.shapes, i))); next.beats(d) {
			d = next
		}
	}
	return d
}

// divide gives one word of a short list a rule of its own, in case two causes have been taken for one.
func (s *search) divide(d draft) draft {
	const longest = 4
	for i, sh := range d.shapes {
		for _, c := range sh {
			if s.axes[c.axis].Numeric || len(c.bins) < 2 || len(c.bins) > longest || len(d.shapes) == MaxRules-1 {
				continue
			}
			for k := range c.bins {
				parts := []shape{s.with(sh, c.axis, c.bins[k:k+1]), s.with(sh, c.axis, omit(c.bins, k))}
				if next := s.polish(s.draft(slices.Insert(omit(d.shapes, i), i, parts...))); next.beats(d) {
					return next
				}
			}
		}
	}
	return d
}
