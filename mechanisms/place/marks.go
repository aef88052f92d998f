package place

import (
	"cmp"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
)

// mark is a place on the path.
type mark struct {
	along float64
	*Place
}

// project gives a place a mark for each time that the path comes by it.
func project(path *geo.Path, reels []*Reel, spacing float64) (marks []mark) {
	const lane = 4 // spacings
	piece, pieces := 32*spacing, map[geo.Tile][]float64{}
	for from := 0.0; from < path.Length(); from += piece {
		for _, tile := range path.Slice(from, from+piece).Tiles(geo.TileSize / 10) {
			pieces[tile] = append(pieces[tile], from+piece/2)
		}
	}
	for _, r := range reels {
		for _, middle := range pieces[r.Tile()] {
			centre := path.At(middle)
			for i := range r.Places {
				p := &r.Places[i]
				slack := lane*spacing + 2*p.Accuracy
				if p.At.Distance(centre) > piece/2+slack {
					continue
				}
				foot := path.Project(p.At, middle, piece)
				owner := foot.Along
				if !path.Closed() && foot.Along > -slack && foot.Along < path.Length()+slack { // a vehicle may stand just past an end
					owner = max(0, min(owner, math.Nextafter(path.Length(), 0)))
				}
				within := owner >= middle-piece/2 && owner < min(middle+piece/2, path.Length())
				if within && foot.Offset < slack && p.Heading.Cos(path.Heading(foot.Along, spacing)) > sameWay {
					marks = append(marks, mark{foot.Along, p})
				}
			}
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.along, b.along) })
	return marks
}
