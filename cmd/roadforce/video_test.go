package main

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// film writes a folder of the pictures at some distances.
func (s shell) film(dir string, film *sim.Film, distances []float64) {
	s.Helper()
	if err := os.Mkdir(filepath.Join(s.dir, dir), 0o755); err != nil {
		s.Fatal(err)
	}
	for i, along := range distances {
		var file bytes.Buffer
		if err := png.Encode(&file, film.At(along)); err != nil {
			s.Fatal(err)
		}
		s.write(fmt.Sprintf("%s/%d.png", dir, i), file.String())
	}
}

func steps(step, from, to float64) (distances []float64) {
	for along := from; along < to; along += step {
		distances = append(distances, along)
	}
	return distances
}

func TestVideoMatch(t *testing.T) {
	t.Parallel()
	s, path := newShell(t), sim.Campus(geo.LatLon{Lat: 10, Lon: 10}, 150, 1).Route.Path
	s.film("known", sim.NewScenery(path, 1).Film(1), steps(1, 0, 120))
	s.film("again", sim.NewScenery(path, 1).Film(2), steps(2, 30, 90))
	s.film("other", sim.NewScenery(path, 2).Film(3), steps(1, 0, 30))
	printed := s.run("video", "match", "known", "again")
	got := s.columns(printed)
	if !strings.HasPrefix(printed, "query,reference,confidence\n0,30,") || !slices.Equal(got["query"], steps(1, 0, 30)) || !slices.Equal(got["reference"], steps(2, 30, 90)) {
		t.Error(printed)
	}
	if printed = s.run("video", "match", "known", "other"); strings.Count(printed, ",,") != 30 {
		t.Error(printed)
	}
	s.refused("missing", "video", "match", "known", "missing")
	s.write("other/0.png", "")
	s.refused("other/0.png: not a JPEG", "video", "match", "known", "other")
}

func TestAVideoBecomesARouteThatIsDriven(t *testing.T) {
	t.Parallel()
	s, scene, m := newShell(t), sim.Campus(geo.LatLon{Lat: 10, Lon: 10}, 300, 2), sim.Exact(sim.Cart())
	path, scenery := scene.Route.Path, sim.NewScenery(scene.Route.Path, 1)
	if err := (sim.Setup{Spec: m.Spec, Mode: "drive", Route: scene.Points, Tables: "[camera]\n"}).Write(s.dir); err != nil {
		t.Fatal(err)
	}
	var own []float64
	readings := sim.Scout{Scene: scene, Machine: m, Tamper: func(r *sensors.Reading, along float64) {
		if tick := math.Round((r.Time - sim.Epoch) * 50); tick >= 100 && math.Mod(tick, 5) == 0 {
			own = append(own, along)
		}
	}}.Readings()
	s.write("trip.csv", sim.LogCSV(readings))
	s.film("own", scenery.Film(1), own)
	// Another vehicle, with a higher camera, goes 3 m/s, waits, and goes on at 2.
	theirs := scenery.Film(2)
	theirs.Camera.Elevation, theirs.Camera.Width, theirs.Camera.Height = 1.4, 128, 72
	s.film("theirs", theirs, slices.Concat(steps(0.6, 20, 150), slices.Repeat([]float64{150}, 25), steps(0.4, 150, 240)))

	video := func(args ...string) []string {
		return append([]string{"video", args[0], "-c", sim.ConfigFile}, args[1:]...)
	}
	s.refused("has seen no places", video("route", "--fps", "5", "theirs")...)
	s.refused("say with --fps", video("learn", "own", "trip.csv")...)
	s.refused("check --start", video("learn", "--fps", "10", "--start", "900", "own", "trip.csv")...)
	learn := video("learn", "--fps", "10", "--start", "2", "own", "trip.csv")
	if first, again := s.run(learn...), s.run(learn...); strings.HasSuffix(first, " 0 new\n") || !strings.HasSuffix(again, " 0 new\n") {
		t.Errorf("learning twice: %q and %q", first, again)
	}
	s.write(sim.RouteFile, s.run(video("route", "--fps", "5", "theirs")...))

	// The vehicle starts where the video did, with no satellites.
	bench, err := sim.Listen(filepath.Join(s.dir, sim.SocketFile))
	if err != nil {
		t.Fatal(err)
	}
	defer bench.Close()
	daemon := s.command("run", "--config", sim.ConfigFile)
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = daemon.Process.Kill(), daemon.Wait() }()
	trip, film := sim.NewTrip(m, scene.Course, sim.Usual(), sim.Epoch, 5), scenery.Film(3)
	trip.Along = 21
	errand := sim.Errand{Scene: scene, Trip: trip, Film: film, Roofed: func(float64) bool { return true }}
	record, _ := errand.Run(t.Context(), bench) // it ends at the first stop
	for _, moment := range record.Between(35, 135) {
		if math.Abs(moment.Speed-3) > 0.5 {
			t.Fatalf("%.2f m/s at %.0f m", moment.Speed, moment.Along)
		}
	}
	route := s.columns(s.read(sim.RouteFile))
	end := geo.LatLon{Lat: route["lat"][len(route["lat"])-1], Lon: route["lon"][len(route["lat"])-1]}.Point()
	if math.Abs(trip.Along-150) > 2 || end.Distance(path.At(240)) > 3 {
		t.Errorf("it stopped at %.1f m, on this route:\n%s", trip.Along, s.read(sim.RouteFile))
	}
}
