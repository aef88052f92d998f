package geo_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
)

func TestACircleHoldsWhatIsWithinItsRadiusAnywhereOnTheGlobe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		centre := geo.LatLon{Lat: rapid.Float64Range(-89, 89).Draw(t, "lat"), Lon: rapid.Float64Range(-180, 180).Draw(t, "lon")}
		radius, share := rapid.Float64Range(5, 50e3).Draw(t, "radius"), rapid.Float64Range(0, 3).Draw(t, "share")
		area, err := geo.NewArea(geo.Circle(centre, radius))
		if err != nil {
			t.Fatal(err)
		}
		at := centre.Point().Move(centre.Heading(rapid.Float64Range(0, 360).Draw(t, "course")), share*radius).LatLon()
		inside := area.Contains(at.Point())
		if math.Abs(share-1) > 0.002 && inside != (share < 1) || inside && !area.Touches(geo.TileAt(at)) {
			t.Errorf("at %g radii, Contains is %t", share, inside)
		}
		if (share-1)*radius > 2*geo.TileSize && area.Touches(geo.TileAt(at)) {
			t.Error("a far tile touches it")
		}
		if area.Contains(geo.LatLon{Lat: -centre.Lat, Lon: centre.Lon - math.Copysign(180, centre.Lon)}.Point()) {
			t.Error("it holds its antipode")
		}
	})
}

func TestAreasThatAreNotConvexOrNotPolygons(t *testing.T) {
	area, err := geo.NewArea(corners(0, 0, 0, 0.02, 0.01, 0.02, 0.01, 0.01, 0.02, 0.01, 0.02, 0, 0, 0))
	if err != nil || !area.Contains(corners(0.015, 0.005)[0].Point()) || area.Contains(corners(0.012, 0.012)[0].Point()) {
		t.Errorf("an L is misread: %v", err)
	}
	for want, corners := range map[string][]geo.LatLon{
		"three corners": corners(0, 0, 0, 0.01, 0, 0),
		"cross":         corners(0, 0, 0.01, 0.01, 0, 0.01, 0.01, 0),
		"corner 3":      corners(48, 9, 48, 9.01, 9, 48),
	} {
		if _, err := geo.NewArea(corners); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func corners(degrees ...float64) (corners []geo.LatLon) {
	for i := 0; i < len(degrees); i += 2 {
		corners = append(corners, geo.LatLon{Lat: degrees[i], Lon: degrees[i+1]})
	}
	return corners
}
