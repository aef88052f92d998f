package control

import (
	"math"
	"slices"
	"sort"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// creep is the speed in m/s just past a stop line, where a route gives only more zeros.
const creep = 0.3

// aim is the motion that is wanted at some place or time.
type aim struct{ speed, accel float64 }

// waypoint is a point of a plan. Between two of them the square of the speed is linear in
// distance, which is a constant acceleration.
type waypoint struct{ along, square float64 }

// plan is a route's speeds, lowered where the vehicle could not brake in time for them.
type plan struct {
	path      *geo.Path
	waypoints []waypoint
	lines     []float64 // stop lines, in order
	maxSpeed  float64
}

// newPlan returns nil for a route that gives no speed to drive at.
func newPlan(route *geo.Route, spec *vehicle.Spec, limits Limits) *plan {
	speeds, closed := route.Speed, route.Path.Closed()
	if !slices.ContainsFunc(speeds, func(v float64) bool { return v > 0 }) {
		return nil
	}
	// An open route ends at rest, whatever it says, since nothing is known of the road beyond.
	end := waypoint{along: route.Path.Length()}
	for !closed && speeds[len(speeds)-1] == 0 {
		speeds = speeds[:len(speeds)-1]
		end.along = route.Along[len(speeds)]
	}
	p := &plan{path: route.Path, maxSpeed: limits.Speed}
	for i, v := range speeds {
		// A recorded stop leaves several zeros in a row. The first is the line.
		if v == 0 && (i > 0 || closed) && speeds[(i+len(speeds)-1)%len(speeds)] == 0 {
			v = creep
		}
		p.add(waypoint{route.Along[i], v * v})
	}
	if closed {
		end.square = p.waypoints[0].square
	}
	p.add(end)

	p.brakeInTime(spec, limits)
	if closed { // braking for the start of a lap begins in the one before
		p.waypoints[len(p.waypoints)-1].square = p.waypoints[0].square
		p.brakeInTime(spec, limits)
	}
	for _, w := range p.waypoints {
		if w.square == 0 {
			p.lines = append(p.lines, w.along)
		}
	}
	return p
}

// add appends a waypoint. Of two at one place, the second moves a millimetre on.
func (p *plan) add(w waypoint) {
	const instant = 1e-3
	if n := len(p.waypoints); n > 0 && w.along < p.waypoints[n-1].along+instant {
		last := p.waypoints[n-1]
		if w.square == last.square {
			return
		}
		w.along = last.along + instant
	}
	p.waypoints = append(p.waypoints, w)
}

// brakeInTime works back from the end. It leaves alone any slowing that the vehicle can follow,
// and replaces the rest by braking with a reserve, for a payload or a descent.
func (p *plan) brakeInTime(spec *vehicle.Spec, limits Limits) {
	const reserve = 0.6
	planned := []waypoint{p.waypoints[len(p.waypoints)-1]}
	for i := len(p.waypoints) - 2; i >= 0; i-- {
		from, to, next := p.waypoints[i], p.waypoints[i+1], planned[len(planned)-1]
		length := to.along - from.along
		v := math.Sqrt(to.square)
		brake := spec.Brake(1, v) - spec.Drive(0, vehicle.At(v))
		hardest, gentle := min(brake, limits.Decel), max(0, min(reserve*brake, 0.9*limits.Decel, correction))
		if next.square == to.square && from.square-to.square <= 2*hardest*length*(1+1e-3) {
			planned = append(planned, from)
			continue
		}
		// The gap between the route and the braking curve, at each end of the segment.
		reachable := next.square + 2*gentle*length
		switch before, after := from.square-reachable, to.square-next.square; {
		case before >= 0:
			from.square = reachable
		case after > 0:
			back := length * after / (after - before)
			planned = append(planned, waypoint{to.along - back, next.square + 2*gentle*back})
		}
		planned = append(planned, from)
	}
	slices.Reverse(planned)
	p.waypoints = slices.CompactFunc(planned, func(a, b waypoint) bool { return a.along == b.along })
}

// at returns the aim at a distance along the path.
func (p *plan) at(s float64) aim {
	s = p.path.Wrap(s)
	i := sort.Search(len(p.waypoints)-2, func(i int) bool { return p.waypoints[i+1].along > s })
	from, to := p.waypoints[i], p.waypoints[i+1]
	gradient := (to.square - from.square) / (to.along - from.along)
	v := math.Sqrt(max(0, from.square+gradient*clamp(s-from.along, 0, to.along-from.along)))
	if v > p.maxSpeed {
		return aim{speed: p.maxSpeed}
	}
	return aim{speed: v, accel: gradient / 2}
}

// leg is the part of a plan between two stop lines. Either may be infinitely far.
type leg struct{ from, to float64 }

// legAt returns the leg that holds a distance. Past the end of an open route, it is the last.
func (p *plan) legAt(s float64) leg {
	if len(p.lines) == 0 {
		return leg{math.Inf(-1), math.Inf(1)}
	}
	lap := s - p.path.Wrap(s)
	next := sort.Search(len(p.lines), func(i int) bool { return lap+p.lines[i] > s })
	if !p.path.Closed() {
		if p.lines[0] == 0 { // there is no route before its first point
			next = max(next, 1)
		}
		next = min(next, len(p.lines)-1)
	}
	line := func(i int) float64 {
		switch {
		case i < 0 && !p.path.Closed():
			return math.Inf(-1)
		case i < 0:
			return lap - p.path.Length() + p.lines[len(p.lines)-1]
		case i == len(p.lines):
			return lap + p.path.Length() + p.lines[0]
		}
		return lap + p.lines[i]
	}
	return leg{line(next - 1), line(next)}
}

// last tells whether a leg ends the route.
func (p *plan) last(l leg) bool { return !p.path.Closed() && l.to == p.lines[len(p.lines)-1] }
