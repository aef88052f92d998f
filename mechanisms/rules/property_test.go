package rules_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"roadforce/mechanisms/rules"
)

// drawEpisodes has awkward scales and words, names that come late or change their kind, and one cause.
func drawEpisodes(t *rapid.T) []rules.Episode {
	scale := rapid.SampledFrom([]float64{0, 1, -1e-9, 1e-300, 3e7, 1e98})
	r, numbers, rewards := source(rapid.Int().Draw(t, "seed")), scale.Draw(t, "numbers"), scale.Draw(t, "rewards")
	words := rapid.SliceOfN(rapid.StringN(0, 8, 32), 1, 6).Draw(t, "words")
	weights := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 7, 1e-12, 1e12}), 1, 2).Draw(t, "weights")
	actions, episodes := rapid.IntRange(1, 4).Draw(t, "actions"), make([]rules.Episode, 1+r.IntN(400))
	for i := range episodes {
		x, action := r.NormFloat64(), r.IntN(actions)
		s := rules.Situation{"x": rules.Number(numbers * x), fmt.Sprint("late\n", i/150): rules.Word(oneOf(r, words...))}
		if r.IntN(10) == 0 {
			s["x"] = rules.Word(oneOf(r, words...))
		}
		reward := rewards * (math.Copysign(float64(action), x) + 0.3*r.NormFloat64())
		episodes[i] = rules.Episode{Situation: s, Action: fmt.Sprint("a\t", action), Reward: reward, Weight: weights[r.IntN(len(weights))], Mishap: r.IntN(5) == 0}
	}
	return episodes
}

func check(t *rapid.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func restored[T any](t *rapid.T, value T) (copied T, text string) {
	stored, err := json.Marshal(value)
	check(t, err)
	check(t, json.Unmarshal(stored, &copied))
	return copied, string(stored)
}

func TestEvidenceIsThatOfTheEpisodesDecided(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h rules.History
		var p rules.Population
		episodes := drawEpisodes(t)
		for _, e := range episodes {
			check(t, h.Add(e))
		}
		check(t, p.Train(&h, source(0).Float64, nil))
		made, err := p.Compact(&h, nil)
		check(t, err)
		list, _ := restored(t, made)
		if diff := cmp.Diff(made, list); diff != "" {
			t.Fatal(diff)
		}
		type cell struct {
			rule   *rules.Rule
			action string
		}
		counts, mishaps := map[cell]int{}, map[cell]int{}
		for _, e := range episodes {
			c := cell{list.Decide(e.Situation), e.Action}
			if counts[c]++; e.Mishap {
				mishaps[c]++
			}
		}
		for i, rule := range list {
			if strings.ContainsFunc(rule.String(), unicode.IsControl) {
				t.Fatalf("%q", rule)
			}
			for _, e := range rule.Estimates {
				if c := (cell{&list[i], e.Action}); e.Episodes != counts[c] || e.Mishaps != mishaps[c] {
					t.Fatalf("%v decides %d of %q, with %d mishaps", rule, counts[c], e.Action, mishaps[c])
				}
			}
		}
	})
}

// Restoring also checks that the population is within its capacity.
func TestAStoredPopulationGoesOnAsIfItHadNotStopped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		episodes := drawEpisodes(t)
		pause := rapid.IntRange(0, 4*len(episodes)-1).Draw(t, "pause")
		after := func(pause int) string {
			p, r := rules.Population{}, source(0)
			for i := range 4 * len(episodes) {
				if i == pause {
					p, _ = restored(t, p)
				}
				check(t, p.Learn(episodes[i/4], r.Float64))
			}
			_, text := restored(t, p)
			return text
		}
		if after(pause) != after(-1) {
			t.Fatal("the populations differ")
		}
	})
}
