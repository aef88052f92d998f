package sharing_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

var site = geo.LatLon{Lat: 48.53, Lon: 9.05}

func describe(more string) (*sharing.Description, error) {
	diagram, err := causal.Parse(strings.Replace(sharing.DefaultText, "dag {", "dag {"+more+"\n", 1))
	if err != nil {
		return nil, err
	}
	return sharing.Describe(diagram, nil)
}

func view(t *testing.T, more string, mine vehicle.Traits) *sharing.View {
	t.Helper()
	d, err := describe(more)
	if err != nil {
		t.Fatal(err)
	}
	return d.View(mine)
}

func TestWhatTransfersFollowsFromTheDiagram(t *testing.T) {
	for _, c := range []struct {
		more              string
		theirs            vehicle.Traits
		road, slope, grip string
	}{
		{"", vehicle.Traits{"tyre": "winter", "weather": "rain", "mass_kg": "9"}, "", "", ""},
		{"", vehicle.Traits{"class": "model"}, "class -> surface -> road", "", "class -> grip"},
		{"tyre -> grip", vehicle.Traits{"tyre": "winter"}, "", "", "tyre -> grip"},
		{"tyre -> grip", vehicle.Traits{"weather": "rain"}, "", "", ""},
		{"wet [latent] weather -> wet -> {grip surface}", vehicle.Traits{"weather": "rain"}, "weather -> wet -> surface -> road", "", "weather -> wet -> grip"},
		{"mass_kg <-> grip", vehicle.Traits{"mass_kg": "9"}, "", "", "mass_kg <-> grip"},
		{"weather -> {tyre grip}", vehicle.Traits{"tyre": "winter"}, "", "", ""},
		{"road -> throttle", vehicle.Traits{"power_kw": "9"}, "", "", ""},
		{"heading -> surface", vehicle.Traits{"class": "model"}, "class -> surface -> road", "the two directions differ in more than the slope: heading -> surface -> road", "class -> grip"},
	} {
		if got := view(t, c.more, nil).From(c.theirs); got.Road != c.road || got.Slope != c.slope || got.Grip != c.grip {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestADiagramThatCannotBeHonouredIsRefused(t *testing.T) {
	for more, want := range map[string]string{
		"tyer -> grip":    `"tyer" is unknown`,
		"speed -> grip":   "cannot hold grip by speed",
		"heading -> grip": "cannot hold grip by heading",
		"road -> slope":   "cycle",
	} {
		if _, err := describe(more); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", more, err)
		}
	}
}

func TestExperiencesCarryTheContextThatHeldAndSurviveAFlickeringOne(t *testing.T) {
	readings := sim.Scout{Scene: sim.Campus(site, 400, 1), Machine: sim.Exact(sim.Cart())}.Readings()
	recorder, observe := road.NewRecorder(road.Trip{Name: "trip", Spec: sim.Cart(), Cell: 1}), control.Observer(0.25)
	var all []*road.Experience
	for i, r := range readings {
		weather := map[bool]string{true: "dry", false: "rain"}[i < len(readings)/2]
		recorder.SetContext(sharing.Default().Carried(map[string]any{"weather": weather, "clock": strconv.Itoa(i), "junk": "\xff"}))
		done, err := recorder.Add(observe(r))
		if all = append(all, done...); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(all); n < 3 || n > 6 || all[0].Context["weather"] != "dry" || all[n-1].Context["weather"] != "rain" || len(all[0].Context) != 2 {
		t.Errorf("%d experiences, from %v to %v", n, all[0].Context, all[n-1].Context)
	}
}

func TestAMomentsWrongReadingMarksNoExperience(t *testing.T) {
	readings := sim.Scout{Scene: sim.Campus(site, 900, 1), Machine: sim.Exact(sim.Cart())}.Readings()
	recorder, observe := road.NewRecorder(road.Trip{Name: "trip", Spec: sim.Cart(), Cell: 1}), control.Observer(0.25)
	for i, r := range readings {
		recorder.SetContext(road.Context{"weather": map[bool]string{true: "rain", false: "dry"}[i%300 >= 200], "temperature": map[bool]float64{true: 40, false: 5}[i%500 >= 300]})
		done, _ := recorder.Add(observe(r))
		if len(done) > 0 && (done[0].Context["weather"] != "dry" || done[0].Context["temperature"] != 5.0) {
			t.Fatalf("after %d ticks: %v", i, done[0].Context)
		}
	}
}

func miss(p *road.Profile, truth func(along float64) float64) (rms float64) {
	for along := 30.0; along < 330; along++ {
		if !p.At(along).Known() {
			return math.Inf(1)
		}
		rms += math.Pow(p.At(along).Road-truth(along), 2) / 300
	}
	return math.Sqrt(rms)
}

func TestOneArrowStopsTheWrongGripAndLeavesTheSlope(t *testing.T) {
	scene := sim.Campus(site, 450, 5)
	scene.Course.Ground = append(slices.DeleteFunc(scene.Course.Ground, func(g sim.Stretch) bool { return g.From > 380 }), sim.Stretch{From: 380, Rolling: sim.Tarmac})
	scene.Course.Spills = []sim.Spill{{From: 430, To: 500, Grip: 0.07}}
	van := sim.Van()
	van.Attributes = map[string]string{"tyre": "summer"}
	shared := sim.Scout{Scene: scene, Machine: sim.Exact(van), Context: road.Context{"weather": "Snow"}, Metres: 456}.Experiences()
	for _, c := range []struct {
		more, tyre, weather string
		slick               bool
	}{
		{"", "winter", "dry", true},
		{"tyre -> grip", "winter", "snow", false}, {"tyre -> grip", "summer", "dry", true},
		{"weather -> grip", "summer", "dry", false}, {"weather -> grip", "winter", "snow", true},
	} {
		p := sim.Survey(scene.Route.Path, view(t, c.more, vehicle.Traits{"tyre": c.tyre, "weather": c.weather}).Apply(shared))
		if rms := miss(p, scene.Course.Road); p.Slick() != c.slick || rms > 0.05 {
			t.Errorf("%+v: slick is %v, and the road is %.3f m/s² off", c, p.Slick(), rms)
		}
	}
}

func TestBetweenClassesOnlyTheSlopeTransfersAndOnlyFromBothDirections(t *testing.T) {
	for seed := range uint64(3) {
		rng := rand.New(rand.NewPCG(seed, 0))
		scene := sim.NewScene(sim.Trace(site, 40, sim.Piece{Length: 400}), sim.Hills(rng, 400, 40), sim.Cruise(4))
		robot := sim.Robot()
		robot.Class = "small wheels"
		machine := sim.Exact(robot)
		drive := func(metres float64) []*road.Experience {
			return sim.Scout{Scene: scene.AndBack(4), Machine: machine, Seed: seed, Metres: metres}.Experiences()
		}
		v := view(t, "", nil)
		if p := sim.Survey(scene.Route.Path, v.Apply(drive(380))); p.At(200).Known() {
			t.Error("one direction gave a map")
		}
		both := v.Apply(drive(790))
		onTarmac := func(along float64) float64 {
			grade, _ := scene.Course.At(along)
			return vehicle.FlatRoad - vehicle.Gravity*grade
		}
		rms := miss(sim.Survey(scene.Route.Path, both), onTarmac)
		wrong := miss(sim.Survey(scene.Route.Path, drive(790)), onTarmac)
		if t.Logf("%.3f m/s² off, and %.3f with the surface", rms, wrong); rms > wrong/2 {
			t.Error("the surface came with the slope")
		}
		// One worn vehicle cannot show its own gain, which scales the slope. The sigma must own to that.
		machine = sim.Worn(robot, rng)
		if p := sim.Survey(scene.Route.Path, v.Apply(drive(790))); miss(p, onTarmac) > 2*p.At(200).Sigma {
			t.Errorf("worn, it is %.3f m/s² off, with %+v", miss(p, onTarmac), p.At(200))
		}
		own := sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart())}.Experiences()
		if alone, mixed := sim.Survey(scene.Route.Path, own), sim.Survey(scene.Route.Path, slices.Concat(own, both)); alone.At(200) != mixed.At(200) {
			t.Error("another class changed a road that this one has driven")
		}
	}
}
