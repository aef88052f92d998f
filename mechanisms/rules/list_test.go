package rules_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"roadforce/mechanisms/rules"
)

func TestARuleReadsAsItDecides(t *testing.T) {
	rule := rules.Rule{
		Condition: rules.Condition{{Name: "place", Words: []string{"bridge", "ramp\x1b[2J"}}, {Name: "temperature", Low: math.Inf(-1), High: 2}},
		Action:    "careful",
		Estimates: []rules.Estimate{
			{Action: "normal", Reward: -8.06, Error: 1.04, Episodes: 17, Mishaps: 14},
			{Action: "careful", Reward: 0.7, Episodes: 1},
			{Action: "stop"},
		},
	}
	const want = `careful: place is bridge or "ramp\x1b[2J", temperature below 2; careful earns 0.7 ± 0 in 1 episode; ` +
		"normal earns -8.1 ± 1.0 in 17 episodes, 14 with a mishap; stop was not tried"
	if rule.String() != want {
		t.Errorf("got  %s\nwant %s", rule, want)
	}
	for _, c := range []struct {
		s    rules.Situation
		want bool
	}{
		{rules.Situation{"place": rules.Word(" Bridge"), "temperature": rules.Number(1.99)}, true},
		{rules.Situation{"place": rules.Word("bridge"), "temperature": rules.Number(2)}, false},
		{rules.Situation{"place": rules.Word("bridge"), "temperature": rules.Word("cold")}, false},
		{rules.Situation{"place": rules.Word("bridge"), "temperature": rules.Word("")}, false},
		{rules.Situation{"place": rules.Word("bridge")}, false},
		{rules.Situation{"place": rules.Word("ford"), "temperature": rules.Number(0)}, false},
		{rules.Situation{"place": rules.Number(0), "temperature": rules.Number(0)}, false},
	} {
		if rule.Condition.Matches(c.s) != c.want {
			t.Errorf("%v: want %t", c.s, c.want)
		}
	}
}

func TestAStrayActionIsNeverChosen(t *testing.T) {
	for _, strays := range []int{1, 4} {
		r, n := source(0), 0
		list := learn(t, record(t, 1500, r, func(r *rand.Rand) rules.Episode {
			cold, careful := r.Float64(), r.IntN(2) == 0
			e := rules.Episode{Situation: rules.Situation{"cold": rules.Number(cold)}, Action: pace(careful), Reward: 0.3 * r.NormFloat64()}
			if careful == (cold > 0.7) {
				e.Reward++
			}
			if n++; n <= strays {
				e.Action, e.Reward = "detour", 3
			}
			return e
		}), r)
		for cold, want := range map[float64]string{0.2: "normal", 0.9: "careful"} {
			if rule := list.Decide(rules.Situation{"cold": rules.Number(cold)}); rule.Action != want {
				t.Errorf("with %d strays, at %g: %s", strays, cold, rule)
			}
		}
	}
}

func TestWeightsUndoConfounding(t *testing.T) {
	// Drivers see ice, which is not recorded, and are then mostly careful. Care always pays 0.2.
	for weighted, want := range map[bool]string{false: "normal", true: "careful"} {
		r := source(0)
		list := learn(t, record(t, 2000, r, func(r *rand.Rand) rules.Episode {
			icy, usual := r.IntN(2) == 0, r.Float64() < 0.9
			e := rules.Episode{Action: pace(icy == usual), Reward: map[bool]float64{true: -1}[icy] + map[bool]float64{true: 0.2}[icy == usual]}
			if weighted {
				e.Weight = map[bool]float64{true: 1 / 0.9, false: 1 / 0.1}[usual]
			}
			return e
		}), r)
		careful, _ := list[0].Estimate("careful")
		// The deviation is 0.5, and these weights make 1,000 episodes worth 360.
		if list[0].Action != want || weighted && (math.Abs(careful.Reward+0.3) > 0.08 || math.Abs(careful.Error-0.5/math.Sqrt(360)) > 0.004) {
			t.Errorf("weighted %t: %v", weighted, list)
		}
	}
}

