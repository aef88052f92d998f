package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/evaluate"
	"roadforce/rig/sim"
)

// recordings returns the logs of a public data set, which is kept beside the checkout.
func recordings(t *testing.T, name string) []string {
	t.Helper()
	dir, _ := filepath.Abs(filepath.Join("..", "..", "..", "shared", "data", "logs", name))
	logs, _ := filepath.Glob(filepath.Join(dir, "*.csv"))
	if len(logs) == 0 {
		t.Skipf("the data set %s is not in %s", name, dir)
	}
	return logs
}

// raw reads a log's columns without the product's reader.
func (s shell) raw(path string) map[string][]float64 {
	s.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		s.Fatal(err)
	}
	return s.columns(string(text))
}

// along prints the map along points, and returns it with the path that they make.
func (s shell) along(config string, points []geo.LatLon) (map[string][]float64, *geo.Route) {
	s.Helper()
	s.write("path.csv", sim.RouteCSV(points, nil))
	route, err := geo.NewRoute(points, nil)
	if err != nil {
		s.Fatal(err)
	}
	return s.columns(s.run("map", "profile", "--config", config, "path.csv")), route
}

// bins are means in each 50 m.
type bins map[int][]float64

func (b bins) add(along, value float64) {
	if !math.IsNaN(value) {
		b[int(along/50)] = append(b[int(along/50)], value)
	}
}

func places(log map[string][]float64, lat, lon string) (points []geo.LatLon) {
	for i := range log[lat] {
		points = append(points, geo.LatLon{Lat: log[lat][i], Lon: log[lon][i]})
	}
	return points
}

// The route is one whole ride, out and back. The slope is that of the altimeter, which the
// product never reads, averaged over all rides.
func TestABicyclesMapFollowsTheSlope(t *testing.T) {
	logs, s := recordings(t, "bike-power-repeats"), newShell(t)
	s.write("bike.toml", "[vehicle]\nid = 'bike'\nmass_kg = 80\ndrag_area_m2 = 0.28\n")
	s.run(append([]string{"replay", "--config", "bike.toml"}, logs...)...)
	profile, route := s.along("bike.toml", places(s.raw(logs[2]), "lat", "lon"))

	learnt, gravity := bins{}, bins{}
	for i, along := range profile["distance_m"] {
		learnt.add(along, profile["road_m_s2"][i])
	}
	for _, path := range logs {
		log := s.raw(path)
		points, altitude := places(log, "lat", "lon"), log["alt_m"]
		for i := 1; i < len(points)-1; i++ {
			from, to := points[i-1].Point(), points[i+1].Point()
			route.Path.Approaches(points[i].Point(), 15, func(f geo.Foot) {
				if run := from.Distance(to); run > 6 && from.Toward(to).Cos(route.Path.Heading(f.Along, 10)) > 0.8 {
					gravity.add(f.Along, -vehicle.Gravity*(altitude[i+1]-altitude[i-1])/run)
				}
			})
		}
	}
	var x, y []float64
	for bin, values := range learnt {
		if len(gravity[bin]) > 0 {
			x, y = append(x, stat.Mean(values, nil)), append(y, stat.Mean(gravity[bin], nil))
		}
	}
	correlation := stat.Correlation(x, y, nil)
	t.Logf("correlation %.3f over %d of %.0f bins", correlation, len(x), route.Path.Length()/50)
	if !(correlation >= 0.90) || float64(len(x)) < 0.95*route.Path.Length()/50 {
		t.Fail()
	}
}

// refreshed joins the moments at which a held signal changed by straight lines.
func refreshed(times, values []float64) *interp.PiecewiseLinear {
	var x, y []float64
	for i, v := range values {
		if !math.IsNaN(v) && (len(y) == 0 || v != y[len(y)-1] || v == 0) {
			x, y = append(x, times[i]), append(y, v)
		}
	}
	var line interp.PiecewiseLinear
	_ = line.Fit(x, y) // it panics rather than fail
	return &line
}

