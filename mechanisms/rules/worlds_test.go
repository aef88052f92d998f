package rules_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/mechanisms/rules"
)

// world makes up logged episodes, and knows the best action.
type world struct {
	name      string
	situation func(*rand.Rand) rules.Situation
	best      func(rules.Situation) string
	// logged is drawn from evenly, so an action that is listed more often is taken more often.
	logged []string
	reward func(r *rand.Rand, s rules.Situation, right bool) float64
}

func source(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func oneOf(r *rand.Rand, words ...string) string { return words[r.IntN(len(words))] }

func (w world) episode(r *rand.Rand) rules.Episode {
	e := rules.Episode{Situation: w.situation(r), Action: oneOf(r, w.logged...)}
	e.Reward = w.reward(r, e.Situation, e.Action == w.best(e.Situation))
	return e
}

func record(tb testing.TB, n int, r *rand.Rand, episode func(*rand.Rand) rules.Episode) *rules.History {
	tb.Helper()
	var h rules.History
	for range n {
		if err := h.Add(episode(r)); err != nil {
			tb.Fatal(err)
		}
	}
	return &h
}

func learn(tb testing.TB, h *rules.History, r *rand.Rand) rules.List {
	tb.Helper()
	var p rules.Population
	if err := p.Train(h, r.Float64, nil); err != nil {
		tb.Fatal(err)
	}
	list, err := p.Compact(h, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return list
}

// accuracy is the share of fresh situations that are decided rightly.
func (w world) accuracy(r *rand.Rand, decide func(rules.Situation) string) float64 {
	const trials = 4000
	right := 0.0
	for range trials {
		if s := w.situation(r); decide(s) == w.best(s) {
			right++
		}
	}
	return right / trials
}

func by(list rules.List) func(rules.Situation) string {
	return func(s rules.Situation) string { return list.Decide(s).Action }
}

// pays gives one reward for the best action and another for the rest, with some swapped, and with noise as a share of the gap.
func pays(right, wrong, flipped, noise float64) func(*rand.Rand, rules.Situation, bool) float64 {
	return func(r *rand.Rand, _ rules.Situation, best bool) float64 {
		reward := wrong
		if best != (r.Float64() < flipped) {
			reward = right
		}
		return reward + noise*(right-wrong)*r.NormFloat64()
	}
}

func multiplexer(address int, graded bool) world {
	var names []string
	for i := range address + 1<<address {
		names = append(names, fmt.Sprint("x", i))
	}
	return world{
		name: fmt.Sprintf("multiplexer of %d, graded %t", len(names), graded), logged: []string{"0", "1"}, reward: pays(1000, 0, 0, 0),
		situation: func(r *rand.Rand) rules.Situation {
			s := rules.Situation{}
			for _, name := range names {
				if s[name] = rules.Number(r.Float64()); !graded {
					s[name] = rules.Number(math.Round(s[name].Number))
				}
			}
			return s
		},
		best: func(s rules.Situation) string {
			bit, line := func(i int) int { return int(math.Round(s[names[i]].Number)) }, 0
			for i := range address {
				line = 2*line + bit(i)
			}
			return []string{"0", "1"}[bit(address+line)]
		},
	}
}

func roadside(r *rand.Rand) rules.Situation {
	return rules.Situation{
		"temperature": rules.Number(-10 + 35*r.Float64()),
		"hour":        rules.Number(float64(r.IntN(24))),
		"grip":        rules.Number(0.2 + 0.8*r.Float64()),
		"uncertainty": rules.Number(r.ExpFloat64()),
		"loaded":      rules.Number(float64(r.IntN(2))),
		"weather":     rules.Word(oneOf(r, "clear", "clear", "cloud", "rain", "snow", "fog")),
		"place":       rules.Word(oneOf(r, "bridge", "school", "ramp", "yard", "lane", "tunnel", "gate")),
		"event":       rules.Word(oneOf(r, "none", "none", "none", "none", "market", "match")),
	}
}

func is(s rules.Situation, name string, words ...string) bool {
	return slices.Contains(words, s[name].Word)
}

func within(s rules.Situation, name string, low, high float64) bool {
	v, known := s[name]
	return known && low <= v.Number && v.Number < high
}

func pace(careful bool) string {
	if careful {
		return "careful"
	}
	return "normal"
}

func winter(s rules.Situation) string {
	return pace(is(s, "place", "bridge") && within(s, "temperature", -99, 2) ||
		is(s, "weather", "rain", "snow") && within(s, "grip", 0, 0.47) ||
		is(s, "place", "school") && within(s, "hour", 6, 10))
}

func town(s rules.Situation) string {
	return pace(is(s, "event", "market") || is(s, "weather", "fog") && within(s, "hour", 18, 24) ||
		within(s, "uncertainty", 1.37, 99) && within(s, "loaded", 1, 2) ||
		is(s, "place", "ramp", "gate", "tunnel") && within(s, "temperature", -3.3, 6.8))
}

func gears(s rules.Situation) string {
	switch {
	case is(s, "weather", "snow") && within(s, "temperature", -99, 8):
		return "1"
	case within(s, "grip", 0, 0.4):
		return "2"
	case is(s, "place", "lane", "tunnel") && within(s, "hour", 9, 21):
		return "4"
	}
	return "3"
}

// noisyWorlds each have a few causes, and another difficulty.
func noisyWorlds() []world {
	even := []string{"normal", "careful"}
	return []world{
		{"5% flipped", roadside, winter, even, pays(1, 0, 0.05, 0)},
		{"noise as large as the gap", roadside, winter, even, pays(-200, -250, 0, 1)},
		{"four causes, flips and noise", roadside, town, even, pays(0.001, -0.001, 0.03, 0.5)},
		{"four causes, noise as large as the gap", roadside, town, even, pays(1, 0, 0, 1)},
		{"one action in ten", roadside, town, append(slices.Repeat([]string{"normal"}, 9), "careful"), pays(1, 0, 0, 0.5)},
		{"four actions", roadside, gears, []string{"1", "2", "3", "3", "4"}, pays(10, 0, 0.02, 0.5)},
		{"a tenth of values missing", func(r *rand.Rand) rules.Situation {
			s := roadside(r)
			for _, name := range []string{"temperature", "hour", "grip", "weather", "place"} {
				if r.IntN(10) == 0 {
					delete(s, name)
				}
			}
			return s
		}, winter, even, pays(1, 0, 0, 0.5)},
		{"30 more columns", func(r *rand.Rand) rules.Situation {
			s := roadside(r)
			for i := range 15 {
				s[fmt.Sprint("n", i)], s[fmt.Sprint("w", i)] = rules.Number(r.NormFloat64()), rules.Word(fmt.Sprint(r.IntN(2+i*i)))
			}
			return s
		}, winter, even, pays(1, 0, 0, 0.5)},
		{"rewards that vary whatever is done", roadside, winter, even, func(r *rand.Rand, s rules.Situation, right bool) float64 {
			return pays(1, 0, 0, 0.5)(r, s, right) + s["temperature"].Number/10 + float64(len(s["place"].Word))/2
		}},
		{"slides in a third of situations", roadside, town, even, func(r *rand.Rand, s rules.Situation, right bool) float64 {
			switch risky := town(s) == "careful"; {
			case risky == right:
				return 0.7
			case risky && r.Float64() < 0.6 || r.Float64() < 0.01:
				return -10
			}
			return 1
		}},
	}
}

// pass is a fleet's episode among 200 places. A normal pace slides at times anywhere, and mostly where there is a cause.
func pass(r *rand.Rand) rules.Episode {
	s := roadside(r)
	s["place"] = rules.Word(fmt.Sprint("p", r.IntN(200)))
	e := rules.Episode{Situation: s, Action: pace(r.IntN(4) == 0), Reward: 0.7 + 0.02*r.NormFloat64()}
	if e.Action == "normal" {
		risk := map[string]float64{"normal": 0.012, "careful": 0.7}[slippery(s)]
		if e.Reward, e.Mishap = 1, r.Float64() < risk; e.Mishap {
			e.Reward = -10
		}
	}
	return e
}

// slippery has two causes, each with about 34 of 20,000 passes.
func slippery(s rules.Situation) string {
	return pace(is(s, "place", "p7") && within(s, "temperature", -99, 2) || is(s, "place", "p20", "p21") && is(s, "weather", "rain"))
}
