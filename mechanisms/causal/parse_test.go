package causal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (d *Diagram) outline() string {
	var parts []string
	for v, about := range d.variables {
		if about.Latent {
			parts = append(parts, about.Name+"?")
		}
		for _, p := range d.parents[v] {
			parts = append(parts, d.variables[p].Name+">"+about.Name)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

var spellings = map[string]string{
	"dag{a->b<-c}":                           "a>b c>b",
	"DAG trip {\r\n a -> {b c} -> d; \r\n}":  "a>b a>c b>d c>d",
	"dag { {a, b} [Latent] a -> b a -> b }":  "a>b a? b?",
	"dag { u -> {a -> b} # why\n // so\n }":  "a>b u>a u>b",
	`dag { "road \"A\"" -> größe.2 }`:        `road "A">größe.2`,
	"dag { a <-> b }":                        "a <-> b>a a <-> b>b a <-> b?",
	"dag { a [latent=false] a -> b [w=-1] }": "a>b",
	"dag {\nbb=\"0,0,1,1\"\nA [latent,pos=\"-2.2,1.5\"]\nE [exposure]\nA -> E [pos=\"1,2\"]\n}": "A>E A?",
}

func TestParseReadsDagittysSpellings(t *testing.T) {
	for text, want := range spellings {
		if got := parse(t, text).outline(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	var many strings.Builder
	for i := range 300 {
		fmt.Fprint(&many, " v", i)
	}
	for text, want := range map[string]string{
		"":                                 `begins with "dag {"`,
		"pdag { a }":                       `not with "pdag"`,
		"dag {}":                           "no variables",
		"dag { a -> b\n":                   `line 1: expected "}"`,
		"dag {\n\n a -> ; }":               "line 3: expected a name",
		"dag { a -- b }":                   "one of the arrows",
		"dag { a } b":                      "follows the diagram's last brace",
		"dag { a [latnet] }":               `"latnet" is not latent`,
		"dag { a -> b [latent] }":          "is on an arrow",
		"dag { a -> a }":                   "cycle: a -> a",
		"dag { z -> a -> b -> c -> a }":    "cycle: a -> b -> c -> a",
		"dag " + strings.Repeat("{", 1000): "nest 16 deep",
		"dag {{" + many.String() + "} -> {" + strings.ToUpper(many.String()) + "}}": "50000 arrows",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func TestAnOpenPathIsWrittenWithItsArrows(t *testing.T) {
	d := parse(t, "dag { a <- b <-> c <- d ; c -> e }")
	for given, want := range map[string]string{"": "", "e": "a <- b <-> c <- d", "e b": ""} {
		if got, err := d.OpenPath([]string{"a"}, []string{"d"}, strings.Fields(given)); err != nil || got != want {
			t.Errorf("given %q: %q, %v", given, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		placed := make(set, len(d.variables))
		for _, v := range d.order {
			if placed[v] = true; slices.ContainsFunc(d.parents[v], func(p node) bool { return !placed[p] }) {
				t.Fatal("an effect comes before its cause")
			}
		}
		if slices.Contains(placed, false) {
			t.Fatal("a variable is not in the order")
		}
		first, last := []node{0}, []node{len(placed) - 1}
		if (d.openPath(first, last, nil) == nil) != (d.openPath(last, first, nil) == nil) {
			t.Fatal("separation is not symmetric")
		}
	})
}
