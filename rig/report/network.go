package report

import (
	"context"
	"math"
	"slices"

	"roadforce/daemon"
	"roadforce/mechanisms/geo"
)

// mostPoints keeps a page to a few megabytes, and its drawing quick. A larger map is averaged over more cells.
const mostPoints = 60_000

// network is the roads, for the page's script. Places are in metres east and north of the first.
type network struct {
	Ways [][]point `json:"ways"`
	// Route is the profile's path, with the distance along it as a third number.
	Route [][3]float64 `json:"route"`

	Mapped float64 `json:"-"` // m
	Slides int     `json:"-"`
	origin geo.LatLon
}

// point is x, y, road force, sigma, the grip left in a slide, the grip used without one, and passes. Unknown values are null.
type point [7]*float64

func (n *network) flat(at geo.LatLon) (x, y float64) {
	const metresInADegree = 111_320
	east := math.Remainder(at.Lon-n.origin.Lon, 360)
	return math.Round(100*east*metresInADegree*math.Cos(n.origin.Lat*math.Pi/180)) / 100, math.Round(100*(at.Lat-n.origin.Lat)*metresInADegree) / 100
}

// survey also credits each vehicle with its part of the map.
func (s Subject) survey(ctx context.Context, f fleet, begun func()) (*network, error) {
	n := &network{Ways: [][]point{}}
	if len(s.Tiles) > 0 {
		n.origin = s.Tiles[len(s.Tiles)/2].Centre()
	}
	stride, points := 1, 0
	for spots := range daemon.Network(s.Library, s.Tiles, s.Cell, begun) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		way := make([]point, len(spots))
		for i, spot := range spots {
			x, y := n.flat(geo.LatLon{Lat: spot.Lat, Lon: spot.Lon})
			way[i] = point{&x, &y, spot.Road, spot.Sigma, spot.Grip, spot.GripAtLeast, new(float64(spot.Passes))}
			if spot.Grip != nil && (i == 0 || spots[i-1].Grip == nil) {
				n.Slides++
			}
			if spot.Road != nil && i > 0 {
				n.Mapped += s.Cell
				f.credit(spot.Sources)
			}
		}
		way = thin(way, stride)
		if n.Ways, points = append(n.Ways, way), points+len(way); points > mostPoints && points > 4*len(n.Ways) {
			stride, points = 2*stride, 0
			for i := range n.Ways {
				n.Ways[i] = thin(n.Ways[i], 2)
				points += len(n.Ways[i])
			}
		}
	}
	return n, nil
}

func (f fleet) credit(sources []daemon.Contributor) {
	passes := 0
	for _, c := range sources {
		passes += c.Passes
	}
	for _, c := range sources {
		if m := f[c.ID]; m != nil { // a running daemon may have met it since the census
			m.used, m.gains, m.weighed = m.used+float64(c.Passes)/float64(passes), m.gains+c.DriveGain, m.weighed+1
		}
	}
}

// thin keeps every few points and the last, each with the mean force and sigma, and the worst grip, of those that it stands for.
func thin(way []point, stride int) (thinned []point) {
	if stride == 1 {
		return way
	}
	for group := range slices.Chunk(way[:len(way)-1], stride) {
		p := group[0]
		for field := 2; field <= 4; field++ {
			var known []float64
			sum := 0.0
			for _, q := range group {
				if q[field] != nil {
					known, sum = append(known, *q[field]), sum+*q[field]
				}
			}
			if known != nil && field == 4 {
				p[field] = new(slices.Min(known))
			} else if known != nil {
				p[field] = new(math.Round(1e3*sum/float64(len(known))) / 1e3)
			}
		}
		thinned = append(thinned, p)
	}
	return append(thinned, way[len(way)-1])
}
