package daemon

import (
	"iter"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Profile yields the stored map every cell metres along a path, as a vehicle would be given it.
// It tells failed of any tile that it cannot read whole, and goes on with what is sound.
func Profile(db *store.Store, path *geo.Path, cell float64, failed func(error)) iter.Seq2[float64, road.Cell] {
	return func(yield func(float64, road.Cell) bool) {
		survey, library := road.NewSurvey(path, cell), newAtlas(db, failed).tile
		for i := 0; float64(i)*cell <= path.Length()+1e-3; i++ {
			along := float64(i) * cell
			if !yield(along, survey.Cover(along, along, library).At(along)) {
				return
			}
		}
	}
}
