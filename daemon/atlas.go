package daemon

import (
	"slices"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
)

// atlasTiles is how many decoded tiles are kept: a few kilometres of road.
const atlasTiles = 32

// atlas is the store as one vehicle's road.Library, with the tiles that were used last kept decoded.
type atlas struct {
	db      *store.Store
	view    *sharing.View
	failed  func(error) // told of tiles that could not be read whole
	decoded map[geo.Tile][]*road.Experience
	order   []geo.Tile // of loading
}

func newAtlas(db *store.Store, view *sharing.View, failed func(error)) *atlas {
	return &atlas{db: db, view: view, failed: failed, decoded: map[geo.Tile][]*road.Experience{}}
}

func (a *atlas) tile(t geo.Tile) []*road.Experience {
	if experiences, held := a.decoded[t]; held {
		return experiences
	}
	experiences, err := a.db.Tile(t)
	if err != nil {
		a.failed(err)
	}
	experiences = a.view.Apply(experiences)
	if len(a.order) == atlasTiles {
		delete(a.decoded, a.order[0])
		a.order = a.order[1:]
	}
	a.decoded[t], a.order = experiences, append(a.order, t)
	return experiences
}

func (a *atlas) clear() {
	clear(a.decoded)
	a.order = nil
}

// changed forgets a tile that the store has changed.
func (a *atlas) changed(t geo.Tile) {
	delete(a.decoded, t)
	a.order = slices.DeleteFunc(a.order, func(held geo.Tile) bool { return held == t })
}
