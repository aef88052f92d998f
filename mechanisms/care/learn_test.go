package care_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"roadforce/mechanisms/care"
	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/rules"
	"roadforce/rig/sim"
)

// avenue is 600 m at some speed, with a bridge from 280 m to 320 m.
func avenue(speed float64) *care.Course {
	route := sim.NewScene(sim.Trace(geo.LatLon{Lat: 47, Lon: 8}, 30, sim.Piece{Length: 600}), nil, sim.Cruise(speed)).Route
	settings := usual()
	settings.Places = []care.Place{{Name: "bridge", Centre: route.Path.At(300), Radius: 20}}
	return care.NewCourse(route, 1, settings)
}

// diary has a trip a day. What fills in each passage.
func diary(c *care.Course, days int, rng *rand.Rand, what func(p *care.Passage, place string, temperature float64)) *care.Book {
	b := &care.Book{}
	for day := range days {
		temperature, hour := float64(rng.IntN(200)-50)/10, float64(6+rng.IntN(12))
		for _, s := range c.Stretches {
			middle := (s.From + s.To) / 2
			at := c.Route.Path.At(middle).LatLon()
			p := &care.Passage{
				Vehicle: "van", Time: 86400*float64(20_000+day) + 3600*hour, Lat: at.Lat, Lon: at.Lon, Course: 30, Share: 1, Of: c.Route.SpeedAt(middle),
				Context: road.Context{"temperature": temperature}, Outlook: care.Outlook{Grip: 1, Unseen: 24},
			}
			what(p, s.Name, temperature)
			b.Passages = append(b.Passages, p)
		}
	}
	return b
}

func learn(t *testing.T, b *care.Book, c *care.Course) *care.Lessons {
	t.Helper()
	b.Open(c)
	if err := b.Learn(rand.New(rand.NewPCG(1, 1)).Float64, onward); err != nil {
		t.Fatal(err)
	}
	return b.Lessons()
}

// cares returns the places on which the rules call for care.
func cares(c *care.Course, l *care.Lessons, temperature float64) (places []string) {
	for _, s := range c.Stretches {
		if care.Greedy(c, l, 86400*30_000+3600*8, (s.From+s.To)/2, road.Context{"temperature": temperature}) {
			places = append(places, s.Name)
		}
	}
	return places
}

// They slide only when they take care, so by the bare figures it is care that makes them slide.
func TestDriversWhoTakeCareExactlyWhenItIsSlick(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5) {
		c, rng, bare := avenue(8), rand.New(rand.NewPCG(seed, 0)), &rules.History{}
		b := diary(c, 300, rng, func(p *care.Passage, place string, temperature float64) {
			slick := place == "bridge" && temperature < 2 && rng.Float64() < 0.7
			if slick || place == "50-100 m" && rng.Float64() < 0.5 { // where they slow for people on foot
				p.Share = 0.55
			}
			if slick && rng.Float64() < 0.2 {
				p.Slid = 0.05
			}
			situation := rules.Situation{"place": rules.Word(place), "temperature": rules.Number(temperature)}
			_ = bare.Add(rules.Episode{Situation: situation, Action: map[bool]string{true: care.Normal, false: care.Careful}[p.Share == 1], Reward: p.Share - 200*p.Slid})
		})
		naive, err := new(rules.Population).Compact(bare, nil)
		if err != nil || naive.Decide(rules.Situation{"place": rules.Word("bridge"), "temperature": rules.Number(-3)}).Action != care.Normal {
			t.Fatal("the drivers mislead nobody, so this tests nothing:", naive, err)
		}
		lessons := learn(t, b, c)
		if !slices.Equal(cares(c, lessons, -3), []string{"bridge"}) || cares(c, lessons, 4) != nil {
			t.Errorf("seed %d: %v", seed, b.Rules)
		}
	}
}

func frosty(p *care.Passage, place string, temperature float64) {
	if p.Automatic = true; place == "bridge" && temperature < 2 {
		p.Slid = 0.1
	}
}

func TestARuleExplainsItself(t *testing.T) {
	c := avenue(8)
	b := diary(c, 60, rand.New(rand.NewPCG(1, 0)), frosty)
	learn(t, b, c)
	slid := len(slices.DeleteFunc(slices.Clone(b.Passages), func(p *care.Passage) bool { return p.Slid == 0 }))
	want := fmt.Sprintf("careful: place is bridge, temperature below 2; slid on %d of %[1]d passes, and on 0 of 0 with care; care gains ", slid)
	if len(b.Rules) != 2 || !strings.HasPrefix(b.Rules[0].String(), want) || b.Rules[1].Pace != care.Normal {
		t.Errorf("%v\nwant %s", b.Rules, want)
	}
	if b.Drop(func(p *care.Passage) bool { return p.Vehicle == "van" }); b.Rules != nil || b.Population.Len() > 0 {
		t.Error("something is left of a vehicle that was dropped")
	}
}

