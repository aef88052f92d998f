package care_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/rules"
	"roadforce/rig/sim"
)

func TestNoSwitchingBeatsTheSolvers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gains := rapid.SliceOfN(rapid.Float64Range(-2, 2), 1, 8).Draw(t, "gains")
		start, cost := rapid.Bool().Draw(t, "careful"), rapid.Float64Range(0, 2).Draw(t, "cost")
		worth := func(careful func(int) bool) (sum float64) {
			was := start
			for i, gain := range gains {
				if careful(i) != was {
					sum, was = sum-cost, !was
				}
				if was {
					sum += gain
				}
			}
			if was {
				sum -= cost
			}
			return sum
		}
		paces := care.Switches(gains, start, cost)
		for other := range 1 << len(gains) {
			if worth(func(i int) bool { return other>>i&1 == 1 }) > worth(func(i int) bool { return paces[i] })+1e-9 {
				t.Fatalf("%b beats %v", other, paces)
			}
		}
	})
}

// icy are the lessons of some places that are slick below 2 °C.
func icy(c *care.Course, places ...string) *care.Lessons {
	b := &care.Book{Rules: []care.Rule{
		{Condition: rules.Condition{{Name: "place", Words: places}, {Name: "temperature", Low: math.Inf(-1), High: 2}}, Pace: care.Careful, Gain: 6, Error: 1},
		{Pace: care.Normal, Gain: -0.4},
	}}
	b.Open(c)
	return b.Lessons()
}

// follow keeps to the advice for some metres, and visits each tenth of a second.
func follow(c *care.Course, l *care.Lessons, metres float64, context func(along float64) road.Context, visit func(along, speed float64, advice care.Advice)) {
	adviser, advice := care.NewAdviser(c), care.Advice{}
	for now, along, speed := sim.Epoch, 0.0, 0.0; along < metres; now, along = now+0.1, along+0.1*speed {
		if adviser.Due(now) {
			advice = adviser.Advise(l, care.Moment{Time: now, Along: along, Speed: speed, Obeying: true, Context: context(along)})
		}
		speed = min(c.Route.SpeedAt(along), advice.Pace.At(c.Route.Path.Wrap(along)))
		visit(along, speed, advice)
	}
}

func TestCareOnlyEverSlowsGentlyAndNeverBelowItsFloor(t *testing.T) {
	lap, err := geo.NewRoute(sim.Trace(geo.LatLon{Lat: 47, Lon: 8}, 0, sim.Piece{Length: 400, Turn: 360}), nil)
	if err != nil || !lap.Path.Closed() {
		t.Fatal("no lap:", err)
	}
	rapid.Check(t, func(t *rapid.T) {
		cruise, settings, route := rapid.Float64Range(2, 12).Draw(t, "cruise"), usual(), *lap
		if rapid.Bool().Draw(t, "open") {
			route = *avenue(1).Route
		}
		route.Speed = make([]float64, len(route.Along))
		for i := range route.Speed {
			route.Speed[i] = cruise
		}
		settings.Pace, settings.Floor = rapid.Float64Range(0.2, 0.9).Draw(t, "pace"), rapid.Float64Range(0.5, 5).Draw(t, "floor")
		c, last := care.NewCourse(&route, 1, settings), math.NaN()
		slick := rapid.SliceOfN(rapid.SampledFrom(c.Stretches), 1, 3).Draw(t, "slick")
		frost := rapid.Float64Range(1, 600).Draw(t, "frost")
		lessons := icy(c, slick[0].Name, slick[len(slick)/2].Name, slick[len(slick)-1].Name)
		context := func(along float64) road.Context {
			return road.Context{"temperature": map[bool]float64{true: -3, false: 9}[along > frost]}
		}
		follow(c, lessons, 590, context, func(along, speed float64, _ care.Advice) {
			if speed > cruise+1e-9 || speed < min(cruise, max(settings.Floor, settings.Pace*cruise))-1e-9 || math.Abs(speed-last)/0.1 > 0.45 {
				t.Fatalf("at %.1f m, from %.3f to %.3f m/s", along, last, speed)
			}
			last = speed
		})
	})
}

func TestItIsSlowBeforeTheBridgeAndSaysWhy(t *testing.T) {
	c := avenue(8)
	follow(c, icy(c, "bridge"), 550, func(float64) road.Context { return road.Context{"Temperature": -3.0} }, func(along, speed float64, advice care.Advice) {
		onIt, far := along >= 280 && along <= 320, along < 180 || along > 420
		if onIt && math.Abs(speed-4.8) > 0.05 || far && speed != 8 {
			t.Fatalf("%.2f m/s at %.0f m", speed, along)
		}
		const why = "careful: place is bridge, temperature below 2; slid on 0 of 0 passes, and on 0 of 0 with care; care gains 6.00 ± 1.00"
		if along > 290 && along < 320 && advice.Legs[0].Why() != why {
			t.Fatal(advice.Legs[0].Why())
		}
	})
}

func TestTakingOverOnTheIceIsGentle(t *testing.T) {
	c := avenue(8)
	lessons, frost := icy(c, "250-280 m", "bridge"), road.Context{"temperature": -3.0}
	for _, speed := range []float64{4.7, 4.9, 6.5, 8} {
		for _, since := range []float64{100, 290} { // a person has driven since then, or the adviser is new
			adviser, advice := care.NewAdviser(c), care.Advice{}
			for along := since; along <= 290; along += 10 {
				advice = adviser.Advise(lessons, care.Moment{Time: sim.Epoch + along, Along: along, Speed: speed, Context: frost})
			}
			if here, on := advice.Pace.At(290), advice.Pace.At(300); math.Abs(here-max(4.8, speed)) > 0.01 || on > here || here*here-on*on > 2*0.31*10 {
				t.Errorf("from %g m/s, the pace is %.2f, and %.2f after 10 m", speed, here, on)
			}
		}
	}
}

func TestWithItsRulesGoneItSpeedsUpAgain(t *testing.T) {
	c, none := avenue(8), &care.Book{}
	c.Pace = 0.9
	none.Open(c)
	adviser, m := care.NewAdviser(c), care.Moment{Time: sim.Epoch, Along: 590, Speed: 3, Obeying: true, Context: road.Context{"temperature": -3.0}}
	if !adviser.Advise(icy(c, "550-600 m"), m).Legs[0].Careful || adviser.Advise(none.Lessons(), m).Legs[0].Careful {
		t.Error("want care, and then none")
	}
}

func TestNoisyContextDoesNotMakeItDither(t *testing.T) {
	c, rng := avenue(4), rand.New(rand.NewPCG(1, 0))
	lessons := icy(c, "150-200 m", "200-250 m", "250-280 m", "bridge", "350-400 m")
	for _, truth := range []float64{0, 1, 2, 3, 4} {
		var ours, greedy toggle
		context := road.Context{}
		read := func(float64) road.Context {
			if context = (road.Context{"temperature": truth + rng.NormFloat64()}); rng.IntN(10) == 0 {
				context = nil // it has expired
			}
			return context
		}
		follow(c, lessons, 550, read, func(along, _ float64, advice care.Advice) {
			ours.set(advice.Legs[0].Careful)
			greedy.set(care.Greedy(c, lessons, sim.Epoch, along, context))
		})
		if ours.switches > 2 || truth <= 2 && (ours.switches != 2 || greedy.switches < 8) {
			t.Errorf("at %g °C: %g switches, and a greedy choice makes %g", truth, ours.switches, greedy.switches)
		}
	}
}
