package road_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
)

func steady(float64, float64) float64 { return 5 }

// even is a road of one grade that starts some metres east and north of the yard.
func even(east, north, bearing, grade float64, pieces ...sim.Piece) *sim.Scene {
	start := yard.Point().Move(yard.Heading(90), east).Move(yard.Heading(0), north).LatLon()
	return sim.NewScene(sim.Trace(start, bearing, pieces...), []sim.Stretch{{Grade: grade, Rolling: sim.Tarmac}}, steady)
}

func once(scene *sim.Scene, seed uint64) []*road.Experience {
	return sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart()), Seed: seed}.Experiences()
}

func cells(p *road.Profile) (all []road.Cell) {
	for s := 0.0; s < p.Path().Length(); s += 0.7 {
		all = append(all, p.At(s))
	}
	return all
}

func TestOtherRoadsDoNotMix(t *testing.T) {
	line := sim.Piece{Length: 400}
	ours := even(0, 0, 90, 0.05, line)
	known := once(ours, 1)
	want := cells(sim.Survey(ours.Route.Path, known))
	for name, other := range map[string]*sim.Scene{
		"the other direction":  even(400, 0, 270, -0.05, line),
		"a parallel road":      even(0, 5, 90, -0.08, line),
		"a crossing":           even(200, -200, 0, -0.08, line),
		"a bridge at 15°":      even(7, -52, 75, -0.08, line),
		"a road far away":      even(0, 3000, 90, -0.08, line),
		"a bend that comes by": even(170, 64.5, 180, -0.08, sim.Piece{Length: 30}, sim.Piece{Length: 30 * math.Pi, Turn: -180}),
	} {
		t.Run(name, func(t *testing.T) {
			theirs := once(other, 2)
			if !slices.Equal(cells(sim.Survey(ours.Route.Path, slices.Concat(known, theirs))), want) {
				t.Error("it changed our road")
			}
			wantMap(t, other, slices.Concat(known, theirs), 0.9, 0.03)
		})
	}
}

func TestAPassCountsWhereItSharesTheRoad(t *testing.T) {
	ours := even(0, 0, 90, 0.05, sim.Piece{Length: 400})
	joins := even(80, -80, 0, 0.05, sim.Piece{Length: 60}, sim.Piece{Length: 10 * math.Pi, Turn: 90}, sim.Piece{Length: 100}, sim.Piece{Length: 10 * math.Pi, Turn: -90}, sim.Piece{Length: 60})
	p := sim.Survey(ours.Route.Path, once(joins, 1))
	if p.At(80).Known() || !p.At(105).Known() || !p.At(195).Known() || p.At(220).Known() {
		t.Errorf("at 80, 105, 195 and 220 m: %v %v %v %v", p.At(80), p.At(105), p.At(195), p.At(220))
	}
}

func loop() *sim.Scene {
	eight := sim.Trace(yard, 45, sim.Piece{Length: 40}, sim.Piece{Length: 30 * math.Pi, Turn: 270}, sim.Piece{Length: 40}, sim.Piece{Length: 30 * math.Pi, Turn: -270})
	return sim.NewScene(eight, sim.Hills(rand.New(rand.NewPCG(4, 0)), 250, 30), steady)
}

func laps(scene *sim.Scene, n float64) []*road.Experience {
	return sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart()), Metres: n * scene.Route.Path.Length()}.Experiences()
}

func TestLapsOfAFigureOfEight(t *testing.T) {
	scene := loop()
	experiences := laps(scene, 4.1)
	wantMap(t, scene, experiences, 1, 0.04)
	p, length := sim.Survey(scene.Route.Path, experiences), scene.Route.Path.Length()
	if here, next := p.At(100), p.At(100+3*length); here.Passes != 4 || math.Abs(here.Road-next.Road) > 1e-9 {
		t.Errorf("%+v on the first lap and %+v on the fourth", here, next)
	}
}

