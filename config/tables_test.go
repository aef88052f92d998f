package config_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

const routed = "route = 'r.csv'\n"

func route(t *testing.T, text string) (*geo.Route, error) {
	t.Helper()
	cfg := mustLoad(t, least+"[control]\n"+routed, "r.csv", text)
	route, _, err := cfg.LoadRoute(cfg.Control.RoutePath)
	return route, err
}

func TestRoutes(t *testing.T) {
	for text, want := range map[string][]float64{
		"lat,lon,speed\n48,9,0\n48.001,9,5\n":                             {0, 5},
		"lat,lon,speed\n48,9,0\n48.001,9,0\n":                             {0, 0},
		"Name;Speed (km/h);Lng;Latitude\r\nA;36;9;48\r\nB;4,5;9;48,001\r": {10, 1.25},
		"lat,lon,speed\ndeg,deg,mph\n48,9,10\n48.001,9,0\n":               {4.4704, 0},
		"lat,lon\n48,9\n48.001,9\n":                                       nil,
		"lat,lon,speed\n48,9,\n48.001,9,\n":                               nil,
		"lat,lon\n0,0\n0.0010056,0\n":                                     nil,
	} {
		got, err := route(t, text)
		if err != nil || !cmp.Equal(want, got.Speed, alike) || math.Abs(got.Path.Length()-111.19) > 0.01 {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestRouteRefusals(t *testing.T) {
	const start = "lat,lon,speed\n48,9,5\n"
	for _, c := range []struct{ text, want string }{
		{"48,9,5\n48.001,9,5\n", `1: no lat column among "48", "9", "5"`},
		{"lat,lon,speed (ft/s)\n", `1: column "speed (ft/s)": the unit "ft/s" is not one of`},
		{"lat,lon,speed_mph,speed_kmh\n", "1: both"},
		{"lat,lon,speed\n", "1: a path needs at least two different points"},
		{start + "48,9,5\n", "3: a path needs at least two different points"},
		{start + "48.001,9,-1\n", "3: the speed is -1 m/s"},
		{start + "48.001,9,151\n", "3: the speed is 151 m/s"},
		{start + "48.001,9,\n48.002,9,5\n", "3: this point has no speed"},
		{start + "48.001,,5\n", "3: this point needs both"},
		{start + "91,9,5\n", "3: 91, 9 is not on the globe"},
		{start + "0,0,5\n", "3: 0,0 is what a receiver writes"},
		{"lat,lon\n0,0\n48,9\n", "2: 0,0 is what a receiver writes"},
		{start + "49,9,5\n", "3: this point is 111 km from the one before, and the limit is 20 km"},
		{start + strings.Repeat("48.1,9,5\n48,9,5\n", 100), "182: the route is longer than the limit of 2000 km"},
	} {
		_, err := route(t, c.text)
		wantError(t, err, "r.csv:"+c.want)
	}
	_, err := mustLoad(t, drivable+drive+routed, "r.csv", "# a path\nlat,lon\n48,9\n48.001,9\n").Route()
	wantError(t, err, "r.csv:2: the route has no speeds")
	_, err = mustLoad(t, drivable+drive+routed, "r.csv", "lat,lon,speed\n48,9,0\n48.001,9,0\n48.002,9,3\n").Route()
	wantError(t, err, "r.csv:3: the speed has been 0 for more than 10 m")
	_, err = mustLoad(t, drivable+drive+routed, "r.csv", "lat,lon,speed\n48,9,0\n48.00001,9,0\n").Route()
	wantError(t, err, "r.csv:3: every speed is 0")
	_, err = mustLoad(t, drivable+drive+routed).Route()
	wantError(t, err, "c.toml:10: route: ")
}

const (
	tabled   = least + "engine = 'table'\naccel_map = 'a.csv'\nbrake_map = 'b.csv'\n"
	brakeMap = "default,0\n0,0\n1,-3\n"
)

func TestEngineMaps(t *testing.T) {
	want := vehicle.Grid{Pedals: []float64{0, 0.5}, Speeds: []float64{0, 1.5}, Accel: [][]float64{{0.1, -0.25}, {2, 1.5}}}
	for _, text := range []string{
		"default,0,1.5\n0,0.1,-0.25\n0.5,2,1.5\n",
		"Measured in May\nVersion,2\n\n,0,1.5,\n0, 0.1, -0.25,\n0.5, 2, 1.5,",
		"default;0,0;1,5\r\n0,0;0,1;-0,25\r\n0,5;2,0;1,5\r\n",
	} {
		if diff := cmp.Diff(want, mustLoad(t, tabled, "a.csv", text, "b.csv", brakeMap).Vehicle.Engine.Table.Accel); diff != "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestEngineMapRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"0,0,0\n1,2,2\n":                   "1: the first row must be a label",
		"default,0,fast\n":                 `1: the speed "fast" is not a number`,
		"# mine\nv,2,1\n0,0,0\n1,2,2\n":    "2: speeds must rise",
		"v,0,1\n0,0,0\n":                   "1: needs 2 to 64 pedal positions",
		"v,0,1\n0,0,0\n1,,2\n":             `3: no value in column "0"`,
		"v,0,1\n0,0,0\n\n# full\n1,2,-1\n": "5: at 1 m/s more pedal has less effect",
	} {
		_, err := load(t, tabled, "a.csv", text, "b.csv", brakeMap)
		wantError(t, err, "a.csv:"+want)
	}
	_, err := load(t, tabled)
	wantError(t, err, "c.toml:5: accel_map: ")
}
