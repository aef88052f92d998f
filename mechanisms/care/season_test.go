package care_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
)

var (
	firstSeason = flag.Uint64("first", 1, "the seed of the first season")
	seasons     = flag.Uint64("seasons", 1, "how many BenchmarkSeason runs")
)

// site is a route that slows for three junctions. One is on a bridge that ices, and one on cobbles that are slick in the rain.
type site struct {
	scene           *sim.Scene
	bridge, cobbles float64 // where they are
}

func newSite(rng *rand.Rand) site {
	const length, cruise, junction = 1200, 7.0, 2.5
	slow := []float64{200 + 100*rng.Float64(), 550 + 100*rng.Float64(), 900 + 100*rng.Float64()}
	speed := func(along, length float64) float64 {
		v := sim.Cruise(cruise)(along, length)
		for _, at := range slow {
			rate := map[bool]float64{true: 1.6, false: 0.5}[along < at]
			v = min(v, math.Sqrt(junction*junction+2*rate*max(0, math.Abs(along-at)-3)))
		}
		return v
	}
	ground := sim.Hills(rng, length, 60)
	for i := range ground {
		ground[i].Grade, ground[i].Rolling = ground[i].Grade/6, sim.Tarmac
	}
	order := rng.Perm(len(slow))
	return site{sim.NewScene(sim.Trace(geo.LatLon{Lat: 59.3, Lon: 18}, 360*rng.Float64(), sim.Piece{Length: length, Turn: 60}), ground, speed), slow[order[0]], slow[order[1]]}
}

// course names only the bridge.
func (s site) course() *care.Course {
	settings := usual()
	settings.Places = []care.Place{{Name: "bridge", Centre: s.scene.Route.Path.At(s.bridge - 10), Radius: 30}}
	return care.NewCourse(s.scene.Route, 1, settings)
}

// weather is the truth at one time.
type weather struct {
	time, temperature float64
	rain              bool
}

// winter has four trips a day, from autumn to spring.
func winter(rng *rand.Rand, days int) (trips []weather) {
	anomaly, rain := 0.0, false
	for day := range days {
		anomaly = 0.7*anomaly + 2.5*rng.NormFloat64()
		mean := 11 - 9*math.Sin(math.Pi*float64(day)/float64(days)) + anomaly
		for _, hour := range []float64{6, 10, 14, 18} {
			rain = rng.Float64() < map[bool]float64{true: 0.6, false: 0.1}[rain]
			time := sim.Epoch - math.Mod(sim.Epoch, 86400) + 86400*float64(day) + 3600*(hour+rng.Float64())
			trips = append(trips, weather{time, mean + 3*math.Cos((hour-15)*math.Pi/12), rain})
		}
	}
	return trips
}

// ground is the site in some weather. The bridge ices at about 2 °C.
func (s site) ground(w weather, rng *rand.Rand) *sim.Course {
	c := *s.scene.Course
	if grip := 0.09 + 0.04*rng.Float64(); w.temperature+0.5*rng.NormFloat64() < 2 {
		c.Spills = append(c.Spills, sim.Spill{From: s.bridge - 40, To: s.bridge + 20, Grip: grip})
	}
	if grip := 0.1 + 0.07*rng.Float64(); w.rain {
		c.Spills = append(c.Spills, sim.Spill{From: s.cobbles - 40, To: s.cobbles + 20, Grip: grip})
	}
	return &c
}

// report is what the context topics say: a thermometer with 1 °C of noise, and a rain sensor that misses
// one time in ten and is wrong one time in fifty when it is dry.
func (w weather) report(rng *rand.Rand) road.Context {
	wet := rng.Float64() < map[bool]float64{true: 0.9, false: 0.02}[w.rain]
	return road.Context{
		"temperature": math.Round(10*(w.temperature+rng.NormFloat64())) / 10,
		"weather":     map[bool]string{true: "rain", false: "dry"}[wet],
		"wind":        math.Round(12 * rng.Float64()),
	}
}

// outcome sums up some trips.
type outcome struct {
	slides, seconds float64
	// Changes of pace are counted in two ways: on the stretch that the vehicle is on, and as it must be
	// driven, which is from a ramp before that. Greedy goes by the last reading alone, with no cost for a change.
	on, driven struct{ ours, greedy toggle }
}

// toggle counts the changes of a pace.
type toggle struct {
	careful  bool
	switches float64
}

func (t *toggle) set(careful bool) {
	if t.careful != careful {
		t.careful, t.switches = careful, t.switches+1
	}
}

// count takes one decision.
func (f *fleet) count(advice care.Advice, greedy func(along float64) bool, along float64) {
	const ramp = 65 // m, from 7 m/s to the careful pace
	f.on.ours.set(advice.Legs[0].Careful)
	f.on.greedy.set(greedy(along))
	f.driven.ours.set(slices.ContainsFunc(advice.Legs, func(l care.Leg) bool { return l.Careful && l.From < along+ramp }))
	f.driven.greedy.set(slices.ContainsFunc(f.course.Stretches, func(s care.Stretch) bool {
		return s.To > along && s.From < along+ramp && greedy((s.From+s.To)/2)
	}))
}

// fleet is three carts that share one map and, if they take care, one book.
type fleet struct {
	site
	outcome
	course *care.Course
	book   *care.Book // nil with the map alone
	tiles  map[geo.Tile][]*road.Experience
}

func (f *fleet) library(tile geo.Tile) []*road.Experience { return f.tiles[tile] }

