package config_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func gpx(body string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<gpx xmlns="http://www.topografix.com/GPX/1/1" xmlns:g="g">` + "\n" + body + "</gpx>"
}

const (
	south, north = `<trkpt lat="48" lon="9"/>`, `<trkpt lat=" 48.001" lon="9"><name>top</name></trkpt>`
	line         = `{"type":"LineString","coordinates":[[9,48,410],[9,48.001]]}`
)

func TestGPXAndGeoJSON(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(gpx("<trk><trkseg>"+south+north+"</trkseg></trk>"), "UTF-8", "UTF-16", 1))
	for text, want := range map[string][]float64{
		gpx(`<wpt lat="1" lon="1"/><trk><trkseg/></trk><trk><trkseg>` + south + north + `</trkseg></trk><rte><rtept lat="2" lon="2"/></rte>`): nil,
		gpx(`<rte><rtept lat="48" lon="9"/><rtept lat="48.001" lon="9"/></rte>`):                                                              nil,
		strings.Replace(gpx("<trk><name>Stra\xdfe</name><trkseg>"+south+north+"</trkseg></trk>"), "UTF-8", "ISO-8859-1", 1):                   nil,
		wide: nil,
		gpx(`<trk><trkseg><trkpt lat="48" lon="9"><speed>2</speed></trkpt>` + north + `</trkseg></trk>`): nil,
		gpx(`<trk><trkseg><trkpt lat="48" lon="9"><speed>2</speed></trkpt><trkpt lat="48.001" lon="9">
			<extensions><g:TrackPointExtension><g:speed>3.5</g:speed></g:TrackPointExtension></extensions></trkpt></trkseg></trk>`): {2, 3.5},
		"\ufeff " + line: nil,
		`{"type":"Feature","properties":{"speed":4},"geometry":` + line + `}`: {4, 4},
		`{"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"Point","coordinates":[1,1]}},{"type":"Feature","geometry":null},
			{"type":"Feature","properties":{"speed":[4,0],"name":{}},"geometry":` + line + `}]}`: {4, 0},
		`{"type":"FeatureCollection","features":[{"type":"Feature","properties":{"speed":1},"geometry":{"type":"Point","coordinates":[9,48]}},
			{"type":"Feature","properties":{"speed":2},"geometry":{"type":"Point","coordinates":[9,48.001]}}]}`: {1, 2},
		`{"type":"MultiLineString","coordinates":[[[9,48],[9,48.0005]],[[9,48.0005],[9,48.001]]]}`: nil,
	} {
		got, err := route(t, text)
		if err != nil || !cmp.Equal(want, got.Speed) || math.Abs(got.Path.Length()-111.19) > 0.01 {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestGPXAndGeoJSONRefusals(t *testing.T) {
	for text, want := range map[string]string{
		gpx(`<wpt lat="1" lon="1"/>`):                                            "r.csv: it has no track",
		gpx("<trk><trkseg>" + south):                                             "r.csv:3: not valid GPX",
		gpx(`<trk><trkseg><trkpt lat="48,1" lon="9"/></trkseg></trk>`):           `r.csv:3: the lat "48,1" is not a number`,
		gpx(`<trk><trkseg>` + south + "\n" + `<trkpt lat="48"/></trkseg></trk>`): "r.csv:4: this point needs both",
		"<kml></kml>": "this is <kml>",
		line[:30]:     "not valid GeoJSON",
		line + line:   "more after the first object",
		`{"type":"LineString","coordinates":[[35,139],[35,139.001]]}`:                          "point 1: 139, 35 is not on the globe",
		`{"type":"LineString","coordinates":[[9]]}`:                                            "point 1 needs a longitude and a latitude",
		`{"type":"Feature","crs":{"properties":{"name":"EPSG:3857"}},"geometry":` + line + `}`: "export it in WGS 84",
		`{"type":"Feature","properties":{"speed":[1]},"geometry":` + line + `}`:                "2 positions has 1 speeds",
		`{"type":"LineString","coordinates":[[9,null]]}`:                                       "the coordinate null is not a number",
		`{"route":[]}`: "is no type of GeoJSON",
		`{"type":"Feature","properties":` + strings.Repeat(`{"a":`, 20_000): "not valid GeoJSON",
	} {
		if _, err := route(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q gave %v, want %s", text, err, want)
		}
	}
}

func TestNoVehicleIsSentAcrossTheGapBetweenTwoTracks(t *testing.T) {
	text := gpx(`<trk><name>far</name><trkseg><trkpt lat="47.99" lon="9"/><trkpt lat="47.991" lon="9"/></trkseg></trk><trk><trkseg>` + south + north + "</trkseg></trk>")
	cfg := mustLoad(t, drivable+drive+routed+"cruise_m_s = 3", "r.csv", text)
	if path, note, err := cfg.LoadRoute(cfg.Control.RoutePath); err != nil || len(path.Along) != 4 || !strings.Contains(note, "1001 m apart, and are joined") {
		t.Errorf("as a path: %q, %v", note, err)
	}
	_, err := cfg.Route()
	wantError(t, err, `r.csv: its pieces lie up to 1001 m apart; r.csv#N chooses one of the 2: 1 is "far", with 2 points`)
	cfg.Control.RoutePath += "#2"
	if got, err := cfg.Route(); err != nil || !cmp.Equal(got.Speed, []float64{3, 3}) || math.Abs(got.Path.Length()-111.19) > 0.01 {
		t.Errorf("%+v, %v", got, err)
	}
	cfg.Control.Cruise = 0
	_, err = cfg.Route()
	wantError(t, err, "r.csv:3: the route has no speeds, which driving needs; give each point one, or set [control] cruise_m_s")
}
