package config

import (
	"maps"
	"slices"

	"roadforce/mechanisms/care"
	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Care says what the vehicle does with its rules on when to take care.
type Care struct {
	Mode CareMode
	care.Settings
}

// CareMode is spelt as in the file.
type CareMode string

// The modes of care.
const (
	CareOff CareMode = "off"
	Advise  CareMode = "advise"
	Act     CareMode = "act"
)

var careKeys = []string{"mode", "pace", "floor_m_s", "slide_cost", "places", "diagram"}

func readCare(s section, control *Control) Care {
	c := Care{Mode: CareMode(s.choice("mode", string(Advise), string(CareOff), string(Advise), string(Act)))}
	c.Pace = s.number("pace", 0.6, 0.2, 0.9)
	c.Floor = s.number("floor_m_s", max(geo.SlowestPace, control.HazardFloor), geo.SlowestPace, vehicle.MaxSpeed)
	c.SlideCost = s.number("slide_cost", 10, 1, 1000)
	c.Places = readPlaces(s)
	if c.Mode == Act && control.RoutePath == "" {
		s.fail("mode", "care is taken along a route, so it needs [control] route")
	}
	diagram, err := causal.Parse(care.DefaultDiagram)
	if path := s.path("diagram", ""); path != "" {
		diagram, err = LoadDiagram(path)
	}
	if err == nil {
		c.Confounders, err = care.Confounders(diagram)
	}
	if err != nil {
		s.fail("diagram", "%w", err)
	}
	return c
}

func readPlaces(s section) (places []care.Place) {
	const form, most = "a table of [lat, lon, radius_m], as { bridge = [48.5371, 9.0578, 40] }", 200
	named := typed[map[string]any](s, "places", nil, form)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		circle, _ := named[name].([]any)
		if len(circle) != 3 || len(named) > most || !vehicle.ValidName(name) {
			s.fail("places", "places must be %s, with up to %d names of letters, digits, _ and -", form, most)
			return nil
		}
		number := func(i int, low, high float64) float64 {
			return s.item("places", circle[i]).number("places", 0, low, high)
		}
		centre := geo.LatLon{Lat: number(0, -90, 90), Lon: number(1, -180, 180)}
		places = append(places, care.Place{Name: name, Centre: centre.Point(), Radius: number(2, 0.1, 10_000)})
	}
	return places
}

// Course is a route as care is taken along it. It is nil if none is.
func (c *Config) Course(route *geo.Route) *care.Course {
	if c.Care.Mode == CareOff || route == nil || route.Speed == nil {
		return nil
	}
	return care.NewCourse(route, c.Map.Cell, c.Care.Settings)
}