func TestObeyingARuleDoesNotWearItAway(t *testing.T) {
	c, slides := avenue(8), 0
	b := diary(c, 700, rand.New(rand.NewPCG(2, 0)), func(p *care.Passage, place string, temperature float64) {
		if frosty(p, place, temperature); p.Slid > 0 {
			if slides++; slides > 8 {
				p.Slid, p.Share = 0, 0.6
			}
		}
	})
	if lessons := learn(t, b, c); !slices.Equal(cares(c, lessons, -3), []string{"bridge"}) || cares(c, lessons, 6) != nil {
		t.Error(b.Rules)
	}
}

// Whatever the first days bring, a vehicle that obeys its rules must not end up careful everywhere, or for ever.
func TestNoRuleClaimsMoreThanItsSlidesShow(t *testing.T) {
	c := avenue(8)
	for name, test := range map[string]struct {
		icyDays, days int
		cold, warm    []string
	}{
		"one slide on the first trip":   {1, 1, nil, nil},
		"a frost from the first day on": {3, 3, []string{"bridge"}, []string{"bridge"}},
		"and then a spring":             {3, 40, []string{"bridge"}, nil},
	} {
		n := 0
		b := diary(c, test.days, rand.New(rand.NewPCG(1, 0)), func(p *care.Passage, place string, _ float64) {
			day := n / len(c.Stretches)
			temperature := map[bool]float64{true: -2 - float64(day), false: 12}[day < test.icyDays]
			p.Context, n = road.Context{"temperature": temperature}, n+1
			if frosty(p, place, temperature); place == "bridge" && day >= test.icyDays {
				p.Share = 0.6
			}
		})
		if lessons := learn(t, b, c); !slices.Equal(cares(c, lessons, -3), test.cold) || !slices.Equal(cares(c, lessons, 12), test.warm) {
			t.Errorf("%s: %v", name, b.Rules)
		}
	}
}

func TestTwoPlacesUnderOneRuleEachGetTheirOwnCause(t *testing.T) {
	c, n := avenue(8), 0
	b := diary(c, 60, rand.New(rand.NewPCG(1, 0)), func(p *care.Passage, place string, _ float64) {
		day, temperature := n/len(c.Stretches), 12.0
		if n++; day < 4 {
			temperature = []float64{-3, 25}[day%2]
		}
		p.Context, p.Automatic = road.Context{"temperature": temperature}, true
		switch slick := map[string]float64{"bridge": -3, "100-150 m": 25}[place]; {
		case slick == temperature:
			p.Slid = 0.1
		case slick != 0 && day >= 4:
			p.Share = 0.6
		}
	})
	if lessons := learn(t, b, c); !slices.Equal(cares(c, lessons, -3), []string{"bridge"}) || cares(c, lessons, 12) != nil {
		t.Error(b.Rules)
	}
}

func TestASpillMakesNoRule(t *testing.T) {
	c := avenue(8)
	b := diary(c, 12, rand.New(rand.NewPCG(1, 0)), func(p *care.Passage, place string, _ float64) {
		p.Time = 86400*20_000 + (p.Time-86400*20_000)/48 // all on one morning
		frosty(p, place, 0)
	})
	if lessons := learn(t, b, c); cares(c, lessons, 0) != nil {
		t.Error(b.Rules)
	}
}

func TestASummerDoesNotPushOutAWinter(t *testing.T) {
	t.Parallel()
	c, n := avenue(8), 0
	b := diary(c, 3000, rand.New(rand.NewPCG(3, 0)), func(p *care.Passage, place string, temperature float64) {
		if n++; n > 60*len(c.Stretches) {
			temperature = 15 + temperature/2
			p.Context = road.Context{"temperature": temperature}
		}
		frosty(p, place, temperature)
	})
	b.Open(c)
	b.Read(nil, sim.Library(sim.Scout{Scene: &sim.Scene{Route: c.Route, Course: &sim.Course{Path: c.Route.Path}}, Machine: sim.Exact(sim.Cart())}.Experiences()))
	if lessons := learn(t, b, c); len(b.Passages) > care.MaxPassages || !slices.Equal(cares(c, lessons, -3), []string{"bridge"}) {
		t.Errorf("%d passages: %v", len(b.Passages), b.Rules)
	}
}

