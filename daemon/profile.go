package daemon

import (
	"iter"
	"math"

	"roadforce/config"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Library is the stored map as a vehicle would be given it. It tells failed of any tile that it cannot
// read whole, and goes on with what is sound.
func Library(db *store.Store, cfg *config.Config, failed func(error)) road.Library {
	return newAtlas(db, cfg.View(cfg.Context), failed).tile
}

// Profile yields each cell along a path, with the map there.
func Profile(library road.Library, path *geo.Path, cell float64) iter.Seq2[float64, *road.Profile] {
	return func(yield func(float64, *road.Profile) bool) {
		survey := road.NewSurvey(path, cell)
		for i := 0; float64(i)*cell <= path.Length()+1e-3; i++ {
			along := float64(i) * cell
			if !yield(along, survey.Cover(along, along, library)) {
				return
			}
		}
	}
}

// Network yields every road in some tiles, once in each direction, as a spot for each cell. It calls begun for each tile.
func Network(library road.Library, tiles []geo.Tile, cell float64, begun func()) iter.Seq[[]Spot] {
	return func(yield func([]Spot) bool) {
		var last geo.Tile
		for tile, way := range road.Network(tiles, cell, library) {
			if tile != last {
				last = tile
				begun()
			}
			spots := make([]Spot, 1+int(math.Ceil((way.To-way.From)/cell)))
			for i := range spots {
				spots[i] = placedSpot(way.Profile, min(way.To, way.From+float64(i)*cell), cell)
			}
			if !yield(spots) {
				return
			}
		}
	}
}

// Spot is the map at one place, in one direction. Unknown values are nil.
type Spot struct {
	Lat         float64       `json:"lat"`
	Lon         float64       `json:"lon"`
	Course      float64       `json:"course"`
	Road        *float64      `json:"road_m_s2"`
	Sigma       *float64      `json:"sigma_m_s2"`
	Grip        *float64      `json:"grip"`
	GripAtLeast *float64      `json:"grip_at_least"`
	Passes      int           `json:"passes"`
	Sources     []Contributor `json:"contributors"`
}

// Contributor is a vehicle whose passes a spot was fitted from.
type Contributor struct {
	ID     string `json:"id"`
	Passes int    `json:"passes"`
	// Newest is the Unix time of the latest, if that is known.
	Newest    float64 `json:"t,omitempty"`
	DriveGain float64 `json:"-"`
}

// spotAt fills in only what the road is like.
func spotAt(p *road.Profile, along float64) Spot {
	cell, grip := p.At(along), p.Grip(along)
	s := Spot{Passes: cell.Passes, Grip: rounded(grip.Measured(), 3)}
	if cell.Known() {
		s.Road, s.Sigma = rounded(cell.Road, 4), rounded(cell.Sigma, 4)
	}
	if grip.AtLeast > 0 {
		s.GripAtLeast = rounded(grip.AtLeast, 3)
	}
	return s
}

func placedSpot(p *road.Profile, along, cell float64) Spot {
	s, at := spotAt(p, along), p.Path().At(along).LatLon()
	s.Lat, s.Lon, s.Course = *rounded(at.Lat, 7), *rounded(at.Lon, 7), *rounded(at.Course(p.Path().Heading(along, 2*cell)), 1)
	s.Sources = []Contributor{}
	for _, source := range p.Sources(along, along) {
		s.Sources = append(s.Sources, Contributor{source.Vehicle, source.Passes, math.Round(source.Newest), source.DriveGain})
	}
	return s
}