// keep retains what a store would.
func (f *fleet) keep(tb testing.TB, experiences []*road.Experience, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
	for _, e := range experiences {
		held := slices.Concat(f.tiles[e.Tile()], []*road.Experience{e})
		old := road.Superseded(slices.DeleteFunc(slices.Clone(held), func(other *road.Experience) bool { return other.Vehicle() != e.Vehicle() }))
		f.tiles[e.Tile()] = slices.DeleteFunc(held, func(other *road.Experience) bool { return slices.Contains(old, other) })
	}
}

// drive is one trip under the daemon's own controller. The context is published every 2 s.
func (f *fleet) drive(tb testing.TB, m sim.Machine, w weather, seed uint64) {
	tb.Helper()
	rng, route := rand.New(rand.NewPCG(seed, 7)), f.scene.Route
	trip := sim.NewTrip(m, f.ground(w, rng), sim.Usual(), w.time, seed)
	controller := control.New(control.Settings{Spec: m.Spec, Limits: control.Unlimited(), Rate: 50, Cell: 1, Route: route})
	controller.UseMap(road.NewSurvey(route.Path, 1).Cover(0, route.Path.Length(), f.library))
	recorder, adviser := road.NewRecorder(road.Trip{Name: fmt.Sprint("trip-", seed), Spec: m.Spec, Cell: 1}), care.NewAdviser(f.course)
	var lessons *care.Lessons
	if f.book != nil {
		lessons = f.book.Lessons()
	}
	var context road.Context
	var status control.Status
	slid := math.Inf(-1)
	for tick := 0; status.Reason != control.RouteEnd || trip.Speed != 0; tick++ {
		if tick > 30_000 {
			tb.Fatalf("stuck at %.0f m: %s", trip.Along, status.Reason)
		}
		if tick%100 == 0 {
			context = w.report(rng)
			recorder.SetContext(context)
		}
		r := trip.Sense()
		if status = controller.Step(&r, tick >= 50); tick < 50 {
			status.Throttle = sim.Parked
		}
		recorder.SetAutomatic()
		finished, err := recorder.Add(control.Observation(&r, status.Calibration))
		f.keep(tb, finished, err)
		if lessons != nil && status.Located && adviser.Due(r.Time) {
			advice := adviser.Advise(lessons, care.Moment{Time: r.Time, Along: status.Distance, Speed: status.Speed, Obeying: true, Context: context})
			controller.UsePace(advice.Pace)
			f.count(advice, func(along float64) bool { return care.Greedy(f.course, lessons, r.Time, along, context) }, status.Distance)
		}
		if trip.Step(status.Throttle); math.Abs(trip.Slip) > 0.3 {
			if trip.Time-slid > 20 { // one patch is one slide, however often the wheels let go on it
				f.slides++
			}
			slid = trip.Time
		}
	}
	f.seconds += trip.Time - w.time
	finished, err := recorder.Flush()
	if f.keep(tb, finished, err); f.book != nil {
		f.book.Read(nil, f.library)
		if err := f.book.Learn(rng.Float64, onward); err != nil {
			tb.Fatal(err)
		}
	}
}

// season drives a winter, from an empty map and an empty book.
func season(tb testing.TB, seed uint64, days int, careful bool) *fleet {
	tb.Helper()
	rng := rand.New(rand.NewPCG(seed, 0))
	f := &fleet{site: newSite(rng), tiles: map[geo.Tile][]*road.Experience{}}
	if f.course = f.site.course(); careful {
		f.book = &care.Book{}
		f.book.Open(f.course)
	}
	var carts []sim.Machine
	for i := range 3 {
		carts = append(carts, sim.Worn(sim.Cart(), rng))
		carts[i].Spec.ID += fmt.Sprint(i)
	}
	for i, w := range winter(rng, days) {
		f.drive(tb, carts[i%len(carts)], w, seed<<16+uint64(i))
	}
	return f
}

func TestAFortnightOfWinter(t *testing.T) {
	t.Parallel()
	f := season(t, 1, 0, true)
	m := sim.Exact(sim.Cart())
	var slides []float64
	for day := range uint64(14) {
		f.drive(t, m, weather{time: sim.Epoch + 86400*float64(day), temperature: map[bool]float64{true: -4, false: 8}[day%2 == 0]}, day)
		slides = append(slides, f.slides)
	}
	if slides[0] != 1 || slides[13] != slides[7] || f.on.ours.switches > 2*7 {
		t.Errorf("slides so far, day by day: %v, with %g switches and the rules %v", slides, f.on.ours.switches, f.book.Rules)
	}
}

// BenchmarkSeason gives the figures in docs/measurements.md. It takes minutes.
func BenchmarkSeason(b *testing.B) {
	for seed := *firstSeason; seed < *firstSeason+*seasons; seed++ {
		b.Run(fmt.Sprint(seed), func(b *testing.B) {
			for b.Loop() {
				alone, with := season(b, seed, 180, false), season(b, seed, 180, true)
				b.ReportMetric(alone.slides, "slides-alone")
				b.ReportMetric(with.slides, "slides")
				b.ReportMetric(100*(with.seconds/alone.seconds-1), "%longer")
				b.ReportMetric(with.on.ours.switches/with.on.greedy.switches, "on/greedy")
				b.ReportMetric(with.driven.ours.switches/with.driven.greedy.switches, "driven/greedy")
				b.Log(with.on, with.driven, with.book.Rules)
			}
		})
	}
}
