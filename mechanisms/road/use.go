package road

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"roadforce/mechanisms/vehicle"
)

// MaxContext is how many names of context an experience may carry.
const MaxContext = 32

// Context is what holds today, by name. A value is a string, a float64 or a bool.
type Context map[string]any

// Validate refuses what a context topic could not have said.
func (c Context) Validate() error {
	const longest = 128
	if len(c) > MaxContext {
		return fmt.Errorf("there are %d names of context, and may be %d", len(c), MaxContext)
	}
	for name, value := range c {
		text, isText := value.(string)
		_, isNumber := value.(float64)
		if _, isFlag := value.(bool); !vehicle.ValidName(name) || len(text) > longest || !utf8.ValidString(text) || (!isText && !isNumber && !isFlag) {
			return fmt.Errorf("the context %.80q must be named like a vehicle, and be a number, a flag or a text of up to %d bytes", name, longest)
		}
	}
	return nil
}

// sameWords compares all but the numbers, which are never the same for long.
func (c Context) sameWords(other Context) bool {
	return maps.EqualFunc(c, other, func(a, b any) bool {
		_, numberA := a.(float64)
		_, numberB := b.(float64)
		return a == b || (numberA && numberB)
	})
}

// TraitsOf describes a vehicle in a context. Where both state a name, the vehicle's own value holds.
func TraitsOf(spec *vehicle.Spec, c Context) vehicle.Traits {
	traits := vehicle.Traits{}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		traits.Set(name, c[name])
	}
	maps.Copy(traits, spec.Traits())
	return traits
}

// Use says how much of an experience applies to the vehicle that a map is for. The zero Use is all of it.
type Use struct {
	NoRoad, NoGrip bool
	// Kind is set if its slope applies though its road does not. Those of one kind feel the same road.
	Kind string
}

// For returns the experience as one that has some use.
func (e *Experience) For(use Use) *Experience {
	if use == e.use {
		return e
	}
	limited := *e
	limited.use = use
	return &limited
}
