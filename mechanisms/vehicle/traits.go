package vehicle

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Limits of a spec's attributes.
const maxAttributes, maxTraitBytes = 16, 64

// Traits are the ways in which one pass may differ from another, by name. One that is not stated is empty.
type Traits map[string]string

// Set states a trait.
func (t Traits) Set(name string, value any) { t[strings.ToLower(name)] = Word(fmt.Sprint(value)) }

// Word is a value as it is compared: letter case, surrounding space and the way an accent is typed make no difference.
func Word(text string) string { return norm.NFC.String(strings.ToLower(strings.TrimSpace(text))) }

// SpecTraits names the traits that come from a data sheet's own keys.
var SpecTraits = []string{"id", "class", "mass_kg", "drag_area_m2", "max_brake_force_n", "max_drive_force_n", "power_kw", "actuator_lag_s", "actuator_delay_s"}

// Traits returns the spec's keys and attributes.
func (s *Spec) Traits() Traits {
	t := Traits{}
	for name, value := range s.Attributes {
		t.Set(name, value)
	}
	var curve Curve
	switch e := s.Engine; {
	case e.Curve != nil:
		curve = *e.Curve
	case e.Geared != nil:
		curve = e.Geared.Curve
	case e.Motor != nil:
		curve.MaxForce = e.Motor.MaxForce
	}
	for i, value := range []any{s.ID, s.Class, s.Mass, s.DragArea, s.MaxBrake, curve.MaxForce, curve.Power / 1000, s.Lag, s.Delay} {
		if value != "" {
			t.Set(SpecTraits[i], value)
		}
	}
	return t
}

func (s *Spec) validateTraits() error {
	plain := func(text string) bool {
		return len(text) <= maxTraitBytes && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
	}
	if !plain(s.Class) {
		return fmt.Errorf("class must be plain text of up to %d bytes", maxTraitBytes)
	} else if len(s.Attributes) > maxAttributes {
		return fmt.Errorf("there are %d attributes, and may be %d", len(s.Attributes), maxAttributes)
	}
	for name, value := range s.Attributes {
		switch {
		case !ValidName(name) || name != strings.ToLower(name):
			return fmt.Errorf("the attribute %.80q is not named with 1 to 64 small letters, digits, _ and -", name)
		case slices.Contains(SpecTraits, name):
			return fmt.Errorf("%s is a key of its own, and no attribute", name)
		case !plain(value):
			return fmt.Errorf("the attribute %s must be plain text of up to %d bytes", name, maxTraitBytes)
		}
	}
	return nil
}
