package config

import (
	"fmt"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/sensors/table"
)

// routeForm is a way in which a route gives its places.
type routeForm int

const (
	onGlobe routeForm = iota // lat and lon
	inFrame                  // x and y
	onTrack                  // distance
)

var (
	metres     = []table.Unit{{Symbol: "m", Scale: 1, Spellings: []string{"m", "metre", "metres", "meter", "meters"}}}
	routeSpeed = table.Quantity{Names: []string{"speed", "targetspeed", "velocity", "v"}, Units: table.SpeedUnits}

	placeColumns = [...][]table.Quantity{
		onGlobe: {table.Latitude, table.Longitude},
		inFrame: {{Names: []string{"x"}, Units: metres}, {Names: []string{"y"}, Units: metres}},
		onTrack: {{Names: []string{"distance", "along", "s"}, Units: metres}},
	}
)

// found counts the quantities that some column holds.
func found(columns []table.Column, quantities ...table.Quantity) (n int) {
	for _, q := range quantities {
		matches, _ := q.Find(columns)
		n += min(len(matches), 1)
	}
	return n
}

// routeForm returns the first form whose columns a header has and that this vehicle can place.
func (c *Config) routeForm(columns []table.Column) routeForm {
	has := func(form routeForm) bool { return found(columns, placeColumns[form]...) == len(placeColumns[form]) }
	switch {
	case has(onGlobe):
		return onGlobe
	case has(inFrame) && c.Frame != nil:
		return inFrame
	case has(onTrack) && c.Hardware != nil && c.Hardware.Position.Device == Track:
		return onTrack
	default:
		return onGlobe
	}
}

func (c *Config) knownRouteColumns(columns []table.Column) int {
	return found(columns, append(slices.Clip(placeColumns[c.routeForm(columns)]), routeSpeed)...)
}

// trackRoute takes speeds at distances from a track's marker, and goes once round the circle that
// stands for the track. Its end joins its start.
type trackRoute struct {
	frame         geo.Frame
	length        float64
	along, speeds []float64
}

func (t *trackRoute) add(along, speed float64) error {
	if !(0 <= along && along <= t.length) || (t.along != nil && along < t.along[len(t.along)-1]) {
		return fmt.Errorf("distances must rise from 0 to the track's length_m, which is %g", t.length)
	}
	t.along, t.speeds = append(t.along, along), append(t.speeds, speed)
	return nil
}

// walk gives the route's points in order, with more between them so that it keeps to the circle.
func (t *trackRoute) walk(point func(at geo.LatLon, speed float64) error) error {
	const pieces = 720 // they fall short of the circle by 3 parts in a million
	if t.along == nil {
		return nil
	}
	along, speeds := append(slices.Clip(t.along), t.along[0]+t.length), append(slices.Clip(t.speeds), t.speeds[0])
	for i, from := range along {
		next := min(i+1, len(along)-1)
		span := along[next] - from
		steps := max(1, math.Ceil(span/t.length*pieces))
		for step := range int(steps) {
			share := float64(step) / steps
			at, _ := t.frame.Round(t.length, from+share*span)
			if err := point(at, math.Sqrt((1-share)*speeds[i]*speeds[i]+share*speeds[next]*speeds[next])); err != nil {
				return err
			}
		}
	}
	return nil
}
