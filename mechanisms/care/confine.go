package care

import (
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/rules"
)

// confine keeps the careful rules of a list to what their slides have shown. A vehicle that obeys a rule never
// tries the normal pace under it again, so one that claimed too much would stand for ever.
func (b *Book) confine(list rules.List) (confined []Rule) {
	left := slices.DeleteFunc(slices.Clone(b.Passages), func(p *Passage) bool { return p.stretch < 0 })
	for _, r := range list {
		conditions := []rules.Condition{r.Condition}
		if r.Action == Careful {
			conditions = b.course.narrow(r.Condition, left)
		}
		for _, condition := range conditions {
			left = slices.DeleteFunc(left, func(p *Passage) bool { return condition.Matches(b.course.situation(p)) })
			confined = append(confined, Rule{Condition: condition, Pace: r.Action})
		}
	}
	// With no careful rule after it, a normal one says no more than the last.
	for len(confined) > 0 && confined[len(confined)-1].Pace == Normal {
		confined = confined[:len(confined)-1]
	}
	return append(confined, Rule{Condition: rules.Condition{}, Pace: Normal})
}

// record is what has happened at one place under a rule.
type record struct {
	slid []rules.Situation
	// obeyed are those in which a daemon took care, and held those in which the normal pace was safe.
	obeyed, held []rules.Situation
}

// narrow returns conditions for the places where some passages have slid under one. There are none if they all
// did so on one day, as on a spill, which is the map's business.
func (c *Course) narrow(condition rules.Condition, passages []*Passage) (narrowed []rules.Condition) {
	const spill = 12 * 3600 // s
	records, first, last := map[string]record{}, math.Inf(1), math.Inf(-1)
	for _, p := range passages {
		s := c.situation(p)
		r := records[s[place].Word]
		switch {
		case !condition.Matches(s):
			continue
		case p.Slid > 0:
			r.slid, first, last = append(r.slid, s), min(first, p.Time), max(last, p.Time)
		case !c.careful(p):
			r.held = append(r.held, s)
		case p.Automatic:
			r.obeyed = append(r.obeyed, s)
		}
		records[s[place].Word] = r
	}
	if last-first < spill {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(condition), func(t rules.Term) bool { return t.Name == place })
	for _, name := range slices.Sorted(maps.Keys(records)) {
		if len(records[name].slid) == 0 {
			continue
		}
		terms := slices.Concat(others, records[name].bound(others))
		if i := slices.IndexFunc(narrowed, func(n rules.Condition) bool { return n[1:].String() == terms.String() }); i >= 0 {
			narrowed[i][0].Words = append(narrowed[i][0].Words, name)
		} else {
			narrowed = append(narrowed, slices.Insert(terms, 0, rules.Term{Name: place, Words: []string{name}}))
		}
	}
	return narrowed
}

// bound returns a further term for a rule that is mostly obeyed in a context unlike that of its slides, as when the
// season has turned. Of several, it is the one that leaves out most of the passes that held.
func (r record) bound(has rules.Condition) (best rules.Condition) {
	const enough = 10
	fewest := math.Inf(1)
	for _, name := range slices.Sorted(maps.Keys(r.slid[0])) {
		term, known := span(name, r.slid)
		if !known || slices.Contains(ownInputs, name) || slices.ContainsFunc(has, func(t rules.Term) bool { return t.Name == name }) {
			continue
		}
		inside := func(situations []rules.Situation) (n float64) {
			for _, s := range situations {
				if (rules.Condition{term}).Matches(s) {
					n++
				}
			}
			return n
		}
		// The span of a few numbers misses much by chance alone.
		share := inside(r.obeyed) / float64(len(r.obeyed))
		if len(r.obeyed) >= enough && (share < 0.25 || share < 0.5 && term.Words != nil) && inside(r.held)+share < fewest {
			best, fewest = rules.Condition{term}, inside(r.held)+share
		}
	}
	return best
}

// span is the term for one name that some situations all meet, if they all have a word for it or all a number.
// Numbers get a margin of half their range, and of 1 at least.
func span(name string, situations []rules.Situation) (t rules.Term, known bool) {
	t = rules.Term{Name: name, Low: math.Inf(1), High: math.Inf(-1)}
	for _, s := range situations {
		v, has := s[name]
		if !has || math.IsNaN(v.Number) || (v.Word == "") != (situations[0][name].Word == "") {
			return t, false
		}
		t.Words, t.Low, t.High = append(t.Words, v.Word), min(t.Low, v.Number), max(t.High, v.Number)
	}
	if t.Words[0] != "" {
		slices.Sort(t.Words)
		return rules.Term{Name: name, Words: slices.Compact(t.Words)}, true
	}
	margin := max(1, (t.High-t.Low)/2)
	return rules.Term{Name: name, Low: math.Floor(t.Low - margin), High: math.Ceil(t.High + margin)}, true
}
