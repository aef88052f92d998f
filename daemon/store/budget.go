package store

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Budget says how large the file may be, and what the vehicle has most use for.
type Budget struct {
	// Bytes is 0 for no limit.
	Bytes   int64
	Vehicle string
	// Wanted are the tiles of its route, or those around it.
	Wanted []geo.Tile
}

// use ranks experiences. The least goes first.
type use int

const (
	unvisited use = iota // in a tile that the vehicle has never driven in, and is not near
	visited
	sighted // what the camera saw in a wanted tile
	wanted
	unsent // nobody else has it
)

// item is an experience or a reel that could be given up.
type item struct {
	key    string
	size   int64
	use    use
	remote float64 // among those of one use, the highest goes first
}

// trim gives up the least useful experiences of a file that has outgrown its budget. It makes a good
// deal of room, because that takes a rewrite.
func (s *Store) trim(ctx context.Context, b Budget) error {
	if s.file == nil || b.Bytes == 0 || s.file.size() <= b.Bytes {
		return nil
	}
	if err := s.flush(); err != nil && s.Buffered() > 0 {
		return err
	}
	const aim, enough = 0.6, 0.85 // of the budget: for the records, and for the file that they make
	for room := aim * float64(b.Bytes); ; room *= aim * float64(b.Bytes) / float64(s.file.size()) {
		items, outbox, err := s.rank(ctx, b)
		if err != nil {
			return err
		}
		without, kept := map[string]bool{}, int64(0)
		for _, i := range slices.Backward(items) {
			if kept += i.size; float64(kept) > room {
				without[i.key], without[outbox[i.key]] = true, true
			}
		}
		if err := s.rewrite(ctx, without); err != nil || len(items) == 0 || float64(s.file.size()) <= enough*float64(b.Bytes) {
			return err
		}
	}
}

// rank returns all experiences from the least useful to the most, and the keys in the outbox by theirs.
// In wanted tiles the oldest go first, and elsewhere the farthest from those.
func (s *Store) rank(ctx context.Context, b Budget) (items []item, outbox map[string]string, err error) {
	tiles, err := s.Tiles()
	s.mu.Lock()
	outbox = s.outbox(outboxes)
	s.mu.Unlock()
	var here geo.Point
	if len(b.Wanted) > 0 {
		here = b.Wanted[len(b.Wanted)/2].Centre().Point()
	}
	for _, tile := range tiles {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			break
		}
		items, err = s.rankTile(items, tile, b, here.Distance(tile.Centre().Point()))
	}
	if err == nil {
		items, err = s.rankPlaces(items, b, here)
	}
	for i := range items {
		if outbox[items[i].key] != "" || strings.HasSuffix(items[i].key, private) {
			items[i].use = unsent
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(a.use, b.use), cmp.Compare(b.remote, a.remote)) })
	return items, outbox, err
}

func (s *Store) rankTile(items []item, tile geo.Tile, b Budget, distance float64) ([]item, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	class, newer := item{use: unvisited, remote: distance}, map[string]int{}
	if own, _ := s.records.first(vehiclePrefix(tile, b.Vehicle), ""); own != "" {
		class.use = visited
	}
	if slices.Contains(b.Wanted, tile) {
		class.use = wanted
		held, _ := s.load(tilePrefix(tile), func(*road.Experience, origin) bool { return true })
		slices.SortFunc(held, (*road.Experience).Compare)
		for i, e := range held {
			newer[experienceKey(e)] = len(held) - 1 - i
		}
	}
	err := s.records.scan(tilePrefix(tile), "", func(r entry) bool {
		if class.key, class.size = r.Key, int64(len(r.Key)+len(r.Value)); class.use == wanted {
			class.remote = float64(newer[r.Key])
		}
		items = append(items, class)
		return true
	})
	return items, err
}
