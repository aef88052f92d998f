package rules

import (
	"math"
	"slices"
)

// Prices, in nats. A rule is kept if its evidence exceeds the logarithm of the number of rules that are as
// simple, since the best of those would show that much by chance. These are margins on top of that.
const (
	rulePrice   = 3   // so that noise buys a rule in fewer than one table in e³, or 20
	actionPrice = 1   // for each mean that a rule fits, as in Akaike's criterion but doubled
	boundPrice  = 0.5 // for each threshold and word
)

// clause is a term as the search sees it. It is never changed.
type clause struct {
	axis  int
	bins  []int
	price float64
	holds set
}

// shape is a condition as the search sees it, with its clauses in the order of their axes. It is never changed.
type shape []*clause

// space is the episodes, sorted into bins along each input.
type space struct {
	axes     []axis
	everyone set
	episodes int
}

func newSpace(h *History) *space {
	s := &space{everyone: fullSet(h.Len()), episodes: h.Len()}
	for i := range h.series {
		s.axes = append(s.axes, newAxis(&h.series[i], h.Len()))
	}
	return s
}

// axisPrice is that of naming an input.
func (s *space) axisPrice() float64 { return math.Log(float64(len(s.axes))) }

// with returns a shape in which an axis is confined to some bins, or is free if there are none.
func (s *space) with(sh shape, at int, bins []int) shape {
	sh = sh.without(at)
	if len(bins) == 0 {
		return sh
	}
	x := &s.axes[at]
	c := &clause{at, bins, s.axisPrice() + x.price(bins), emptySet(s.episodes)}
	chosen := make([]uint64, x.bins)
	for _, b := range bins {
		chosen[b] = 1
	}
	for i, b := range x.bin {
		c.holds[uint(i)/64] |= chosen[b] << (uint(i) % 64)
	}
	sh = append(sh, c)
	slices.SortFunc(sh, func(a, b *clause) int { return a.axis - b.axis })
	return sh
}

func (sh shape) without(axis int) shape {
	return slices.DeleteFunc(slices.Clone(sh), func(c *clause) bool { return c.axis == axis })
}

// bins returns those to which an axis is confined, or nil.
func (sh shape) bins(axis int) []int {
	for _, c := range sh {
		if c.axis == axis {
			return c.bins
		}
	}
	return nil
}

func (sh shape) equal(other shape) bool {
	return slices.EqualFunc(sh, other, func(a, b *clause) bool { return a.axis == b.axis && slices.Equal(a.bins, b.bins) })
}

// among returns those of some episodes that match.
func (sh shape) among(episodes set) set {
	for _, c := range sh {
		episodes = episodes.and(c.holds)
	}
	return episodes
}

// groups returns the episodes that each shape is the first to match, and then the rest.
func (s *space) groups(list []shape) (groups []set) {
	rest := s.everyone
	for _, sh := range list {
		group := sh.among(rest)
		groups, rest = append(groups, group), rest.without(group)
	}
	return append(groups, rest)
}

// condition has its words first, since they say where and the numbers say when.
func (s *space) condition(sh shape) Condition {
	c := Condition{}
	for _, numeric := range []bool{false, true} {
		for _, cl := range sh {
			if x := &s.axes[cl.axis]; x.Numeric == numeric {
				c = append(c, x.term(cl.bins))
			}
		}
	}
	return c
}

// shape leaves out the terms that the episodes know nothing of.
func (s *space) shape(c Condition) (sh shape) {
	for _, t := range c {
		if at := slices.IndexFunc(s.axes, func(x axis) bool { return x.input == t.input() }); at >= 0 {
			sh = s.with(sh, at, s.axes[at].binsOf(t))
		}
	}
	return sh
}
