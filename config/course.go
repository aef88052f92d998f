package config

import (
	"cmp"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Limits of a route, above a day's drive recorded ten times a second.
const (
	maxRouteBytes  = 256 << 20
	maxRoutePoints = 1_000_000
	maxRouteLength = 2000e3 // m
	// maxRouteStep is longer than any straight that someone would draw with two points.
	maxRouteStep = 20e3 // m
	// maxStandstill is how far a route may go on at speed 0: the wander of fixes at a recorded stop.
	maxStandstill = 10 // m
)

// course is a route as far as it has been read, from a file of any kind. It knows each point by a number, such as its line.
type course struct {
	errorf    func(number int, format string, args ...any) error
	addSpeeds string // how, in this kind of file

	points      []geo.LatLon
	speeds      []float64
	length      float64
	first, last int
	firstBlank  int     // the first point without a speed
	standstill  float64 // how far the route has gone at speed 0
	stuckAt     int     // the point at which that first passed the limit
}

func (c *course) checkSpeed(speed float64, number int) error {
	if math.IsNaN(speed) {
		c.firstBlank = cmp.Or(c.firstBlank, number)
	} else if speed < 0 || speed > vehicle.MaxSpeed {
		return c.errorf(number, "the speed is %.6g m/s, and must be from 0 to %d", speed, vehicle.MaxSpeed)
	}
	return nil
}

func (c *course) add(p geo.LatLon, speed float64, number int) error {
	if err := c.checkSpeed(speed, number); err != nil {
		return err
	}
	if !math.IsNaN(speed) {
		c.speeds = append(c.speeds, speed)
	}
	last := p
	if n := len(c.points); n > 0 {
		last = c.points[n-1]
	}
	step := last.Point().Distance(p.Point())
	c.length += step
	if n := len(c.speeds); n < 2 || c.speeds[n-1] > 0 || c.speeds[n-2] > 0 {
		c.standstill = 0
	} else if c.standstill += step; c.standstill > maxStandstill {
		c.stuckAt = cmp.Or(c.stuckAt, number)
	}

	const placeholder = "0,0 is what a receiver writes when it has no fix; remove this point"
	switch {
	case math.IsNaN(p.Lat) || math.IsNaN(p.Lon):
		return c.errorf(number, "this point needs both a lat and a lon")
	case !p.Valid():
		return c.errorf(number, "%g, %g is not on the globe: lat is within ±90 degrees and lon within ±180", p.Lat, p.Lon)
	case step > maxRouteStep && p == geo.LatLon{}:
		return c.errorf(number, placeholder)
	case step > maxRouteStep && last == geo.LatLon{}:
		return c.errorf(c.last, placeholder)
	case step > maxRouteStep:
		return c.errorf(number, "this point is %.0f km from the one before, and the limit is %g km", step/1000, maxRouteStep/1000)
	case c.length > maxRouteLength:
		return c.errorf(number, "the route is longer than the limit of %g km", maxRouteLength/1000)
	case len(c.points) == maxRoutePoints:
		return c.errorf(number, "%w", errTooManyPoints)
	}
	c.points, c.first, c.last = append(c.points, p), cmp.Or(c.first, number), number
	return nil
}

// route ends the reading. A cruise other than 0 is the speed of a route that has none.
func (c *course) route(driven bool, cruise float64) (*geo.Route, error) {
	switch {
	case c.speeds != nil && c.firstBlank > 0:
		return nil, c.errorf(c.firstBlank, "this point has no speed; give one for every point, or for none")
	case c.speeds != nil && cruise > 0 && driven:
		return nil, c.errorf(c.first, "the route has speeds of its own, so remove [control] cruise_m_s; max_speed_m_s sets a limit")
	case c.speeds == nil && cruise > 0:
		c.speeds = slices.Repeat([]float64{cruise}, len(c.points))
	case c.speeds == nil && c.points != nil && driven:
		return nil, c.errorf(c.first, "the route has no speeds, which driving needs; %s, or set [control] cruise_m_s", c.addSpeeds)
	case c.stuckAt > 0 && driven:
		return nil, c.errorf(c.stuckAt, "the speed has been 0 for more than %d m, so no vehicle can get here; add a point with a speed between the stop lines", maxStandstill)
	case c.speeds != nil && slices.Max(c.speeds) == 0 && driven:
		return nil, c.errorf(c.last, "every speed is 0, so there is nothing to drive")
	}
	route, err := geo.NewRoute(c.points, c.speeds)
	if err != nil {
		return nil, c.errorf(c.last, "%w", err)
	}
	return route, nil
}
