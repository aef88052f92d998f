package rules

const (
	// negligible is a gain that may be only rounding.
	negligible = 1e-6
	// binEffort is the work of scoring one class in one bin, in units of putting one episode into a bin.
	binEffort = 4
	anyClass  = -1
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

	only      int // the class that a new or revised rule must lean to, or anyClass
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
	s := &search{space: sp, measure: m, samples: samples, classes: classes, tariff: tariff, proceed: proceed, only: anyClass, members: make([]int, 2*len(samples))}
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
