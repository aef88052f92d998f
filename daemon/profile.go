package daemon

import (
	"iter"

	"roadforce/config"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Profile yields each cell along a path, with the stored map there as a vehicle would be given it.
// It tells failed of any tile that it cannot read whole, and goes on with what is sound.
func Profile(db *store.Store, path *geo.Path, m config.Map, failed func(error)) iter.Seq2[float64, *road.Profile] {
	return func(yield func(float64, *road.Profile) bool) {
		survey, library := road.NewSurvey(path, m.Cell), newAtlas(db, m.Exclude, failed).tile
		for i := 0; float64(i)*m.Cell <= path.Length()+1e-3; i++ {
			along := float64(i) * m.Cell
			if !yield(along, survey.Cover(along, along, library)) {
				return
			}
		}
	}
}
