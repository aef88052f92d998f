package config

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"roadforce/mechanisms/geo"
)

// piece is one unbroken line of a GPX or GeoJSON file.
type piece struct {
	name   string
	points []waypoint
}

// waypoint has NaN for no speed. Its number is its line in GPX, and counts the points in GeoJSON.
type waypoint struct {
	geo.LatLon
	speed  float64
	number int
}

// drawing is the lines in such a file.
type drawing struct {
	pieces []piece
	points int
	// errorf names the file, and a point by its number.
	errorf func(number int, format string, args ...any) error
}

var errTooManyPoints = fmt.Errorf("the route has more than the limit of %d points", maxRoutePoints)

// readDrawing returns nil for a file that is neither GPX nor GeoJSON.
func readDrawing(path string) (*drawing, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxRouteBytes {
		return nil, nil // the reader of tables says why
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	head, _ := text.Peek(1024)
	d := &drawing{}
	head, kind := bytes.TrimSpace(head), strings.ToLower(filepath.Ext(path))
	switch {
	case bytes.HasPrefix(head, []byte("<")), kind == ".gpx":
		d.errorf = func(line int, format string, args ...any) error {
			return fmt.Errorf("%s:%d: %w", path, line, fmt.Errorf(format, args...))
		}
		return d, d.readGPX(text)
	case bytes.HasPrefix(head, []byte("{")), kind == ".geojson":
		d.errorf = func(point int, format string, args ...any) error {
			return fmt.Errorf("%s: point %d: %w", path, point, fmt.Errorf(format, args...))
		}
		var root geoJSON
		decoder := json.NewDecoder(text)
		if err = decoder.Decode(&root); err != nil {
			return nil, fmt.Errorf("%s: not valid GeoJSON: %w", path, err)
		}
		if err = d.add(&root, nil); err == nil && decoder.More() {
			err = errors.New("there is more after the first object; put the features in one FeatureCollection")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return d, nil
	}
	return nil, nil
}

// readGPX takes the tracks' segments or, if there are none, the routes. Waypoints are in no order, and are left out.
func (d *drawing) readGPX(text io.Reader) error {
	decoder := xml.NewDecoder(text)
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil || strings.HasPrefix(strings.ToLower(label), "utf") { // its byte-order mark has been obeyed
			return text, err
		}
		return encoding.NewDecoder().Reader(text), nil
	}
	found := map[string][]piece{}
	var name, parent string
	for root := true; ; {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return d.errorf(line, "not valid GPX: %w", err)
		}
		start, opens := token.(xml.StartElement)
		switch tag := start.Name.Local; {
		case !opens:
			continue
		case root && tag != "gpx":
			return d.errorf(line, "this is <%.40s>, and a route is GPX, GeoJSON or CSV", tag)
		case tag == "wpt", tag == "metadata", tag == "extensions":
			err = decoder.Skip()
		case tag == "trk":
			name, parent = "", tag
		case tag == "rte":
			name, parent, found[tag] = "", tag, append(found[tag], piece{})
		case tag == "trkseg":
			found[parent] = append(found[parent], piece{})
		case tag == "name":
			err = decoder.DecodeElement(&name, &start)
		case (tag == "trkpt" || tag == "rtept") && len(found[parent]) > 0:
			p := &found[parent][len(found[parent])-1]
			var w waypoint
			if w, err = d.readPoint(decoder, &start); err == nil {
				w.number, p.name = line, name
				p.points = append(p.points, w)
			}
		}
		if root = false; err != nil {
			return d.errorf(line, "%w", err)
		}
	}
	for _, kind := range []string{"trk", "rte"} {
		for _, p := range found[kind] {
			if len(p.points) > 0 {
				d.pieces = append(d.pieces, p)
			}
		}
		if d.pieces != nil {
			break
		}
	}
	return nil
}

