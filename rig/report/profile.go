package report

import (
	"context"
	"math"

	"roadforce/daemon"
	"roadforce/mechanisms/geo"
)

// profile is the map along a path, for the page's script.
type profile struct {
	Length float64 `json:"length"`
	// Points are the distance, the road force, its sigma, and the grip left in a slide. Unknown values are null.
	Points [][4]*float64 `json:"points"`

	Known, Hardest, Easiest, Sigma float64 `json:"-"`
}

// profile also gives the network the path.
func (s Subject) profile(ctx context.Context, path *geo.Path, n *network) (*profile, error) {
	const most = 1500 // points, which is finer than a screen
	p, stride := &profile{Length: path.Length(), Hardest: math.Inf(1), Easiest: math.Inf(-1)}, int(path.Length()/s.Cell)/most+1
	var cells, known int
	var group struct{ n, road, sigma, grip float64 }
	for along, fitted := range daemon.Profile(s.Library, path, s.Cell) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if c := fitted.At(along); c.Known() {
			known, p.Sigma, p.Hardest, p.Easiest = known+1, p.Sigma+c.Sigma, min(p.Hardest, c.Road), max(p.Easiest, c.Road)
			group.n, group.road, group.sigma = group.n+1, group.road+c.Road, group.sigma+c.Sigma
		}
		if grip := fitted.Grip(along).Measured(); grip > 0 {
			group.grip = grip
		}
		if cells++; cells%stride != 0 {
			continue
		}
		middle, round := along-float64(stride-1)*s.Cell/2, func(v float64) *float64 { return new(math.Round(1e3*v) / 1e3) }
		point := [4]*float64{round(middle)}
		if group.n > 0 {
			point[1], point[2] = round(group.road/group.n), round(group.sigma/group.n)
		}
		if group.grip > 0 {
			point[3] = round(group.grip)
		}
		x, y := n.flat(path.At(middle).LatLon())
		p.Points, n.Route = append(p.Points, point), append(n.Route, [3]float64{x, y, *point[0]})
		group.n, group.road, group.sigma, group.grip = 0, 0, 0, 0
	}
	p.Known, p.Sigma = float64(known)/float64(cells), p.Sigma/float64(known)
	return p, nil
}
