package care

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/rules"
	"roadforce/mechanisms/series"
)

// The bounds of a book.
const (
	MaxPassages  = 12_000
	MaxDecisions = 200
)

// Book is all that a vehicle has learnt about taking care. The zero Book is empty, and its JSON is
// stored. It must be opened at a course before it is read into or learnt from.
type Book struct {
	Passages   []*Passage       `json:"passages"`
	Population rules.Population `json:"population"`
	// Rules is the population, compacted. It is empty while nobody has slid.
	Rules []Rule `json:"rules"`
	// Basis sums up the course and the settings that they were learnt for.
	Basis string `json:"basis"`
	// News counts the passages since then. A slide among them clears Basis.
	News int `json:"news"`
	// Decisions are the latest to take care, the oldest first.
	Decisions []Decision `json:"decisions"`

	course    *Course
	stretches [][]*Passage // each in order of time
}

// Decision is one time that the vehicle came to a stretch on which it was to take care.
type Decision struct {
	Time  float64 `json:"t"`
	Place string  `json:"place"`
	Why   string  `json:"why"`
	// Acted says that it slowed down, and did not only advise that.
	Acted bool `json:"acted"`
	// Generation is that of the last order to forget the vehicle.
	Generation int64 `json:"generation,omitempty"`
}

// Note adds a decision.
func (b *Book) Note(d Decision) {
	b.Decisions = append(b.Decisions[max(0, len(b.Decisions)+1-MaxDecisions):], d)
}

// Open lays the book's passages along a course. If that or its settings have changed, the rules will be learnt again.
func (b *Book) Open(c *Course) {
	type spot struct{ lat, lon, course, along float64 }
	found := map[spot]int{}
	for _, p := range b.Passages {
		at := spot{p.Lat, p.Lon, p.Course, p.Along}
		if _, known := found[at]; !known {
			found[at] = c.find(p)
		}
		if p.stretch = found[at]; p.stretch >= 0 && p.Of != c.speed(p.stretch) {
			p.Share, p.Of = series.Round(p.Share*p.Of/c.speed(p.stretch), 2), c.speed(p.stretch)
		}
	}
	b.course = c
	b.sort()
	// Two stretches may have become one.
	twice := map[*Passage]bool{}
	for _, stretch := range b.stretches {
		last := map[string]*Passage{}
		for _, p := range stretch {
			if q := last[p.Vehicle]; q != nil && c.same(p, q) {
				twice[p], q.Slid = true, cmp.Or(q.Slid, p.Slid)
			} else {
				last[p.Vehicle] = p
			}
		}
	}
	b.Passages = slices.DeleteFunc(b.Passages, func(p *Passage) bool { return twice[p] })
	b.sort()
}

func (b *Book) sort() {
	slices.SortFunc(b.Passages, byTime)
	b.stretches = make([][]*Passage, len(b.course.Stretches))
	for _, p := range b.Passages {
		if p.stretch >= 0 {
			b.stretches[p.stretch] = append(b.stretches[p.stretch], p)
		}
	}
}

// Drop removes some passages, and all that was learnt with them. It tells whether there were any.
func (b *Book) Drop(unwanted func(*Passage) bool) bool {
	if !slices.ContainsFunc(b.Passages, unwanted) {
		return false
	}
	b.Passages = slices.DeleteFunc(slices.Clone(b.Passages), unwanted)
	if b.Population, b.Rules, b.Basis = (rules.Population{}), nil, ""; b.course != nil {
		b.sort()
	}
	return true
}

// Read takes in the passes over the stretches that some tiles hold, or over all if that is nil. It tells
// whether any was new. Reading the same ones again changes nothing.
func (b *Book) Read(tiles map[geo.Tile]bool, library road.Library) (changed bool) {
	const together = 16 // stretches; the cost of laying passes along a path grows faster than the path
	c := b.course
	touched := func(i int) bool {
		return tiles == nil || slices.ContainsFunc(road.Tiles(c.Route.Path.Slice(c.Stretches[i].From, c.Stretches[i].To)), func(t geo.Tile) bool { return tiles[t] })
	}
	for first := 0; first < len(c.Stretches); first++ {
		if !touched(first) {
			continue
		}
		last := first
		for last+1 < min(first+together, len(c.Stretches)) && touched(last+1) {
			last++
		}
		changed, first = b.add(c.passages(first, last, library)) || changed, last
	}
	if changed {
		b.thin()
		b.sort()
	}
	return changed
}

func (b *Book) add(found []*Passage) (changed bool) {
	slices.SortFunc(found, byTime)
	taken := map[*Passage]bool{}
	for _, p := range found {
		held := b.stretches[p.stretch]
		i := slices.IndexFunc(held, func(q *Passage) bool { return b.course.same(p, q) })
		switch {
		case i < 0:
			p.Outlook, b.Passages = outlook(held, p.Time), append(b.Passages, p)
			at, _ := slices.BinarySearchFunc(held, p, byTime)
			b.stretches[p.stretch], taken[p] = slices.Insert(held, at, p), true
		case taken[held[i]] || held[i].equal(p) || held[i].Slid > 0 && p.Slid == 0: // the rest of a pass that slid
			taken[held[i]] = held[i].Slid > 0
			continue
		default:
			p.Outlook = held[i].Outlook
			*held[i], taken[held[i]] = *p, p.Slid > 0
		}
		if changed, b.News = true, b.News+1; p.Slid > 0 {
			b.Basis = ""
		}
	}
	return changed
}

// thin keeps the newest passages of each kind of occasion, so that a summer does not push out a winter.
// Whether one slid has no part in that, or the rates would be wrong.
func (b *Book) thin() {
	const slack, slippery = MaxPassages / 10, 8 // a stretch where anyone has slid keeps that many times more
	if len(b.Passages) <= MaxPassages {
		return
	}
	slid := map[int]bool{}
	for _, p := range b.Passages {
		slid[p.stretch] = slid[p.stretch] || p.Slid > 0 && p.stretch >= 0
	}
	slices.SortFunc(b.Passages, byTime)
	newer, rank := map[string]float64{}, map[*Passage]float64{}
	for _, p := range slices.Backward(b.Passages) {
		occasion := map[string]string{}
		for name, v := range p.Context {
			occasion[strings.ToLower(name)] = coarse(value(v))
		}
		kind := fmt.Sprintf("%d %t %q", p.stretch, b.course.careful(p), occasion)
		if rank[p], newer[kind] = newer[kind]+1, newer[kind]+1; slid[p.stretch] {
			rank[p] /= slippery
		}
	}
	slices.SortStableFunc(b.Passages, func(p, q *Passage) int { return cmp.Or(cmp.Compare(rank[p], rank[q]), byTime(q, p)) })
	b.Passages = slices.Clone(b.Passages[:MaxPassages-slack])
}

// coarse is the same for values that make much the same occasion: the steps are 1, 2, 4 and so on from 0.
func coarse(v rules.Value) string {
	if v.Word != "" {
		return v.Word
	}
	return fmt.Sprint(math.Copysign(math.Floor(math.Log2(1+math.Abs(v.Number))), v.Number))
}
