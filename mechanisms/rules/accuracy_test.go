package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/rules"
)

var multiplexers = []struct {
	world
	trials int
	least  float64
}{{multiplexer(2, false), 5000, 1}, {multiplexer(3, false), 15_000, 1}, {multiplexer(2, true), 20_000, 0.97}}

func wantAccuracy(t *testing.T, shares []float64, least float64) {
	t.Helper()
	t.Logf("right in %.4f on average, and %.4f at worst", stat.Mean(shares, nil), slices.Min(shares))
	for i, share := range shares {
		if share < least {
			t.Errorf("seed %d: right in %.4f, want %g", *firstSeed+i, share, least)
		}
	}
}

func TestMultiplexersOnline(t *testing.T) {
	for _, m := range multiplexers {
		t.Run(m.name, func(t *testing.T) {
			var shares []float64
			for _, r := range sources(10) {
				var p rules.Population
				for range m.trials {
					if err := p.Learn(m.episode(r), r.Float64); err != nil {
						t.Fatal(err)
					}
				}
				shares = append(shares, m.accuracy(r, func(s rules.Situation) string { best, _ := p.Predict(s); return best }))
			}
			wantAccuracy(t, shares, m.least)
		})
	}
}

func (w world) wantList(t *testing.T, episodes int, least float64) {
	t.Helper()
	shares, longest := []float64{}, 0
	for _, r := range sources(1) {
		list := learn(t, record(t, episodes, r, w.episode), r)
		shares, longest = append(shares, w.accuracy(r, by(list))), max(longest, len(list))
	}
	wantAccuracy(t, shares, least)
	if t.Logf("at most %d rules", longest); longest > 12 {
		t.Error("want at most 12")
	}
}

func TestMultiplexersCompacted(t *testing.T) {
	for _, m := range multiplexers {
		t.Run(m.name, func(t *testing.T) { m.wantList(t, m.trials, m.least) })
	}
}

func TestNoisyCauses(t *testing.T) {
	for _, w := range noisyWorlds() {
		t.Run(w.name, func(t *testing.T) { w.wantList(t, 6000, 0.98) })
	}
}

func TestRareCauses(t *testing.T) {
	for seed, r := range sources(2) {
		list := learn(t, record(t, 20_000, r, pass), r)
		for _, c := range []struct {
			place, weather string
			temperature    float64
		}{{"p7", "clear", -4}, {"p20", "rain", 15}, {"p21", "rain", 15}, {"p7", "rain", 15}, {"p20", "clear", -4}, {"new", "rain", -4}} {
			s := roadside(r)
			s["place"], s["weather"], s["temperature"] = rules.Word(c.place), rules.Word(c.weather), rules.Number(c.temperature)
			rule := list.Decide(s)
			normal, _ := rule.Estimate("normal")
			if rule.Action != slippery(s) || (rule.Action == "careful") != (normal.Mishaps > normal.Episodes/4) {
				t.Errorf("seed %d: %v is decided by %v", *firstSeed+seed, c, rule)
			}
		}
	}
}

func TestNoRulesFromNoise(t *testing.T) {
	for name, noise := range map[string]func(*rand.Rand) (reward, weight float64){
		"Gaussian":     func(r *rand.Rand) (float64, float64) { return r.NormFloat64(), 1 },
		"coin":         func(r *rand.Rand) (float64, float64) { return float64(r.IntN(2)), 1 },
		"Cauchy":       func(r *rand.Rand) (float64, float64) { return r.NormFloat64() / r.NormFloat64(), 1 },
		"rare mishaps": func(r *rand.Rand) (float64, float64) { return pays(1, -10, 0.02, 0)(r, nil, true), 1 },
		"rare mishaps, uneven weights": func(r *rand.Rand) (float64, float64) {
			return pays(1, -10, 0.02, 0)(r, nil, true), 1 / (0.03 + r.Float64())
		},
	} {
		for seed, r := range sources(1) {
			list := learn(t, record(t, 2000, r, func(r *rand.Rand) rules.Episode {
				e := pass(r)
				e.Reward, e.Weight = noise(r)
				return e
			}), r)
			if len(list) != 1 {
				t.Errorf("%s, seed %d: %v", name, *firstSeed+seed, list)
			}
		}
	}
}

func BenchmarkTrainAndCompact(b *testing.B) {
	for _, n := range []int{6000, 60_000, 600_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			h := record(b, n, source(0), noisyWorlds()[1].episode)
			for b.Loop() {
				learn(b, h, source(0))
			}
		})
	}
}

func BenchmarkDecide(b *testing.B) {
	r := source(0)
	list, s := learn(b, record(b, 6000, r, noisyWorlds()[1].episode), r), roadside(r)
	for b.Loop() {
		list.Decide(s)
	}
}
