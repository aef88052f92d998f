package geo

import (
	"math"
	"sort"
)

// Route is a path with a target speed at each of its waypoints. Between two waypoints
// the square of the speed is linear in distance, and a speed of 0 is a stop line.
type Route struct {
	Path *Path
	// Along is each waypoint's distance along Path, in order. Two may be equal.
	Along []float64
	// Speed is each waypoint's speed in m/s, or nil for a route that is only a path.
	Speed []float64
}

// NewRoute joins waypoints; speeds is nil, or holds one speed for each.
//
// The route is closed, and so is lapped, if it ends where it began: its last point lies
// within a millimetre of the first, or the gap is no wider than its usual step, lies
// straight on, and the route does not end at a stop line.
func NewRoute(waypoints []LatLon, speeds []float64) (*Route, error) {
	points := make([]Point, len(waypoints))
	for i, w := range waypoints {
		points[i] = w.Point()
	}
	path, along, err := NewPath(points, false)
	if err != nil {
		return nil, err
	}
	endsAtRest := len(speeds) > 0 && speeds[len(speeds)-1] == 0
	if closes(path, endsAtRest) {
		if path, along, err = NewPath(points, true); err != nil {
			return nil, err
		}
	}
	return &Route{Path: path, Along: along, Speed: speeds}, nil
}

func closes(p *Path, endsAtRest bool) bool {
	n := len(p.points)
	first, last := p.points[0], p.points[n-1]
	gap := last.Distance(first)
	if n < 4 || gap < 1e-3 {
		return n >= 4
	}
	// A recorded lap stops short of its first point by up to one step. On a coarse route
	// a step is long, and a gap that size may be a road that nobody meant to be driven.
	const widestGap = 10
	step := max(p.along[1], p.Length()-p.along[n-2], p.Length()/float64(n-1))
	onward := last.Toward(first)
	return !endsAtRest && gap <= min(1.5*step, widestGap) &&
		onward.Cos(p.points[n-2].Toward(last)) > 0.5 && onward.Cos(first.Toward(p.points[1])) > 0.5
}

// SpeedAt is the speed at a distance, on a route that has speeds.
func (r *Route) SpeedAt(along float64) float64 {
	along = r.Path.Wrap(along)
	i := max(1, min(len(r.Along)-1, sort.SearchFloat64s(r.Along, along)))
	share := math.Max(0, math.Min(1, (along-r.Along[i-1])/math.Max(r.Along[i]-r.Along[i-1], 1e-9)))
	return math.Sqrt((1-share)*r.Speed[i-1]*r.Speed[i-1] + share*r.Speed[i]*r.Speed[i])
}