func TestOrderAndDuplicatesChangeNothing(t *testing.T) {
	scene := sim.Campus(yard, 500, 4)
	experiences := sim.Scouted(scene, 4)
	want := cells(sim.Survey(scene.Route.Path, experiences))
	rapid.Check(t, func(t *rapid.T) {
		again := rapid.SliceOfN(rapid.SampledFrom(experiences), 0, 5).Draw(t, "duplicates")
		shuffled := rapid.Permutation(slices.Concat(experiences, again)).Draw(t, "order")
		// One survey that sees them arrive in two batches, as a running vehicle's does.
		survey, early := road.NewSurvey(scene.Route.Path, 1), rapid.IntRange(0, len(shuffled)).Draw(t, "early")
		survey.Cover(0, 500, sim.Library(shuffled[:early]))
		for _, e := range shuffled[early:] {
			survey.Changed(e.Tile())
		}
		if !slices.Equal(cells(survey.Cover(0, 500, sim.Library(shuffled))), want) {
			t.Fatal("the map differs")
		}
	})
}

func TestAnArrivalRefitsOnlyItsNeighbourhood(t *testing.T) {
	scene := even(0, 0, 90, 0.02, sim.Piece{Length: 6000})
	survey, read := road.NewSurvey(scene.Route.Path, 1), map[geo.Tile]bool{}
	library := func(t geo.Tile) []*road.Experience { read[t] = true; return nil }
	before := survey.Cover(0, 6000, library)
	survey.Changed(geo.TileAt(geo.LatLon{Lat: 1}))
	if survey.Cover(0, 6000, library) != before {
		t.Error("a tile on another continent changed the profile")
	}
	clear(read)
	survey.Changed(geo.TileAt(scene.Points[5900]))
	survey.Cover(0, 6000, library)
	if !read[geo.TileAt(scene.Points[5000])] || read[geo.TileAt(scene.Points[3000])] {
		t.Errorf("read %v", read)
	}
}

func TestLappingSupersedesOnlyOldLaps(t *testing.T) {
	scene := loop()
	other := once(even(20, -60, 90, 0, sim.Piece{Length: 50}), 0)
	all := slices.Concat(other, sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart()), Seed: 1, Metres: 30 * scene.Route.Path.Length()}.Experiences())
	dropped := road.Superseded(all)
	kept := slices.DeleteFunc(slices.Clone(all), func(e *road.Experience) bool { return slices.Contains(dropped, e) })
	if len(kept) > len(all)/2 || kept[0] != other[0] {
		t.Errorf("kept %d of %d, beginning with trip %s", len(kept), len(all), kept[0].Trip)
	}
	before, after := cells(sim.Survey(scene.Route.Path, all)), cells(sim.Survey(scene.Route.Path, kept))
	if !slices.EqualFunc(before, after, func(a, b road.Cell) bool { return math.Abs(a.Road-b.Road) < a.Sigma/2 && b.Known() }) {
		t.Error("dropping them changed the map")
	}
}

func TestPredictsTheWayThatOthersWent(t *testing.T) {
	scene := sim.Campus(yard, 2000, 5)
	path, library := scene.Route.Path, sim.Library(sim.Scouted(scene, 5))
	pose := road.Pose{At: path.At(200), Heading: path.Heading(200, 1), Accuracy: 0.3}
	guess := road.Predict(pose, 1, library)
	if guess == nil || guess.Length() < 1200 {
		t.Fatalf("predicted %v", guess)
	}
	behind := guess.Project(pose.At, 0, 50).Along
	for s := 0.0; s < 1200; s += 10 {
		if d := guess.At(behind + s).Distance(path.At(200 + s)); d > 2.5 {
			t.Fatalf("%g m on, the guess is %.1f m from the road", s, d)
		}
	}
	if pose.Heading = pose.Heading.Reversed(); road.Predict(pose, 1, library) != nil {
		t.Error("predicted a way that nobody went")
	}
}

func BenchmarkSurvey(b *testing.B) {
	for name, length := range map[string]float64{"1km": 1000, "10km": 10000} {
		b.Run(name, func(b *testing.B) {
			scene := sim.Campus(yard, length, 1)
			experiences, samples := slices.Concat(sim.Scouted(scene, 1), sim.Scouted(scene, 2)), 0
			for _, e := range experiences {
				samples += len(e.Samples)
			}
			b.ReportAllocs()
			for b.Loop() {
				sim.Survey(scene.Route.Path, experiences)
			}
			b.ReportMetric(float64(samples*b.N)/b.Elapsed().Seconds(), "samples/s")
		})
	}
}
