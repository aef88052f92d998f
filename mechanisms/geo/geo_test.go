package geo_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/rig/sim"
)

// anywhere favours the poles and the date line.
var anywhere = rapid.Custom(func(t *rapid.T) geo.LatLon {
	return geo.LatLon{
		Lat: rapid.OneOf(rapid.Float64Range(-90, 90), rapid.Float64Range(89.99, 90), rapid.Float64Range(-90, -89.99)).Draw(t, "lat"),
		Lon: rapid.OneOf(rapid.Float64Range(-180, 180), rapid.Float64Range(179.999, 180), rapid.Float64Range(-180, -179.999)).Draw(t, "lon"),
	}
})

// winding draws an open path that may cross itself.
var winding = rapid.Custom(func(t *rapid.T) *geo.Path {
	pieces := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) sim.Piece {
		return sim.Piece{Length: rapid.Float64Range(30, 120).Draw(t, "length"), Turn: rapid.Float64Range(-200, 200).Draw(t, "turn")}
	}), 1, 6).Draw(t, "pieces")
	var points []geo.Point
	for _, p := range sim.Trace(anywhere.Draw(t, "start"), 0, pieces...) {
		points = append(points, p.Point())
	}
	path, _, _ := geo.NewPath(points, false)
	return path
})

// The lengths of a degree on the WGS 84 ellipsoid, from its radii of curvature.
func TestDistances(t *testing.T) {
	for _, c := range []struct {
		a, b geo.LatLon
		want float64
	}{
		{geo.LatLon{}, geo.LatLon{Lat: 0.001}, 110.574},
		{geo.LatLon{Lon: 179.9995}, geo.LatLon{Lon: -179.9995}, 111.319},
		{geo.LatLon{Lat: 60}, geo.LatLon{Lat: 60, Lon: 0.001}, 55.800},
		{geo.LatLon{Lat: 89.9995}, geo.LatLon{Lat: 89.9995, Lon: 180}, 111.694},
	} {
		if got := c.a.Point().Distance(c.b.Point()); math.Abs(got-c.want) > 0.001 {
			t.Errorf("%v to %v is %.4f m, want %.3f", c.a, c.b, got, c.want)
		}
	}
}

func TestCoursesRunClockwiseFromNorth(t *testing.T) {
	from := geo.LatLon{Lat: -33, Lon: 151}
	north, east := from.Point().Move(from.Heading(0), 10).LatLon(), from.Point().Move(from.Heading(90), 10).LatLon()
	if north.Lat <= from.Lat || math.Abs(north.Lon-from.Lon) > 1e-9 || east.Lon <= from.Lon || math.Abs(east.Lat-from.Lat) > 1e-9 {
		t.Errorf("north of %v is %v and east is %v", from, north, east)
	}
}

func TestPointsAndTilesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := anywhere.Draw(t, "place")
		if d := l.Point().LatLon().Point().Distance(l.Point()); d > 1e-6 {
			t.Fatalf("moved by %g m", d)
		}
		tile := geo.TileAt(l)
		if parsed, err := geo.ParseTile(tile.String()); parsed != tile || err != nil {
			t.Fatalf("%s parses as %s, %v", tile, parsed, err)
		}
		if d := tile.Centre().Point().Distance(l.Point()); geo.TileAt(tile.Centre()) != tile || d > geo.TileSize {
			t.Fatalf("the centre of %s is %g m away", tile, d)
		}
	})
}

// Tile names are in topics and on disk, so they may never change.
func TestTileNames(t *testing.T) {
	for l, want := range map[geo.LatLon]string{
		{Lat: 0.001, Lon: 0.001}: "r23040c46080", {Lat: 90, Lon: 180}: "r46079c0", {Lat: -90, Lon: 179}: "r0c2", {Lat: 60.001, Lon: -90}: "r38400c11519",
	} {
		if got := geo.TileAt(l).String(); got != want {
			t.Errorf("%v is in %s, want %s", l, got, want)
		}
	}
	for _, name := range []string{"", "r1", "r-1c0", "r0c3", "r46080c0", "r01c1", "r1c1/#"} {
		if _, err := geo.ParseTile(name); err == nil {
			t.Errorf("%q parses as a tile", name)
		}
	}
}

func TestTilesAroundMissesNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, radius := anywhere.Draw(t, "place"), rapid.Float64Range(1, 1500).Draw(t, "radius")
		near := l.Point().Move(l.Heading(rapid.Float64Range(0, 360).Draw(t, "course")), radius*rapid.Float64Range(0, 0.999).Draw(t, "share"))
		if tiles := geo.TilesAround(l, radius); !slices.Contains(tiles, geo.TileAt(near.LatLon())) || len(tiles) > 200 {
			t.Fatalf("%d tiles, without %s", len(tiles), geo.TileAt(near.LatLon()))
		}
	})
}

func TestAPointBesideAPathIsFoundOnIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := winding.Draw(t, "path")
		s := path.Length() * rapid.Float64Range(0, 1).Draw(t, "share")
		q := path.At(s).Move(path.At(s).LatLon().Heading(rapid.Float64Range(0, 360).Draw(t, "course")), 0.5)
		if foot := path.Project(q, s+1, 3); math.Abs(foot.Along-s) > 0.6 || foot.Offset > 0.501 {
			t.Fatalf("projected to %+v, want near %g", foot, s)
		}
		var feet []geo.Foot
		path.Approaches(q, 4, func(f geo.Foot) { feet = append(feet, f) })
		if !slices.ContainsFunc(feet, func(f geo.Foot) bool { return math.Abs(f.Along-s) < 0.6 }) {
			t.Fatalf("approaches at %+v, none near %g", feet, s)
		}
		if !slices.Contains(path.Tiles(1), geo.TileAt(q.LatLon())) {
			t.Fatal("its tile is not among the path's")
		}
	})
}

func TestSlicesOfALoopWrapRound(t *testing.T) {
	route, err := geo.NewRoute(sim.Trace(geo.LatLon{Lat: 10}, 0, sim.Piece{Length: 100, Turn: 360}), nil)
	if err != nil || !route.Path.Closed() {
		t.Fatal("not closed:", err)
	}
	rapid.Check(t, func(t *rapid.T) {
		from, length := rapid.Float64Range(-300, 300).Draw(t, "from"), rapid.Float64Range(0.1, 250).Draw(t, "length")
		slice, s := route.Path.Slice(from, from+length), length*rapid.Float64Range(0, 1).Draw(t, "share")
		if math.Abs(slice.Length()-length) > 1e-4 || slice.At(s).Distance(route.Path.At(from+s)) > 1e-4 {
			t.Fatalf("a slice of %g m is %g m long", length, slice.Length())
		}
		if foot := route.Path.Project(slice.At(s), from+s+2, 5); math.Abs(foot.Along-from-s) > 1e-3 {
			t.Fatalf("projected to %g, want %g", foot.Along, from+s)
		}
	})
}

func TestWhichRoutesAreClosed(t *testing.T) {
	start := geo.LatLon{Lat: 10}
	circle := sim.Trace(start, 0, sim.Piece{Length: 100, Turn: 360})
	short := circle[:len(circle)-1]
	stopping := append(slices.Repeat([]float64{3}, len(short)-1), 0)
	for name, c := range map[string]struct {
		points []geo.LatLon
		speeds []float64
		closed bool
	}{
		"ends on its start":        {append(slices.Clone(short), start), nil, true},
		"one step short":           {short, nil, true},
		"one step short, and rest": {short, stopping, false},
		"ten steps short":          {circle[:90], nil, false},
		"a hairpin":                {sim.Trace(start, 0, sim.Piece{Length: 50}, sim.Piece{Length: 2, Turn: 180}, sim.Piece{Length: 50}), nil, false},
	} {
		if route, err := geo.NewRoute(c.points, c.speeds); err != nil || route.Path.Closed() != c.closed {
			t.Errorf("%s: closed is not %t (%v)", name, c.closed, err)
		}
	}
}
