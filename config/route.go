package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/sensors/live"
	"roadforce/sensors/table"
)

// Route reads the configured route, or returns nil if there is none. To be driven, a
// route needs speeds.
func (c *Config) Route() (*geo.Route, error) {
	if c.Control.RoutePath == "" {
		return nil, nil
	}
	route, _, err := c.loadRoute(c.Control.RoutePath, c.Control.Mode == Drive)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s:%d: route: %w", c.Path, c.lines.of("control", "route"), err)
	}
	return route, err
}

// LoadRoute reads a CSV, GPX or GeoJSON file of places and, unless it is only a path, speeds.
// The note says how several pieces were joined, if they were.
func (c *Config) LoadRoute(path string) (_ *geo.Route, note string, _ error) {
	return c.loadRoute(path, false)
}

func (c *Config) loadRoute(path string, driven bool) (_ *geo.Route, note string, err error) {
	path, chosen := choosePiece(path)
	d, err := readDrawing(path)
	var course course
	switch {
	case err != nil:
	case d != nil:
		note, err = d.join(&course, path, chosen, driven)
	case chosen > 0:
		err = fmt.Errorf("%s: only GPX and GeoJSON have pieces to choose from", path)
	default:
		err = c.readRouteTable(&course, path)
	}
	if err != nil {
		return nil, "", err
	}
	route, err := course.route(driven, c.Control.Cruise)
	return route, note, err
}

var pieceSuffix = regexp.MustCompile(`^(.+)#([1-9]\d{0,6})$`)

// choosePiece parts file#2, unless a file has that very name. It returns 0 for all pieces.
func choosePiece(path string) (file string, piece int) {
	if _, err := os.Stat(path); err != nil && pieceSuffix.MatchString(path) {
		parts := pieceSuffix.FindStringSubmatch(path)
		piece, _ = strconv.Atoi(parts[2])
		return parts[1], piece
	}
	return path, 0
}

// join lays the pieces end to end. A vehicle is not sent across the open ground between two.
func (d *drawing) join(c *course, path string, chosen int, driven bool) (note string, err error) {
	const longestSeam = 50 // m: what a receiver loses when it starts a new segment
	c.errorf, c.addSpeeds = d.errorf, "give each point one"
	switch {
	case d.pieces == nil:
		return "", fmt.Errorf("%s: it has no track, route or line", path)
	case chosen > len(d.pieces):
		return "", fmt.Errorf("%s: there is no piece %d; %s", path, chosen, d.choices(path))
	case chosen > 0:
		d.pieces = d.pieces[chosen-1 : chosen]
	}
	widest := 0.0
	for i, p := range d.pieces {
		if i > 0 {
			widest = max(widest, d.pieces[i-1].points[len(d.pieces[i-1].points)-1].Point().Distance(p.points[0].Point()))
		}
	}
	if widest > longestSeam {
		if note = fmt.Sprintf("%s: its pieces lie up to %.0f m apart", path, widest); driven || widest > maxRouteStep {
			return "", fmt.Errorf("%s; %s", note, d.choices(path))
		}
		note += ", and are joined by straight lines; " + d.choices(path)
	}
	for _, p := range d.pieces {
		for _, w := range p.points {
			if err := c.add(w.LatLon, w.speed, w.number); err != nil {
				return "", err
			}
		}
	}
	if !driven && c.firstBlank > 0 { // receivers leave the speed out of some points, and a path needs none
		c.speeds = nil
	}
	return note, nil
}

func (d *drawing) choices(path string) string {
	const most = 12
	var list []string
	for i, p := range d.pieces[:min(most, len(d.pieces))] {
		list = append(list, fmt.Sprintf("%d is %.40q, with %d points", i+1, p.name, len(p.points)))
	}
	return fmt.Sprintf("%s#N chooses one of the %d: %s", filepath.Base(path), len(d.pieces), strings.Join(list, "; "))
}

func (c *Config) readRouteTable(course *course, path string) error {
	r, err := table.Open(path, table.Format{Known: c.knownRouteColumns, MaxBytes: maxRouteBytes})
	if err != nil {
		return err
	}
	defer r.Close()
	course.errorf, course.addSpeeds, course.first, course.last = r.Errorf, "add a column named speed, in m/s", r.HeaderLine, r.HeaderLine
	f := routeFile{Reader: r, course: course, form: c.routeForm(r.Columns), frame: c.Frame}
	if f.form == onTrack {
		f.track = trackRoute{frame: c.Frame.Frame, length: c.Hardware.Position.Length}
	}
	if err := f.findColumns(); err != nil {
		return err
	}
	for r.Next() {
		if err := f.addRow(); err != nil {
			return err
		}
	}
	return cmp.Or(r.Err(), f.track.walk(f.addPoint))
}

// routeFile is a route in a table.
type routeFile struct {
	*table.Reader
	course  *course
	form    routeForm
	frame   *Frame
	track   trackRoute
	columns []int // of the place, and then of the speed
	scales  []float64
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
	if err := f.course.checkSpeed(speed, f.Line()); err != nil {
		return err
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
	return f.course.add(p, speed, f.Line())
}
