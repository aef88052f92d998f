package config

import (
	"fmt"
	"strings"

	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
)

// LoadDiagram reads a causal diagram in dagitty's syntax.
func LoadDiagram(path string) (d *causal.Diagram, err error) {
	text, err := ReadText(path, causal.MaxBytes, "a diagram")
	if err == nil {
		d, err = causal.Parse(string(text))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// View is how this vehicle sees the others in a context.
func (c *Config) View(context road.Context) *sharing.View {
	return c.Map.Description.View(road.TraitsOf(&c.Vehicle, context))
}

func readDescription(s section, spec *vehicle.Spec) *sharing.Description {
	path := s.path("description", "")
	if path == "" {
		return sharing.Default()
	}
	diagram, err := LoadDiagram(path)
	if err != nil {
		s.fail("description", "%w", err)
		return nil
	}
	description, err := sharing.Describe(diagram, spec.Attributes)
	if err != nil {
		s.fail("description", "%s: %w", path, err)
	}
	return description
}

func readAttributes(s section) (attributes map[string]string) {
	for name, value := range typed[map[string]any](s, "attributes", nil, `a table, as { tyre = "winter" }`) {
		if attributes == nil {
			attributes = map[string]string{}
		}
		if _, twice := attributes[strings.ToLower(name)]; twice {
			s.fail("attributes", "the attribute %.64s is given twice", strings.ToLower(name))
		}
		switch value.(type) {
		case string, int64, float64, bool:
			attributes[strings.ToLower(name)] = fmt.Sprint(value)
		default:
			s.fail("attributes", "the attribute %.64s must be a text, a number, true or false", name)
		}
	}
	return attributes
}
