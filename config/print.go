package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"roadforce/mechanisms/vehicle"
)

// VehicleTable writes a spec as a [vehicle] table that can take the place of this file's own.
// A table engine's maps are files, so it keeps naming those that it had.
func (c *Config) VehicleTable(spec *vehicle.Spec) string {
	var text strings.Builder
	line := func(key string, value any) { fmt.Fprintf(&text, "%s = %v\n", key, value) }
	number := func(key string, v float64) { line(key, strconv.FormatFloat(v, 'g', 7, 64)) }
	curve := func(e *vehicle.Curve) {
		if number("max_drive_force_n", e.MaxForce); e.Power > 0 {
			number("power_kw", e.Power/1000)
		}
	}
	text.WriteString("[vehicle]\n")
	line("id", strconv.Quote(spec.ID))
	number("mass_kg", spec.Mass)
	switch e := spec.Engine; {
	case e.Curve != nil:
		curve(e.Curve)
	case e.Geared != nil:
		line("engine", `"geared"`)
		curve(&e.Geared.Curve)
		number("torque_nm", e.Geared.Torque)
	case e.Motor != nil:
		line("engine", `"dc_motor"`)
		number("stall_force_n", e.Motor.StallForce)
		number("free_speed_m_s", e.Motor.FreeSpeed)
		number("max_drive_force_n", e.Motor.MaxForce)
		line("regenerative", e.Motor.Regenerative)
	case e.Table != nil:
		line("engine", `"table"`)
		line("accel_map", strconv.Quote(c.accelMap))
		line("brake_map", strconv.Quote(c.brakeMap))
	}
	if spec.Engine.Table == nil {
		if spec.MaxBrake > 0 {
			number("max_brake_force_n", spec.MaxBrake)
		}
		number("drag_area_m2", spec.DragArea)
	}
	number("actuator_lag_s", spec.Lag)
	number("actuator_delay_s", spec.Delay)
	if spec.Class != "" {
		line("class", strconv.Quote(spec.Class))
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Attributes)) {
		line("attributes."+name, strconv.Quote(spec.Attributes[name]))
	}
	return text.String()
}