// readPoint takes a speed from GPX 1.0, or from the extensions that Garmin and OsmAnd write. All are in m/s.
func (d *drawing) readPoint(decoder *xml.Decoder, start *xml.StartElement) (w waypoint, err error) {
	var p struct {
		Lat      string `xml:"lat,attr"`
		Lon      string `xml:"lon,attr"`
		Speed    string `xml:"speed"`
		OsmAnd   string `xml:"extensions>speed"`
		Extended string `xml:"extensions>TrackPointExtension>speed"`
	}
	if d.points++; d.points > maxRoutePoints {
		return w, errTooManyPoints
	}
	if err := decoder.DecodeElement(&p, start); err != nil {
		return w, fmt.Errorf("not valid GPX: %w", err)
	}
	number := func(what, text string) float64 {
		v, bad := strconv.ParseFloat(cmp.Or(strings.TrimSpace(text), "NaN"), 64)
		if bad != nil {
			err = fmt.Errorf("the %s %.40q is not a number", what, text)
		}
		return v
	}
	w = waypoint{LatLon: geo.LatLon{Lat: number("lat", p.Lat), Lon: number("lon", p.Lon)}, speed: number("speed", cmp.Or(p.Speed, p.OsmAnd, p.Extended))}
	return w, err
}

// geoJSON is any object of RFC 7946.
type geoJSON struct {
	Type                 string
	Features, Geometries []geoJSON
	Geometry             *geoJSON
	Coordinates          json.RawMessage
	Properties           map[string]any
	CRS                  struct{ Properties struct{ Name string } }
}

// coordinate refuses null, which a float64 would take for 0.
type coordinate float64

func (c *coordinate) UnmarshalJSON(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	if *c = coordinate(v); err != nil {
		return fmt.Errorf("the coordinate %.40s is not a number", text)
	}
	return nil
}

// add takes an object's lines, and a polygon's outer ring. Points count only where there is no line at all.
func (d *drawing) add(g *geoJSON, properties map[string]any) (err error) {
	if crs := g.CRS.Properties.Name; crs != "" && !strings.HasSuffix(crs, "CRS84") && !strings.HasSuffix(crs, ":4326") {
		return fmt.Errorf("its coordinates are in %.60q; export it in WGS 84", crs)
	}
	var lines [][][]coordinate
	switch g.Type {
	case "FeatureCollection", "GeometryCollection":
		members, stops := slices.Concat(g.Features, g.Geometries), piece{}
		for i := 0; i < len(members) && err == nil; i++ {
			if m := &members[i]; m.Geometry != nil && m.Geometry.Type == "Point" {
				var at []coordinate
				if err = json.Unmarshal(m.Geometry.Coordinates, &at); err == nil {
					err = d.extend(&stops, [][]coordinate{at}, m.Properties)
				}
			} else {
				err = d.add(m, properties)
			}
		}
		if d.pieces == nil && stops.points != nil {
			d.pieces = []piece{stops}
		}
	case "Feature":
		if g.Geometry != nil {
			err = d.add(g.Geometry, g.Properties)
		}
	case "LineString", "MultiPoint":
		lines = make([][][]coordinate, 1)
		err = json.Unmarshal(g.Coordinates, &lines[0])
	case "MultiLineString", "Polygon":
		if err = json.Unmarshal(g.Coordinates, &lines); g.Type == "Polygon" {
			lines = lines[:min(1, len(lines))]
		}
	case "Point", "MultiPolygon":
	default:
		return fmt.Errorf("%.40q is no type of GeoJSON", g.Type)
	}
	for i := 0; i < len(lines) && err == nil; i++ {
		name, _ := properties["name"].(string)
		capital, _ := properties["Name"].(string)
		p := piece{name: cmp.Or(name, capital)}
		if err = d.extend(&p, lines[i], properties); p.points != nil {
			d.pieces = append(d.pieces, p)
		}
	}
	return err
}

// extend takes the property speed, in m/s: one number, or a list with one for each position.
func (d *drawing) extend(p *piece, positions [][]coordinate, properties map[string]any) error {
	speeds, listed := properties["speed"].([]any)
	if listed && len(speeds) != len(positions) {
		return fmt.Errorf("a line of %d positions has %d speeds", len(positions), len(speeds))
	}
	for i, at := range positions {
		given := properties["speed"]
		if listed {
			given = speeds[i]
		}
		speed, known := given.(float64)
		switch d.points++; {
		case d.points > maxRoutePoints:
			return errTooManyPoints
		case len(at) < 2:
			return fmt.Errorf("point %d needs a longitude and a latitude", d.points)
		case !known:
			speed = math.NaN()
		}
		p.points = append(p.points, waypoint{geo.LatLon{Lat: float64(at[1]), Lon: float64(at[0])}, speed, d.points})
	}
	return nil
}
