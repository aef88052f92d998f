package store

import (
	"bytes"
	"cmp"
	"slices"

	"roadforce/mechanisms/road"
)

// MaxBuffered bounds Buffered, in bytes. Beyond it the store gives up the experiences
// that have waited longest, and all of its peers' before any of its own. A caller that
// adds faster than a vehicle drives should Flush well before.
const MaxBuffered = 32 << 20

const (
	// neverSuperseded is how many experiences road.Superseded leaves alone, unless they are revised.
	neverSuperseded = 8
	// maxMarks, for each vehicle and tile, is eleven hours of ten-second laps.
	maxMarks = 4096
)

// supersededWith returns what need not be kept of a vehicle's experiences in a tile once e, which
// may be among them, has joined them. A relay could have made up what it sent, so that never
// supersedes what came from the author.
func (s *Store) supersededWith(e *road.Experience, from string) []*road.Experience {
	prefix, rules := vehiclePrefix(e.Tile(), e.Vehicle()), s.Rules()
	if e.Revision == 0 && len(s.records.keys(prefix)) < neverSuperseded {
		return nil
	}
	var firstHand []*road.Experience
	counts := func(e *road.Experience, o origin) bool {
		if rules.forgets(e) {
			return false
		} else if o.from == e.Vehicle() {
			firstHand = append(firstHand, e)
			return true
		}
		return !rules.Excludes(o.from)
	}
	held, _ := s.load(prefix, counts) // what cannot be read supersedes nothing
	counts(e, origin{from: from})
	superseded := road.Superseded(append(held, e))
	if len(firstHand) > len(held) {
		return superseded
	}
	return append(slices.DeleteFunc(superseded, func(e *road.Experience) bool { return slices.Contains(firstHand, e) }), road.Superseded(firstHand)...)
}

// markSuperseded remembers experiences of one vehicle and tile that were let go. The passes
// that superseded one are superseded in turn, by others that may lie a little further from
// it, so without the mark a second replay of a log could bring it back.
func (s *Store) markSuperseded(superseded []*road.Experience) {
	if len(superseded) == 0 {
		return
	}
	key := supersededKey(superseded[0].Tile(), superseded[0].Vehicle())
	marks := s.records.get(key)
	for _, e := range superseded {
		mark := e.ID().Mark()
		marks = append(marks, mark[:]...)
	}
	s.records.buffer.put(&change{key: key, body: marks[max(0, len(marks)-maxMarks*len(road.Mark{})):]})
}

func (s *Store) wasSuperseded(e *road.Experience) bool {
	mark := e.ID().Mark()
	for m := range slices.Chunk(s.records.get(supersededKey(e.Tile(), e.Vehicle())), len(mark)) {
		if bytes.Equal(m, mark[:]) {
			return true
		}
	}
	return false
}

// shed keeps the buffer within its limit. It frees an eighth more, so as to run seldom.
func (s *Store) shed() {
	buffer := &s.records.buffer
	if buffer.size <= s.limit {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(buffer.changes), func(c *change) bool { return c.arrival == 0 })
	slices.SortFunc(waiting, func(a, b *change) int { return cmp.Compare(a.arrival, b.arrival) })
	for _, own := range []bool{false, true} {
		for _, c := range waiting {
			if buffer.size > s.limit-s.limit/8 && (c.outbox != "") == own {
				buffer.forget(c.key)
				if own {
					s.records.delete(c.outbox)
				}
				s.lost++
			}
		}
	}
}
