package geo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// The grid is part of the fleet's protocol and of the store's format.
const (
	rowsPerDegree = 256
	rows          = 180 * rowsPerDegree

	// TileSize is the length of a tile's side in metres, give or take 1% up to 89.9° of latitude.
	TileSize = equatorRadius * degree / rowsPerDegree
)

// Tile is one square of a grid that covers the globe. Rows count from the south pole.
// Columns count east from the date line, and a row has as many as keep its tiles square.
type Tile struct{ Row, Col int32 }

// TileAt returns the tile that holds l.
func TileAt(l LatLon) Tile {
	row := rowAt(l.Lat)
	n := columns(row)
	return Tile{row, int32(math.Floor((l.Lon+180)/360*float64(n))) % n}
}

func rowAt(lat float64) int32 {
	return int32(max(0, min(rows-1, math.Floor((lat+90)*rowsPerDegree))))
}

func columns(row int32) int32 {
	return int32(math.Round(360 * rowsPerDegree * math.Cos(midLatitude(row)*degree)))
}

// String returns the tile's name in topics, such as r35465c32045.
func (t Tile) String() string { return fmt.Sprintf("r%dc%d", t.Row, t.Col) }

// ParseTile is the inverse of String.
func ParseTile(name string) (Tile, error) {
	var t Tile
	_, err := fmt.Sscanf(name, "r%dc%d", &t.Row, &t.Col)
	if err != nil || t.Row < 0 || t.Row >= rows || t.Col < 0 || t.Col >= columns(t.Row) || t.String() != name {
		return Tile{}, fmt.Errorf("%.40q is not a tile", name)
	}
	return t, nil
}

// Compare orders tiles by row, then column.
func (t Tile) Compare(other Tile) int {
	return cmp.Or(cmp.Compare(t.Row, other.Row), cmp.Compare(t.Col, other.Col))
}

// TilesAround returns every tile within radius metres of l, and perhaps a few more.
func TilesAround(l LatLon, radius float64) []Tile {
	const shortestDegree = 110574 // metres of latitude, at the equator
	reach := radius / shortestDegree
	halfWidth := 180.0
	if math.Abs(l.Lat)+reach < 90 {
		halfWidth = math.Asin(math.Sin(reach*degree)/math.Cos(l.Lat*degree)) / degree
	}
	var tiles []Tile
	for row := rowAt(l.Lat - reach); row <= rowAt(l.Lat+reach); row++ {
		n := columns(row)
		west := int32(math.Floor((l.Lon - halfWidth + 180) / 360 * float64(n)))
		east := int32(math.Floor((l.Lon + halfWidth + 180) / 360 * float64(n)))
		for col := west; col <= min(east, west+n-1); col++ {
			tiles = append(tiles, Tile{row, (col + n) % n})
		}
	}
	return tiles
}

// Tiles returns every tile within margin metres of the path, in the order of travel.
func (p *Path) Tiles(margin float64) []Tile {
	const stride = TileSize / 16
	first := map[Tile]float64{}
	for s := 0.0; s < p.Length()+stride; s += stride {
		for _, t := range TilesAround(p.At(min(s, p.Length())).LatLon(), margin+stride/2) {
			if _, seen := first[t]; !seen {
				first[t] = s
			}
		}
	}
	return slices.SortedFunc(maps.Keys(first), func(a, b Tile) int {
		return cmp.Or(cmp.Compare(first[a], first[b]), a.Compare(b))
	})
}

// Centre returns the middle of the tile.
func (t Tile) Centre() LatLon {
	return LatLon{Lat: midLatitude(t.Row), Lon: (float64(t.Col)+0.5)/float64(columns(t.Row))*360 - 180}
}

func midLatitude(row int32) float64 { return (float64(row)+0.5)/rowsPerDegree - 90 }