// cut is the share by which the map lowers a car's error in acceleration, taken over ±2 s, while
// its throttle is more than 2% above idle. With and without the map, the car gets the straight
// line from throttle to acceleration that fits it best.
func cut(s shell, config, path string) float64 {
	log := s.raw(path)
	var points []geo.LatLon
	var fixTimes []float64
	for i, p := range places(log, "latitude", "longitude") {
		if p.Valid() && p.Lat != 0 && (len(points) == 0 || p != points[len(points)-1]) {
			points, fixTimes = append(points, p), append(fixTimes, log["row_s"][i])
		}
	}
	profile, route := s.along(config, points)
	distance, speed := refreshed(fixTimes, route.Along), refreshed(log["row_s"], log["speed"])
	pressed := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(log["throttle"]), func(u float64) bool { return !(u > 0) })))
	idle := stat.Quantile(0.1, stat.Empirical, pressed, nil)
	road := profile["road_m_s2"]
	usual := stat.Mean(slices.DeleteFunc(slices.Clone(road), math.IsNaN), nil)

	var throttle, bare, mapped []float64
	for i, t := range log["row_s"] {
		if u := log["throttle"][i]; u > idle+2 && speed.Predict(t) > 7.2 && t >= fixTimes[0] {
			accel, here := (speed.Predict(t+2)-speed.Predict(t-2))/3.6/4, road[min(len(road)-1, int(distance.Predict(t)))]
			if math.IsNaN(here) {
				here = usual
			}
			throttle, bare, mapped = append(throttle, u), append(bare, accel), append(mapped, accel-here)
		}
	}
	miss := func(y []float64) float64 {
		r := stat.Correlation(throttle, y, nil)
		return stat.StdDev(y, nil) * math.Sqrt(1-r*r)
	}
	return 1 - miss(mapped)/miss(bare)
}

func TestEvaluateOnTheRecordings(t *testing.T) {
	examples, _ := filepath.Abs("../../config/examples")
	s := newShell(t)
	bicycle := s.evaluate(append([]string{"-c", examples + "/bicycle.toml"}, recordings(t, "bike-power-repeats")...)...)
	if bicycle.Verdict != evaluate.Helps || bicycle.Slope.Correlation < 0.9 {
		t.Errorf("the bicycle has %s and %+v", bicycle.Verdict, bicycle.Slope)
	}
	cars := s.evaluate(append([]string{"-c", examples + "/car.toml", "--column", "time=row_s"}, recordings(t, "natal-10-cars")...)...)
	if cars.Verdict == evaluate.Helps || len(cars.Rows) != 10 { // a map with no engine model does as well there
		t.Errorf("%d cars have %s", len(cars.Rows), cars.Verdict)
	}
}

func TestThePhoneAppsExports(t *testing.T) {
	s := newShell(t)
	s.write("car.toml", "[vehicle]\nid = 'car'\nmass_kg = 1200\nmax_drive_force_n = 4500\n")
	for _, log := range recordings(t, "apps") {
		// Each has a row as it stands in the file, in SI units, and why nothing can be learnt from it.
		want := map[string][2]string{
			"carscanner":  {"211.69681,,,33.611111,0.28,1900", "no positions"},
			"racechrono":  {"1767150797.44,31.0781678,121.1164132,33.453,0.649974,3544.02065"},
			"torque":      {"1674135121.602,,,,,950.5", "no positions"},
			"trackaddict": {"394.278,51.9979819,13.6889597,27.527778,", "no throttle"},
		}[strings.Split(filepath.Base(log), "_")[0]]
		wantLines(t, s.run("read", log), "^"+want[0]+"$")
		if want[1] == "" {
			wantLines(t, s.run("replay", "-c", "car.toml", log), `2\.\d\d km`)
		} else {
			s.refused(want[1], "replay", "-c", "car.toml", log)
		}
	}
}

func TestNineCarsHelpTheTenth(t *testing.T) {
	logs, s := recordings(t, "natal-10-cars"), newShell(t)
	id := func(log string) string { return strings.TrimSuffix(filepath.Base(log), ".csv") }
	var cuts []float64
	for _, tenth := range logs {
		for _, log := range logs {
			if log != tenth {
				s.write("car.toml", fmt.Sprintf("[vehicle]\nid = %q\nmass_kg = 1200\npower_kw = 85\nmax_drive_force_n = 4500\ndrag_area_m2 = 0.7\n[map]\ndir = %q\n", id(log), id(tenth)))
				s.run("replay", "--config", "car.toml", "--column", "time=row_s", log)
			}
		}
		cuts = append(cuts, cut(s, "car.toml", tenth))
	}
	t.Logf("the error falls by %.3f on average: %.2f", stat.Mean(cuts, nil), cuts)
	if !(stat.Mean(cuts, nil) >= 0.12) {
		t.Fail()
	}
}
