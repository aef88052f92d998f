package place_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/place"
	"roadforce/rig/sim"
)

func TestALocatorFindsAVehicleThatStandsAnywhere(t *testing.T) {
	t.Parallel()
	path := sim.Campus(town, 600, 3).Route.Path
	scenery := sim.NewScenery(path, 1)
	reels, found, starts := wind("a", path, scenery.Film(1), 0, 600), 0, every(19.37, 0, 590)
	for i, along := range starts {
		l, film := place.NewLocator(path, reels, 1), scenery.Film(uint64(2+i))
		for range 5 {
			if fix, ok := l.Step(new(place.Describe(film.At(along))), 0); ok {
				if found++; math.Abs(fix.Along-along) > 1 {
					t.Errorf("at %.1f m: %+v", along, fix)
				}
				break
			}
		}
	}
	if t.Log(found, "of", len(starts)); 10*found < 9*len(starts) {
		t.Errorf("it was found at %d of %d places", found, len(starts))
	}
}

func TestALocatorFindsAVehicleThatStandsJustBeforeItsRoute(t *testing.T) {
	path := sim.Campus(town, 100, 3).Route.Path
	scenery := sim.NewScenery(path, 1)
	l := place.NewLocator(path, wind("a", path, scenery.Film(1), -4, 100), 1)
	if fix, ok := l.Step(new(place.Describe(scenery.Film(2).At(-4))), 0); !ok || math.Abs(fix.Along+4) > 0.5 {
		t.Error(fix, ok)
	}
}

func TestALocatorLapsWithAWheelThatIsOffScale(t *testing.T) {
	t.Parallel()
	route, err := geo.NewRoute(sim.Trace(town, 0, sim.Piece{Length: 100}, sim.Piece{Length: 60, Turn: 180}, sim.Piece{Length: 100}, sim.Piece{Length: 60, Turn: 180}), nil)
	if err != nil || !route.Path.Closed() {
		t.Fatal("no lap:", err)
	}
	path := route.Path
	scenery, stranger := sim.NewScenery(path, 1), sim.NewScenery(path, 2).Film(9)
	l, film := place.NewLocator(path, wind("a", path, scenery.Film(1), 0, path.Length()), 1), scenery.Film(2)
	fixes, squares, distances := 0, 0.0, every(0.6, 200, 200+2*path.Length())
	for _, along := range distances {
		if fix, ok := l.Step(new(place.Describe(film.At(along))), 0.6*1.05); ok {
			miss := math.Remainder(fix.Along-along, path.Length())
			if fixes, squares = fixes+1, squares+miss*miss; math.Abs(miss) > 4*fix.Accuracy {
				t.Errorf("at %.1f m: %+v", along, fix)
			}
		}
	}
	if rms := math.Sqrt(squares / float64(fixes)); 10*fixes < 9*len(distances) || rms > 0.35 {
		t.Errorf("%d fixes from %d pictures, %.2f m off", fixes, len(distances), rms)
	}
	fixes = 0
	for _, along := range every(0.6, 0, 300) {
		if _, ok := l.Step(new(place.Describe(stranger.At(along))), 0.6); ok {
			fixes++
		}
	}
	if fixes > 0 {
		t.Errorf("%d fixes after it had left for another place", fixes)
	}
}

func TestALocatorGivesNoFixInAislesThatLookAlike(t *testing.T) {
	t.Parallel()
	path := sim.Campus(town, 300, 4).Route.Path
	scenery := sim.NewScenery(path, 1)
	reels := wind("a", path, scenery.Film(1), 0, 300)
	var places []*place.Place
	for _, r := range reels {
		for i := range r.Places {
			places = append(places, &r.Places[i])
		}
	}
	for i, p := range places[150:250] { // as those from 20 m to 120 m
		p.Look = place.Describe(scenery.Film(1).At(float64(20 + i)))
	}
	l, film := place.NewLocator(path, reels, 1), scenery.Film(2)
	var fixes []float64
	for _, along := range every(0.5, 40, 140) {
		if fix, ok := l.Step(new(place.Describe(film.At(along))), 0.5); ok {
			if fixes = append(fixes, along); math.Abs(fix.Along-along) > 1.5 {
				t.Fatalf("at %.1f m: %+v", along, fix)
			}
		}
	}
	if len(fixes) < 20 || fixes[0] < 115 {
		t.Errorf("want fixes from where the aisles differ, and got them at %.1f", fixes)
	}
}

