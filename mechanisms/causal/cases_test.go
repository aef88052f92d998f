package causal

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

// cases reads answers from dagitty, networkx and brute force, if they lie beside the repository.
func cases[T any](t *testing.T, name string) []T {
	t.Helper()
	data, err := os.ReadFile("../../../shared/data/causal/" + name + ".json")
	if err != nil {
		t.Skip(err)
	}
	var file struct{ Cases []T }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatal(len(file.Cases), err)
	}
	return file.Cases
}

func parse(tb testing.TB, text string) *Diagram {
	tb.Helper()
	d, err := Parse(text)
	if err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return d
}

func TestSeparationAgreesWithDagitty(t *testing.T) {
	for _, c := range cases[struct {
		Dag     string
		Queries []struct {
			X, Y, Z   []string
			Separated bool
		}
	}](t, "dsep") {
		d := parse(t, c.Dag)
		for _, q := range c.Queries {
			if path, err := d.OpenPath(q.X, q.Y, q.Z); err != nil || (path == "") != q.Separated {
				t.Errorf("%s, %+v: %q, %v", c.Dag, q, path, err)
			}
		}
	}
}

func TestAdjustmentAgreesWithDagitty(t *testing.T) {
	for _, c := range cases[struct {
		Dag     string
		Queries []struct {
			X, Y   string
			Sets   [][]string `json:"minimal_sets"`
			Checks []struct {
				Z          []string
				Adjustment bool
			}
		}
	}](t, "backdoor") {
		d := parse(t, c.Dag)
		for _, q := range c.Queries {
			x, y := []string{q.X}, []string{q.Y}
			if got, err := d.AdjustmentSets(x, y); err != nil || !sameSets(got, q.Sets) {
				t.Errorf("%s, %+v: %v, %v", c.Dag, q, got, err)
			}
			for _, check := range q.Checks {
				if got, err := d.Adjusts(x, y, check.Z); err != nil || got != check.Adjustment {
					t.Errorf("%s, %s on %s, %+v: %v, %v", c.Dag, q.X, q.Y, check, got, err)
				}
			}
		}
	}
}

func sameSets(a, b [][]string) bool {
	for _, sets := range [][][]string{a, b} {
		for _, s := range sets {
			slices.Sort(s)
		}
		slices.SortFunc(sets, slices.Compare)
	}
	return slices.EqualFunc(a, b, slices.Equal)
}

func TestImitationAgreesWithThePublishedCases(t *testing.T) {
	for _, c := range cases[struct {
		Dag, Reward    string
		Order, Actions []string
		Imitable       bool
		Checks         []struct {
			Sets  Inputs
			Valid bool
		}
	}](t, "imitation") {
		m, err := parse(t, c.Dag).Imitation(c.Actions, c.Reward, c.Order)
		if err != nil {
			t.Fatal(c.Dag, err)
		}
		inputs, refusal := m.Inputs()
		imitable := refusal == nil
		if safe, _ := m.Safe(inputs); imitable != c.Imitable || (imitable && !safe) {
			t.Errorf("%s: %v, %v", c.Dag, imitable, inputs)
		}
		for _, check := range c.Checks {
			if got, err := m.Safe(check.Sets); err != nil || got != check.Valid {
				t.Errorf("%s, %+v: %v, %v", c.Dag, check, got, err)
			}
		}
	}
}
