// Package sharing derives from a causal diagram whose experiences apply to a vehicle.
package sharing

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// DefaultText is the description of a vehicle that names none.
//
//go:embed default.dag
var DefaultText string

// The variables that the daemon knows without being told.
var (
	place      = []string{"position", "heading"}
	mechanisms = []string{"road", "slope", "surface", "grip"}
	// signals change from moment to moment, and the map has no axis for them.
	signals   = []string{"throttle", "brake", "speed", "rpm", "engine", "drag", "accel"}
	notTraits = slices.Concat(place, mechanisms, signals)
	usual     = []string{"tyre", "weather"}
)

// Description is a diagram that the daemon can honour.
type Description struct {
	diagram *causal.Diagram
	// traits are those that are connected to road, slope or grip, and kind those that are to road.
	traits, kind []string
	// inputs has each mechanism's causes that two passes can agree on.
	inputs map[string][]string
	// unidentified says why passes in both directions do not show the slope, if they do not.
	unidentified string
}

// Default returns the description in DefaultText.
func Default() *Description {
	diagram, err := causal.Parse(DefaultText)
	if err != nil {
		panic(err)
	}
	return derive(diagram)
}

// Describe checks a diagram for a vehicle with some attributes.
func Describe(diagram *causal.Diagram, attributes map[string]string) (*Description, error) {
	for _, v := range diagram.Variables() {
		if err := Known(v, attributes); err != nil && !slices.Contains(notTraits, v.Name) {
			return nil, err
		}
	}
	for _, mechanism := range []string{"road", "grip"} {
		causes := diagram.Causes(mechanism)
		if !slices.Contains(causes, "position") {
			return nil, fmt.Errorf("the map holds %s by place, so the diagram needs position -> %[1]s; 'roadforce model default' prints one to start from", mechanism)
		}
		for _, cause := range causes {
			if slices.Contains(signals, cause) || (cause == "heading" && mechanism == "grip") {
				return nil, fmt.Errorf("the diagram has %s as a cause of %s, and the map cannot hold %[2]s by %[1]s", cause, mechanism)
			}
		}
	}
	for _, part := range []string{"slope", "surface"} {
		if diagram.Has(part) && !slices.Contains(diagram.Causes("road"), part) {
			return nil, fmt.Errorf("%s is only felt as part of road, so the diagram needs %[1]s -> road", part)
		}
	}
	return derive(diagram), nil
}

// Known refuses a variable that is neither latent nor a trait, as one that is misspelt is.
func Known(v causal.Variable, attributes map[string]string) error {
	_, context := v.Attributes["context"]
	_, attribute := v.Attributes["attribute"]
	if _, own := attributes[v.Name]; v.Latent || own || context || attribute || slices.Contains(usual, v.Name) || slices.Contains(vehicle.SpecTraits, v.Name) {
		return nil
	}
	return fmt.Errorf("the variable %.64q is unknown; names are in small letters, and one that is not among this vehicle's attributes must be marked [attribute], [context] or [latent]", v.Name)
}

func derive(diagram *causal.Diagram) *Description {
	d := &Description{diagram: diagram, inputs: map[string][]string{}}
	matched := slices.DeleteFunc(slices.Clone(place), func(name string) bool { return !diagram.Has(name) })
	for _, v := range diagram.Variables() {
		if v.Latent || slices.Contains(notTraits, v.Name) {
			continue
		}
		if d.open([]string{v.Name}, "road", nil) != "" {
			d.kind = append(d.kind, v.Name)
		} else if d.open([]string{v.Name}, "grip", nil) == "" {
			continue
		}
		d.traits = append(d.traits, v.Name)
	}
	for _, mechanism := range []string{"road", "slope", "grip"} {
		d.inputs[mechanism] = slices.DeleteFunc(diagram.Causes(mechanism), func(name string) bool {
			return !slices.Contains(matched, name) && !slices.Contains(d.traits, name)
		})
	}
	if !diagram.Has("slope") {
		d.unidentified = "the diagram has no slope apart from road"
	} else if path := d.open([]string{"heading"}, "road", append([]string{"slope", "position"}, d.kind...)); path != "" {
		d.unidentified = "the two directions differ in more than the slope: " + path
	}
	return d
}

// open is an open path between variables of the diagram. Any other has none.
func (d *Description) open(from []string, to string, given []string) string {
	path, _ := d.diagram.OpenPath(from, []string{to}, given)
	return path
}

// Carried returns as much of a context as an experience can carry, with what matters to this description first.
func (d *Description) Carried(context map[string]any) road.Context {
	carried := road.Context{}
	names := slices.Sorted(maps.Keys(context))
	for _, first := range []bool{true, false} {
		for _, name := range names {
			if len(carried) < road.MaxContext && first == slices.Contains(d.traits, strings.ToLower(name)) && (road.Context{name: context[name]}).Validate() == nil {
				carried[name] = context[name]
			}
		}
	}
	return carried
}