func TestAnyContextCanBeLearntFrom(t *testing.T) {
	c, n := avenue(8), 0
	b := diary(c, 60, rand.New(rand.NewPCG(4, 0)), func(p *care.Passage, place string, temperature float64) {
		frosty(p, place, temperature)
		n++
		p.Context[fmt.Sprint("name-", n)], p.Context["place"], p.Context["Mixed"] = n%2 == 0, "bridge", []any{1e300, "\x1b[2J", "", true, 7.0, strings.Repeat("\ufdfa", 40)}[n%6]
	})
	if lessons := learn(t, b, c); !slices.Equal(cares(c, lessons, -3), []string{"bridge"}) {
		t.Error(b.Rules)
	}
}

func TestPassagesOutlastAChangeOfRoute(t *testing.T) {
	b := diary(avenue(8), 60, rand.New(rand.NewPCG(1, 0)), frosty)
	learn(t, b, avenue(8))
	if lessons := learn(t, b, avenue(16)); b.Rules[0].Careful.Slid == 0 || b.Rules[0].Normal.Passes > 0 || cares(avenue(16), lessons, -3) == nil {
		t.Errorf("at twice the speed, the old passes were careful ones: %v", b.Rules)
	}
}

func TestReadingPasses(t *testing.T) {
	c := avenue(8)
	drive := func(seed uint64, share float64, spills ...sim.Spill) []*road.Experience {
		scene := sim.NewScene(sim.Trace(geo.LatLon{Lat: 47, Lon: 8}, 30, sim.Piece{Length: 600}), nil, func(along, _ float64) float64 {
			return map[bool]float64{true: 2, false: 8 * share}[along > 305 && along < 312]
		})
		scene.Course.Spills = spills
		return sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart()), Seed: seed, Context: road.Context{"trip": float64(seed)}}.Experiences()
	}
	library, b := sim.Library(slices.Concat(drive(1, 1, sim.Spill{From: 280, To: 315, Grip: 0.08}), drive(2, 0.5))), &care.Book{}
	if b.Open(c); !b.Read(nil, library) || b.Read(nil, library) || b.Read(map[geo.Tile]bool{geo.TileAt(c.Route.Path.At(300).LatLon()): true}, library) {
		t.Error("only the first reading is news")
	}
	var got []string
	for _, p := range b.Passages {
		if (geo.LatLon{Lat: p.Lat, Lon: p.Lon}).Point().Distance(c.Route.Path.At(300)) < 1 {
			got = append(got, fmt.Sprintf("trip %g at %.1f, slid %t, grip %t", p.Context["trip"], p.Share, p.Slid > 0, p.Grip < 0.2))
		}
	}
	if want := []string{"trip 1 at 1.0, slid true, grip false", "trip 2 at 0.5, slid false, grip true"}; !slices.Equal(got, want) || len(b.Passages) != 2*len(c.Stretches) {
		t.Errorf("of %d passages, the bridge has %q", len(b.Passages), got)
	}
}

func TestARouteThatComesByTwiceKeepsItsPassages(t *testing.T) {
	scene := sim.NewScene(sim.Trace(geo.LatLon{Lat: 47, Lon: 8}, 0, sim.Piece{Length: 900, Turn: 540}), nil, sim.Cruise(6))
	library, b, counts := sim.Library(sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart())}.Experiences()), &care.Book{}, []int{}
	for range 3 {
		b.Open(care.NewCourse(scene.Route, 1, usual()))
		b.Read(nil, library)
		counts = append(counts, len(b.Passages))
	}
	if len(slices.Compact(counts)) != 1 {
		t.Error("passages after each start:", counts)
	}
}

func TestConfounders(t *testing.T) {
	for text, want := range map[string]string{
		care.DefaultDiagram: "[wary] <nil>",
		"dag { weather -> pace -> slide; weather -> slide }":               "[weather] <nil>",
		"dag { ice [latent]; ice -> pace -> slide; ice -> slide }":         "[] pace and slide have a latent cause",
		"dag { weather -> slide }":                                         "[] the diagram needs pace -> slide",
		"dag { ice [latent]; ice -> sign -> pace -> slide; ice -> slide }": "[sign] <nil>",
	} {
		diagram, err := causal.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintln(care.Confounders(diagram)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", text, got)
		}
	}
}
