package fleet

import (
	"errors"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// depth is how much of a tile is subscribed to.
type depth int

const (
	// glance is the holdings, which show whether the broker still has the vehicle's share, and whether anyone asks for more.
	glance depth = iota
	// visit is those and the vehicle's own slots, which is enough to publish.
	visit
	// whole is all of a tile that the vehicle wants.
	whole
)

// shelf is one tile as the broker has shown it on this connection, beside what the store holds of it.
type shelf struct {
	tile  geo.Tile
	self  string
	depth depth

	held    map[road.Mark]store.Holding
	seen    map[slot]road.Mark
	said    map[string]*holdings // by vehicle, this one too
	weight  int                  // of those
	haunted map[road.Mark]string // experiences that came although their author is forgotten
	asked   map[road.Mark]bool   // by peers, since it was last published

	// told is what the vehicle has said last, if it has spoken.
	told   *holdings
	spoken bool
	// These keep work that is in vain from going round. An audit clears the first two.
	probed   map[offer]bool
	tries    map[road.Mark]int
	regained map[road.Mark]bool
	withheld map[road.Mark]bool

	refused bool // the broker denies a subscription
	closing bool // it goes once there is nothing left to do
	missing int
	strays  []string // vehicles that are forgotten, and whose experiences are still on the broker

	// due is when it needs tending, or zero. Others' experiences are not relayed before relayAt.
	due, relayAt, auditAt time.Time
	auditAfter            time.Duration
}

// offer is what some holdings say of one slot.
type offer struct {
	slot
	mark road.Mark
}

func newShelf(tile geo.Tile, self string, d depth, held map[road.Mark]store.Holding) *shelf {
	return &shelf{
		tile: tile, self: self, depth: d, closing: d != whole, held: held,
		seen: map[slot]road.Mark{}, said: map[string]*holdings{}, asked: map[road.Mark]bool{}, haunted: map[road.Mark]string{},
		probed: map[offer]bool{}, tries: map[road.Mark]int{}, regained: map[road.Mark]bool{}, withheld: map[road.Mark]bool{},
	}
}

// schedule has the shelf tended no later than some time.
func (s *shelf) schedule(at time.Time) {
	if s.due.IsZero() || at.Before(s.due) {
		s.due = at
	}
}

var errCrowded = errors.New("the tile has too much in it already")

// see notes what a slot holds, or with the zero mark that it holds nothing of use.
func (s *shelf) see(at slot, mark road.Mark, live bool) {
	if delete(s.seen, at); mark != (road.Mark{}) && (len(s.seen) < 4*MaxInTile || at.vehicle == s.self) {
		s.seen[at] = mark
	}
	if live {
		delete(s.asked, mark)
	}
}

// hear notes a vehicle's holdings, which are nil if they were cleared. What retained ones ask for is
// no news, since the tile is being fetched with them.
func (s *shelf) hear(vehicle string, h *holdings, live bool) error {
	const heaviest = 16 * MaxInTile // a megabyte
	weight := s.weight + h.weight() - s.said[vehicle].weight()
	if weight > heaviest && vehicle != s.self {
		return errCrowded
	}
	if s.said[vehicle], s.weight = h, weight; h == nil {
		delete(s.said, vehicle)
	} else if (live || s.depth != whole) && vehicle != s.self {
		for _, mark := range h.Missing {
			if _, held := s.held[mark]; held {
				s.asked[mark] = true
			}
		}
	}
	return nil
}
