package rules

import (
	"math"
	"slices"
)

// bothWays searches from nothing, and then again for rules that pick out what the first list left to its last.
// A search that starts by describing where no cause is at work cannot get from there to the causes.
func (s *search) bothWays(candidates []shape) draft {
	first := s.improve(s.draft(nil), candidates)
	if len(first.shapes) == 0 {
		return first
	}
	s.only = s.tally(s.groups(first.shapes)[len(first.shapes)]).leaning()
	second := s.improve(s.draft(nil), candidates)
	s.only = anyClass
	if second = s.improve(second, append(candidates, first.shapes...)); second.beats(first) {
		return second
	}
	return first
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
			} else if sh := place.climb(seed); !slices.ContainsFunc(found, sh.equal) && !math.IsInf(place.worthOf(sh), -1) {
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
		var drafts []draft
		for _, sh := range kind {
			if len(sh) > 0 {
				drafts = append(drafts, draft{[]shape{sh}, s.worthOf(sh) + s.tariff*s.price(sh)})
			}
		}
		sortByMerit(drafts, func(d draft) float64 { return d.score })
		for _, d := range drafts[:min(ofEachKind, len(drafts))] {
			seeds = append(seeds, d.shapes...)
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
		for _, sh := range slices.Backward(d.shapes) {
			rest := omit(d.shapes, slices.IndexFunc(d.shapes, sh.equal))
			if next := s.draft(rest); next.beats(d) {
				d = next
			} else if next := s.insert(rest, sh); next.beats(d) {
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