func TestAModelIsKeptOnlyWhereItMeasuresBetter(t *testing.T) {
	r := source(0)
	list := learn(t, record(t, 1500, r, func(r *rand.Rand) rules.Episode {
		e := rules.Episode{Situation: roadside(r), Action: pace(r.IntN(2) == 0), Reward: 0.1 * r.NormFloat64()}
		if e.Action == "normal" {
			e.Reward += 1 + 0.5*e.Situation["grip"].Number
		}
		return e
	}), r)
	normal, _ := list[0].Estimate("normal")
	careful, _ := list[0].Estimate("careful")
	if len(list) != 1 || careful.Model != nil || normal.Model == nil || len(normal.Model.Slopes) != 1 {
		t.Fatal(list)
	}
	if got := normal.At(rules.Situation{"grip": rules.Number(0.9)}); math.Abs(got-1.45) > 0.03 || math.Abs(normal.Model.Error-0.1) > 0.01 {
		t.Errorf("%v predicts %g, want 1.45", normal, got)
	}
	if got := normal.At(nil); got != normal.Reward || !strings.Contains(normal.String(), "× grip") {
		t.Errorf("%v predicts %g without its input", normal, got)
	}
}

func TestProgressCanStopTheWork(t *testing.T) {
	var p rules.Population
	r, stop := source(0), errors.New("stop")
	h, halt := record(t, 500, r, pass), func(float64) error { return stop }
	if _, err := p.Compact(h, halt); !errors.Is(err, stop) || !errors.Is(p.Train(h, r.Float64, halt), stop) {
		t.Errorf("the work went on: %v", err)
	}
}

func TestBadEpisodesChangeNothing(t *testing.T) {
	for want, e := range map[string]rules.Episode{
		"the action": {},
		"the reward": {Action: "a", Reward: math.NaN()},
		"the weight": {Action: "a", Weight: -1},
		"the name":   {Action: "a", Situation: rules.Situation{"": rules.Number(1)}},
		"not within": {Action: "a", Situation: rules.Situation{"x": rules.Number(math.Inf(1))}},
		"256 bytes":  {Action: "a", Situation: rules.Situation{"x": rules.Word(strings.Repeat("w", 257))}},
	} {
		var h rules.History
		var p rules.Population
		for _, err := range []error{h.Add(e), p.Learn(e, source(0).Float64)} {
			if err == nil || !strings.Contains(err.Error(), want) || h.Len()+p.Len() > 0 {
				t.Errorf("%v: got %v, want %q", e, err, want)
			}
		}
	}
}

func TestDamagedJSONIsRefused(t *testing.T) {
	const list = `[{"condition":[{"name":"x","low":1,"high":2}],"action":"a","estimates":[{"action":"a","episodes":2,"mishaps":1}]},
		{"condition":[],"action":"b","estimates":[{"action":"b"}]}]`
	const population = `{"format":1,"trials":1,"mean_weight":1,"actions":["a"],"inputs":[{"name":"x","numeric":true}],
		"classifiers":[{"condition":[{"name":"x","low":1}],"action":0,"fitness":1,"copies":1}]}`
	for _, c := range []struct {
		into    any
		text    string
		damages [][2]string
	}{
		{new(rules.List), list, [][2]string{
			{`"low":1`, `"low":3`}, {`"low":1`, `"words":["w"]`}, {`"name":"x"`, `"name":""`}, {`"action":"a"`, `"action":"c"`},
			{`"mishaps":1`, `"mishaps":3`}, {`[]`, `[{"name":"x"}]`},
		}},
		{new(rules.Population), population, [][2]string{
			{`"format":1`, `"format":2`}, {`"trials":1`, `"trials":0`}, {`"action":0`, `"action":1`}, {`"copies":1`, `"copies":801`},
			{`"fitness":1`, `"fitness":-1`}, {`"numeric":true`, `"numeric":false`}, {`"classifiers":[`, `"classifiers":[null,`},
		}},
	} {
		if err := json.Unmarshal([]byte(c.text), c.into); err != nil {
			t.Fatal(err)
		}
		for _, d := range c.damages {
			if json.Unmarshal([]byte(strings.Replace(c.text, d[0], d[1], 1)), c.into) == nil {
				t.Errorf("%T took %s for %s", c.into, d[1], d[0])
			}
		}
	}
}
