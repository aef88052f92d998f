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
		rule := Rule{Condition: r.Condition, Pace: r.Action}
		if rule.Pace == Careful {
			if rule.Condition = b.course.narrow(r.Condition, left); rule.Condition == nil {
				continue
			}
		}
		left = slices.DeleteFunc(left, func(p *Passage) bool { return rule.Condition.Matches(b.course.situation(p)) })
		confined = append(confined, rule)
	}
	// With no careful rule after it, a normal one says no more than the last.
	for len(confined) > 0 && confined[len(confined)-1].Pace == Normal {
		confined = confined[:len(confined)-1]
	}
	return append(confined, Rule{Condition: rules.Condition{}, Pace: Normal})
}

// narrow returns a condition for the places where some passages have slid under it. That is nil if they all did so
// on one day, as on a spill, which is the map's business.
func (c *Course) narrow(condition rules.Condition, passages []*Passage) rules.Condition {
	const spill = 12 * 3600 // s
	var slid, obeyed []rules.Situation
	first, last := math.Inf(1), math.Inf(-1)
	for _, p := range passages {
		switch s := c.situation(p); {
		case !condition.Matches(s):
		case p.Slid > 0:
			slid, first, last = append(slid, s), min(first, p.Time), max(last, p.Time)
		case p.Automatic && c.careful(p):
			obeyed = append(obeyed, s)
		}
	}
	if last-first < spill {
		return nil
	}
	places, _ := span(place, slid)
	others := slices.DeleteFunc(slices.Clone(condition), func(t rules.Term) bool { return t.Name == place })
	narrowed := slices.Insert(others, 0, places)

	// If it is mostly obeyed in some weather in which nobody has slid, as when the season has turned, it may no longer claim that.
	const enough = 10
	obeyed = slices.DeleteFunc(obeyed, func(s rules.Situation) bool { return !narrowed.Matches(s) })
	for _, name := range slices.Sorted(maps.Keys(slid[0])) {
		term, known := span(name, slid)
		if !known || slices.Contains(ownInputs, name) || slices.ContainsFunc(narrowed, func(t rules.Term) bool { return t.Name == name }) {
			continue
		}
		inside := slices.DeleteFunc(slices.Clone(obeyed), func(s rules.Situation) bool { return !(rules.Condition{term}).Matches(s) })
		// The span of a few numbers misses much by chance alone.
		if share := float64(len(inside)) / float64(len(obeyed)); len(obeyed) >= enough && (share < 0.25 || share < 0.5 && term.Words != nil) {
			return append(narrowed, term)
		}
	}
	return narrowed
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
