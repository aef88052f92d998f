package fleet

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"

	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
)

// A shelf is in order when the vehicle holds all that anyone offers, every experience that it holds is in
// some vehicle's slot, and its own slots hold nothing else. This file works out the steps to that.

// mostTries is how often one experience is published or cleared between two audits.
const mostTries = 3

// survey is a shelf at one moment, by experience.
type survey struct {
	*shelf
	rules *store.Rules
	// where lists the slots that each experience was seen in, and offers what the holdings say.
	where   map[road.Mark][]slot
	offers  []offer
	rumours map[string]rumour
}

// survey returns a copy of the shelf that the inbox does not change. It shares the maps that only the librarian does.
func (s *shelf) survey(rules *store.Rules, rumours map[string]rumour) *survey {
	still := *s
	still.held, still.seen, still.asked, still.said = maps.Clone(s.held), maps.Clone(s.seen), maps.Clone(s.asked), maps.Clone(s.said)
	v := &survey{shelf: &still, rules: rules, where: map[road.Mark][]slot{}, rumours: rumours}
	for at, mark := range s.seen {
		if v.heeds(at.vehicle) {
			v.where[mark] = append(v.where[mark], at)
		}
	}
	maps.DeleteFunc(s.haunted, func(mark road.Mark, _ string) bool { return v.where[mark] == nil })
	still.haunted = maps.Clone(s.haunted)
	for vehicle, h := range s.said {
		if !v.heeds(vehicle) {
			continue
		}
		for n, mark := range h.Slots {
			if mark != (road.Mark{}) {
				v.offers = append(v.offers, offer{numbered(vehicle, n), mark})
			}
		}
	}
	return v
}

func (v *survey) heeds(vehicle string) bool { return vehicle == v.self || !v.rules.Excludes(vehicle) }

func (v *survey) holds(mark road.Mark) bool {
	_, held := v.held[mark]
	return held
}

// probes returns slots to ask the broker for by name, and notes them: those that are not what the holdings
// say, and those whose experience the store has lost.
func (v *survey) probes(db *store.Store, ownOnly bool, limit int) (slots []slot) {
	for _, o := range v.offers {
		if len(slots) < limit && v.seen[o.slot] != o.mark && !v.probed[o] && (o.vehicle == v.self || !ownOnly) {
			slots, v.probed[o] = append(slots, o.slot), true
		}
	}
	for mark, where := range v.where {
		if len(slots) < limit && !ownOnly && !v.holds(mark) && !v.regained[mark] && len(v.held) < MaxInTile && !db.Obsolete(mark) {
			slots, v.regained[mark] = append(slots, where[0]), true
		}
	}
	return slots
}

// lacking returns what is offered and has not come, in order.
func (v *survey) lacking(db *store.Store) (marks []road.Mark) {
	for _, o := range v.offers {
		if v.depth == whole && o.vehicle != v.self && !v.holds(o.mark) && v.where[o.mark] == nil && !db.Obsolete(o.mark) {
			marks = append(marks, o.mark)
		}
	}
	slices.SortFunc(marks, func(a, b road.Mark) int { return bytes.Compare(a[:], b[:]) })
	return slices.Compact(marks)
}

// unshelved returns the held experiences that the broker lacks, and those of the vehicle's own that it has.
func (v *survey) unshelved() (absent, delivered []store.Holding) {
	offered := map[road.Mark]bool{}
	for _, o := range v.offers {
		offered[o.mark] = offered[o.mark] || v.depth != whole && o.vehicle != v.self // a visit has only their word
	}
	for mark, h := range v.held { // in no order, so that two relays seldom choose the same
		switch shelved := v.where[mark] != nil || offered[mark]; {
		case (!shelved || v.asked[mark]) && !v.withheld[mark]:
			absent = append(absent, h)
		case shelved && h.Vehicle == v.self:
			delivered = append(delivered, h)
		}
	}
	return absent, delivered
}

// rumoured tells whether peers say that an experience is forgotten. On their word it is only kept
// off the broker: to erase it takes an operator's.
func (v *survey) rumoured(e *road.Experience) bool {
	return e != nil && e.Generation < v.rumours[e.Vehicle()].generation
}

// spare returns the vehicle's slots that hold what nobody needs from it, in order.
func (v *survey) spare(db *store.Store) (slots []slot) {
	for at, mark := range v.seen {
		if at.vehicle != v.self || v.tries[mark] >= mostTries {
			continue
		}
		h, held := v.held[mark]
		// Of several copies the author's stays, or else the first, so no two vehicles each leave it to the other.
		rank := func(s slot) string {
			return strconv.FormatBool(s.vehicle != h.Vehicle) + " " + s.vehicle + " " + s.name
		}
		outranked := held && slices.ContainsFunc(v.where[mark], func(other slot) bool { return rank(other) < rank(at) })
		if outranked || !held && db.Obsolete(mark) || held && v.rumours[h.Vehicle].generation > 0 && v.rumoured(db.Shareable(h, v.self)) {
			slots = append(slots, at)
		}
	}
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Or(len(a.name)-len(b.name), cmp.Compare(a.name, b.name)) })
	return slots
}

// place chooses a slot for an experience: the one that it has, or the first that is spare or empty.
// So a vehicle whose disk was wiped overwrites nothing that it left on the broker.
func (v *survey) place(mark road.Mark, spare *[]slot) (_ slot, found bool) {
	if i := slices.IndexFunc(v.where[mark], func(s slot) bool { return s.vehicle == v.self }); i >= 0 {
		*spare = slices.DeleteFunc(*spare, func(s slot) bool { return s == v.where[mark][i] })
		return v.where[mark][i], true
	}
	for n := range MaxInTile {
		at := numbered(v.self, n)
		i := slices.Index(*spare, at)
		if _, taken := v.seen[at]; !taken || i >= 0 {
			if v.seen[at] = mark; i >= 0 {
				*spare = slices.Delete(*spare, i, i+1)
			}
			return at, true
		}
	}
	return slot{}, false
}

// holdings returns what the vehicle has to say of the tile, or nil for nothing.
func (v *survey) holdings(lacking []road.Mark) *holdings {
	h := &holdings{Count: len(v.held), Digest: digest(v.held), Slots: []road.Mark{}, Missing: lacking[:min(len(lacking), maxAsked)]}
	for at, mark := range v.seen {
		if n, err := strconv.Atoi(at.name); at.vehicle == v.self && err == nil && n >= 0 && n < MaxInTile {
			h.Slots = append(h.Slots, make([]road.Mark, max(0, n+1-len(h.Slots)))...)
			h.Slots[n] = mark
		}
	}
	latest := slices.SortedStableFunc(slices.Values(v.rules.Forgotten()), func(a, b string) int { return cmp.Compare(v.rules.Generation(b), v.rules.Generation(a)) })
	h.Forgotten = map[string]int64{}
	for _, id := range latest[:min(len(latest), maxRumours)] {
		h.Forgotten[id] = v.rules.Generation(id)
	}
	shared := len(h.Slots) + len(h.Missing)
	for mark := range v.held {
		if !v.withheld[mark] {
			shared++
		}
	}
	if shared == 0 && (v.depth != whole || len(latest) == 0) {
		return nil
	}
	return h
}
