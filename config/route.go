package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/live"
	"roadforce/sensors/table"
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

// Route reads the configured route, or returns nil if there is none. To be driven, a
// route needs speeds.
func (c *Config) Route() (*geo.Route, error) {
	if c.Control.RoutePath == "" {
		return nil, nil
	}
	route, err := c.loadRoute(c.Control.RoutePath, c.Control.Mode == Drive)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s:%d: route: %w", c.Path, c.lines.of("control", "route"), err)
	}
	return route, err
}

// LoadRoute reads a CSV file of places and, unless it is only a path, speeds.
func (c *Config) LoadRoute(path string) (*geo.Route, error) { return c.loadRoute(path, false) }

func (c *Config) loadRoute(path string, needSpeeds bool) (*geo.Route, error) {
	r, err := table.Open(path, table.Format{Known: c.knownRouteColumns, MaxBytes: maxRouteBytes})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	f := routeFile{Reader: r, form: c.routeForm(r.Columns), frame: c.Frame}
	if f.form == onTrack {
		f.track = trackRoute{frame: c.Frame.Frame, length: c.Hardware.Position.Length}
	}
	if err := f.findColumns(); err != nil {
		return nil, err
	}
	for r.Next() {
		if err := f.addRow(); err != nil {
			return nil, err
		}
	}
	switch err := cmp.Or(r.Err(), f.track.walk(f.addPoint)); {
	case err != nil:
		return nil, err
	case f.speeds != nil && f.firstBlank > 0:
		return nil, r.Errorf(f.firstBlank, "this point has no speed; give one for every point, or for none")
	case f.speeds == nil && f.points != nil && needSpeeds:
		return nil, r.Errorf(r.HeaderLine, "the route has no speeds, which driving needs; add a column named speed, in m/s")
	case f.stuckAt > 0 && needSpeeds:
		return nil, r.Errorf(f.stuckAt, "the speed has been 0 for more than %d m, so no vehicle can get here; add a point with a speed between the stop lines", maxStandstill)
	case f.speeds != nil && slices.Max(f.speeds) == 0 && needSpeeds:
		return nil, r.Errorf(r.Line(), "every speed is 0, so there is nothing to drive")
	}
	route, err := geo.NewRoute(f.points, f.speeds)
	if err != nil {
		return nil, r.Errorf(max(r.Line(), r.HeaderLine), "%w", err)
	}
	return route, nil
}

// routeFile is a route as far as it has been read.
type routeFile struct {
	*table.Reader
	form    routeForm
	frame   *Frame
	track   trackRoute
	columns []int // of the place, and then of the speed
	scales  []float64

	points     []geo.LatLon
	speeds     []float64
	length     float64
	lastLine   int
	firstBlank int     // the line of the first point without a speed
	standstill float64 // how far the route has gone at speed 0
	stuckAt    int     // the line at which that first passed the limit
}

func (f *routeFile) findColumns() error {
	places := placeColumns[f.form]
	for i, q := range append(slices.Clip(places), routeSpeed) {
		found, tie := q.Find(f.Columns)
		switch {
		case tie:
			return f.Errorf(f.HeaderLine, "both %s and %s could be the %s; remove one", f.Columns[found[0]], f.Columns[found[1]], q.Names[0])
		case found == nil && i == len(places):
			return nil
		case found == nil:
			return f.Errorf(f.HeaderLine, "no %s column among %s; a route starts with the header lat,lon,speed, or x,y,speed with a [frame], or distance,speed on a track",
				q.Names[0], table.Titles(f.Columns))
		}
		unit, err := q.UnitOf(f.Columns[found[0]])
		if err != nil {
			return f.Errorf(f.HeaderLine, "column %s: %w", f.Columns[found[0]], err)
		}
		f.columns, f.scales = append(f.columns, found[0]), append(f.scales, cmp.Or(unit.Scale, 1))
	}
	return nil
}

func (f *routeFile) addRow() error {
	values := [3]float64{math.NaN(), math.NaN(), math.NaN()}
	for i, column := range f.columns {
		v, err := f.Number(column)
		if err != nil {
			return err
		}
		values[i] = v * f.scales[i]
	}
	speed := values[len(placeColumns[f.form])]
	switch {
	case math.IsNaN(speed):
		f.firstBlank = cmp.Or(f.firstBlank, f.Line())
	case speed < 0 || speed > vehicle.MaxSpeed:
		return f.Errorf(f.Line(), "the speed is %.6g m/s, and must be from 0 to %d", speed, vehicle.MaxSpeed)
	}
	switch f.form {
	case onTrack:
		if err := f.track.add(values[0], speed); err != nil {
			return f.Errorf(f.Line(), "%w", err)
		}
		return nil
	case inFrame:
		if !(math.Hypot(values[0], values[1]) <= live.Farthest) {
			return f.Errorf(f.Line(), "this point needs both an x and a y, within %g km of the origin", live.Farthest/1000)
		}
		return f.addPoint(f.frame.At(values[0], values[1]), speed)
	case onGlobe:
	}
	return f.addPoint(geo.LatLon{Lat: values[0], Lon: values[1]}, speed)
}

func (f *routeFile) addPoint(p geo.LatLon, speed float64) error {
	if !math.IsNaN(speed) {
		f.speeds = append(f.speeds, speed)
	}
	last := p
	if n := len(f.points); n > 0 {
		last = f.points[n-1]
	}
	step := last.Point().Distance(p.Point())
	f.length += step
	if n := len(f.speeds); n < 2 || f.speeds[n-1] > 0 || f.speeds[n-2] > 0 {
		f.standstill = 0
	} else if f.standstill += step; f.standstill > maxStandstill {
		f.stuckAt = cmp.Or(f.stuckAt, f.Line())
	}

	const placeholder = "0,0 is what a receiver writes when it has no fix; remove this point"
	switch line := f.Line(); {
	case math.IsNaN(p.Lat) || math.IsNaN(p.Lon):
		return f.Errorf(line, "this point needs both a lat and a lon")
	case !p.Valid():
		return f.Errorf(line, "%g, %g is not on the globe: lat is within ±90 degrees and lon within ±180", p.Lat, p.Lon)
	case step > maxRouteStep && p == geo.LatLon{}:
		return f.Errorf(line, placeholder)
	case step > maxRouteStep && last == geo.LatLon{}:
		return f.Errorf(f.lastLine, placeholder)
	case step > maxRouteStep:
		return f.Errorf(line, "this point is %.0f km from the one before, and the limit is %g km", step/1000, maxRouteStep/1000)
	case f.length > maxRouteLength:
		return f.Errorf(line, "the route is longer than the limit of %g km", maxRouteLength/1000)
	case len(f.points) == maxRoutePoints:
		return f.Errorf(line, "the route has more than the limit of %d points", maxRoutePoints)
	}
	f.points, f.lastLine = append(f.points, p), f.Line()
	return nil
}
