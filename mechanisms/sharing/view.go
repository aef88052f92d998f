package sharing

import (
	"fmt"
	"slices"
	"strings"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// View is a description as it applies to one vehicle in one context. It is immutable.
type View struct {
	description *Description
	mine        vehicle.Traits
}

// View returns how a vehicle with some traits sees the others.
func (d *Description) View(mine vehicle.Traits) *View { return &View{d, mine} }

// Traits are the vehicle's own.
func (v *View) Traits() vehicle.Traits { return v.mine }

// Alike tells whether two views of one description pool the same passes.
func (v *View) Alike(other *View) bool { return len(v.differing(other.mine)) == 0 }

func (v *View) differing(theirs vehicle.Traits) (names []string) {
	for _, name := range v.description.traits {
		if key := strings.ToLower(name); v.mine[key] != theirs[key] {
			names = append(names, name)
		}
	}
	return names
}

// Transfer says what applies of a pass with some traits.
type Transfer struct {
	// Differences has their value of each trait that matters, and is not the same as ours.
	Differences vehicle.Traits `json:"differences"`
	// Road, Slope and Grip are each empty if that transfers. Otherwise they hold the open path, or another reason.
	Road  string `json:"road"`
	Slope string `json:"slope"`
	Grip  string `json:"grip"`
}

// From tests each mechanism: it transfers if it is d-separated from all in which the passes differ, given those
// of its causes on which they agree. The test is sufficient, and not complete.
func (v *View) From(theirs vehicle.Traits) Transfer {
	d, differing, t := v.description, v.differing(theirs), Transfer{Differences: vehicle.Traits{}}
	if len(differing) == 0 {
		return t
	}
	for _, name := range differing {
		t.Differences[name] = theirs[strings.ToLower(name)]
	}
	open := func(mechanism string) string {
		agreed := slices.DeleteFunc(slices.Clone(d.inputs[mechanism]), func(name string) bool { return slices.Contains(differing, name) })
		return d.open(differing, mechanism, agreed)
	}
	if t.Road, t.Grip = open("road"), open("grip"); t.Road != "" {
		if t.Slope = open("slope"); t.Slope == "" {
			t.Slope = d.unidentified
		}
	}
	return t
}

// Apply returns experiences, each marked with how much of it applies.
func (v *View) Apply(experiences []*road.Experience) []*road.Experience {
	marked := make([]*road.Experience, len(experiences))
	for i, e := range experiences {
		theirs := road.TraitsOf(&e.Spec, e.Context)
		t := v.From(theirs)
		use := road.Use{NoRoad: t.Road != "", NoGrip: t.Grip != ""}
		if use.NoRoad && t.Slope == "" {
			for _, name := range v.description.kind {
				use.Kind += fmt.Sprintf("%q", theirs[strings.ToLower(name)])
			}
		}
		marked[i] = e.For(use)
	}
	return marked
}

// Heeds tells whether a hazard applies. One that does not say whom it befell always does.
func (v *View) Heeds(s *road.Slide) bool { return len(s.Traits) == 0 || v.From(s.Traits).Grip == "" }