func TestOneViewIsOnTrialUntilTheRoadBearsItOut(t *testing.T) {
	path := sim.Campus(town, 200, 6).Route.Path
	scenery := sim.NewScenery(path, 1)
	reels := wind("a", path, scenery.Film(1), 0, 200)
	for onward, want := range map[*sim.Film]bool{scenery.Film(2): true, sim.NewScenery(path, 2).Film(3): false} {
		l, firm := place.NewLocator(path, reels, 1), false
		if fix, ok := l.Step(new(place.Describe(scenery.Film(2).At(50))), 0); !ok || fix.Trial == 0 {
			t.Fatal("at rest:", fix, ok)
		}
		for _, along := range every(0.5, 50.5, 64) {
			fix, ok := l.Step(new(place.Describe(onward.At(along))), 0.5)
			firm = firm || ok && fix.Trial == 0
		}
		if firm != want {
			t.Errorf("firm is %t", firm)
		}
	}
}

func TestFollow(t *testing.T) {
	t.Parallel()
	path := sim.Campus(town, 500, 5).Route.Path
	scenery := sim.NewScenery(path, 1)
	// The second trip is the only one to have gone on, and the first to have been at the start.
	reels := slices.Concat(wind("a", path, scenery.Film(1), 0, 260), wind("b", path, scenery.Film(2), 150, 400))
	film := scenery.Film(3)
	video := shoot(film, slices.Concat(every(0.3, 20, 200), slices.Repeat([]float64{200}, 40), every(0.4, 200, 480)))

	way, err := place.Follow(reels, 1, slices.Values(video), 10)
	if err != nil {
		t.Fatal(err)
	}
	end := 20.0
	for _, o := range way.Drive {
		foot := path.Project(o.Fix.At, end, 5)
		want := map[bool]float64{true: 3, false: 4}[foot.Along < 200]
		if end = foot.Along; foot.Offset > 0.1 || math.Abs(end-200) > 8 && end < 390 && math.Abs(o.WheelSpeed-want) > 0.6 {
			t.Fatalf("at %+v, the speed is %.2f", foot, o.WheelSpeed)
		}
		if o.WheelSpeed == 0 && math.Abs(end-200) > 1.5 {
			t.Fatalf("it stops at %.1f m", end)
		}
	}
	if math.Abs(end-400) > 3 || way.Capped || way.First > 2 || way.Last > way.Pictures-180 {
		t.Errorf("it ends at %.0f m: %d to %d of %d", end, way.First, way.Last, way.Pictures)
	}

	way, err = place.Follow(reels, 1, slices.Values(video), 30)
	for _, o := range way.Drive {
		if o.WheelSpeed > 5 {
			t.Fatalf("a video that is sped up gives %.1f m/s", o.WheelSpeed)
		}
	}
	if err != nil || !way.Capped {
		t.Error("it was not capped:", err)
	}

	gap := slices.Concat(wind("a", path, film, 0, 100), wind("b", path, film, 180, 300))
	if _, err := place.Follow(gap, 1, slices.Values(video), 10); err == nil || !strings.Contains(err.Error(), "has not seen") {
		t.Error("across a gap:", err)
	}
	if _, err := place.Follow(reels, 1, slices.Values(shoot(sim.NewScenery(path, 2).Film(9), every(0.5, 0, 100))), 10); err == nil {
		t.Error("a video of another place was followed")
	}
}

func TestRetainKeepsAFewAppearances(t *testing.T) {
	path := sim.NewScene(sim.Trace(geo.TileAt(town).Centre(), 0, sim.Piece{Length: 60}), nil, sim.Cruise(1)).Route.Path
	var held []*place.Reel
	see := func(trip string, scenery, film uint64, to float64) (kept bool) {
		reel := wind(trip, path, sim.NewScenery(path, scenery).Film(film), 0, to)[0]
		kept, needless := place.Retain(held, reel, 1)
		if held = slices.DeleteFunc(held, func(r *place.Reel) bool { return slices.Contains(needless, r) }); kept {
			held = append(held, reel)
		}
		return kept
	}
	if !see("a", 1, 1, 60) || see("b", 1, 2, 60) {
		t.Error("the first pass must be kept, and not one that looks the same")
	}
	for i, trip := range []string{"c", "d", "e", "f"} {
		see(trip, uint64(2+i), uint64(3+i), 30)
	}
	var trips string
	for _, r := range held {
		trips += r.Trip
	}
	if trips != "adef" {
		t.Errorf("it holds %q: want the only pass over the far end, and the newest three", trips)
	}
}
