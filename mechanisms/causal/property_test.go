package causal

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// random draws a diagram whose names are in order of time. The last two are observed.
func random(rng *rand.Rand, size int, density, latent float64) (text string, names, observed []string) {
	var b strings.Builder
	for i := range size {
		name := fmt.Sprint("v", i)
		if i < size-2 && rng.Float64() < latent {
			fmt.Fprintf(&b, "%s [latent]\n", name)
		} else {
			fmt.Fprintln(&b, name)
			observed = append(observed, name)
		}
		for _, earlier := range names {
			if rng.Float64() < density {
				fmt.Fprintf(&b, "%s -> %s\n", earlier, name)
			}
		}
		names = append(names, name)
	}
	return "dag {\n" + b.String() + "}", names, observed
}

func subsets(of []string) [][]string {
	all := [][]string{{}}
	for _, name := range of {
		for _, s := range all {
			all = append(all, append(slices.Clone(s), name))
		}
	}
	return all
}

func TestTheAdjustmentSetsAreThoseThatBruteForceFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		text, _, observed := random(rng, 9, 0.3, 0.15)
		rng.Shuffle(len(observed), func(i, j int) { observed[i], observed[j] = observed[j], observed[i] })
		nx := 1 + rng.IntN(min(2, len(observed)-1))
		d, x, y := parse(t, text), observed[:nx], observed[nx:nx+1]
		var want [][]string
		for _, z := range subsets(observed[nx+1:]) { // a set comes after all of its subsets
			within := func(s []string) bool {
				return !slices.ContainsFunc(s, func(v string) bool { return !slices.Contains(z, v) })
			}
			if adjusts, _ := d.Adjusts(x, y, z); adjusts && !slices.ContainsFunc(want, within) {
				want = append(want, z)
			}
		}
		if got, err := d.AdjustmentSets(x, y); err != nil || !sameSets(got, want) {
			t.Fatalf("%s\n%v on %v: got %v, want %v, %v", text, x, y, got, want, err)
		}
	}
}

func TestTheSearchFindsSafeInputsWheneverBruteForceDoes(t *testing.T) {
	rng, refused := rand.New(rand.NewPCG(2, 0)), 0
	for range 3000 {
		text, names, observed := random(rng, 8, 0.4, 0.35)
		reward, places := names[7], rng.Perm(len(observed) - 1)[:min(3, len(observed)-1)]
		var actions []string
		for _, i := range places {
			actions = append(actions, observed[i])
		}
		m, err := parse(t, text).Imitation(actions, reward, names)
		if err != nil {
			t.Fatal(err)
		}
		var possible func(chosen Inputs, places []int) bool
		possible = func(chosen Inputs, places []int) bool {
			if len(places) == 0 {
				safe, _ := m.Safe(chosen)
				return safe
			}
			return slices.ContainsFunc(subsets(observed[:places[0]]), func(z []string) bool {
				chosen[observed[places[0]]] = z
				return possible(chosen, places[1:])
			})
		}
		if inputs, err := m.Inputs(); err == nil {
			if safe, _ := m.Safe(inputs); !safe {
				t.Fatalf("%s\n%v is not safe", text, inputs)
			}
			continue
		}
		if refused++; possible(Inputs{}, places) {
			t.Fatalf("%s\n%v was refused", text, actions)
		}
		for _, sensors := range m.sensors() {
			seen := text
			for _, name := range sensors {
				seen = strings.Replace(seen, name+" [latent]", name, 1)
			}
			m, _ := parse(t, seen).Imitation(actions, reward, names)
			if _, err := m.Inputs(); err != nil {
				t.Fatalf("%s\n%v is not enough for %v", text, sensors, actions)
			}
		}
	}
	if refused < 100 {
		t.Errorf("only %d diagrams were not imitable", refused)
	}
}

func BenchmarkQuestions(b *testing.B) {
	for _, size := range []int{200, 2000} {
		text, names, observed := random(rand.New(rand.NewPCG(3, 0)), size, 4/float64(size), 0.2)
		n := len(observed)
		x, y := observed[n*3/4:][:1], observed[n-1:]
		for name, ask := range map[string]func(*Diagram) error{
			"separated": func(d *Diagram) error { _, err := d.OpenPath(x, y, observed[:n/4]); return err },
			"adjust":    func(d *Diagram) error { _, err := d.AdjustmentSets(x, y); return err },
			"imitable": func(d *Diagram) error {
				m, err := d.Imitation(observed[n/2:n-1], y[0], names)
				if err == nil {
					_, _ = m.Inputs()
				}
				return err
			},
		} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					if err := ask(parse(b, text)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
