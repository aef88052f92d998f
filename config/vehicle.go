package config

import (
	"fmt"
	"math"

	"roadforce/mechanisms/vehicle"
)

const (
	// dragPerMass scales a car's drag area, 0.8 m² at 1,500 kg, by the surface of a body of equal density.
	dragPerMass = 0.006 // m² per kg^(2/3)
	// A petrol engine or a geared motor answers in about this time. It serves to learn, but not to drive.
	usualLag, usualDelay = 0.2, 0.1 // s
	// leastAccel is the weakest force, over the mass, that vehicle.Spec accepts of an engine.
	leastAccel = 1e-3 // m/s²
)

var engines = variants{
	"curve":    {"max_drive_force_n", "power_kw"},
	"geared":   {"max_drive_force_n torque_nm", "power_kw"},
	"dc_motor": {"stall_force_n free_speed_m_s", "max_drive_force_n regenerative"},
	"table":    {"accel_map brake_map", ""},
	// A power meter makes the data sheet needless, but not wrong.
	"measured_power": {"", "max_drive_force_n power_kw torque_nm stall_force_n free_speed_m_s regenerative"},
}

func readVehicle(s section, mode Mode) vehicle.Spec {
	s.need("id", "to name the vehicle to its fleet")
	s.need("mass_kg", "to turn force into acceleration")
	id := s.name("id", "")
	mass := s.number("mass_kg", 0, vehicle.MinMass, vehicle.MaxMass)
	spec := vehicle.Spec{
		ID:         id,
		Mass:       mass,
		Engine:     readEngine(s, mass),
		MaxBrake:   s.number("max_brake_force_n", 0, 0, vehicle.MaxAccel*mass),
		DragArea:   s.number("drag_area_m2", dragPerMass*math.Cbrt(mass*mass), 0, vehicle.MaxDragArea),
		Lag:        s.number("actuator_lag_s", usualLag, 0, vehicle.MaxLag),
		Delay:      s.number("actuator_delay_s", usualDelay, 0, vehicle.MaxDelay),
		Class:      s.text("class", ""),
		Attributes: readAttributes(s),
	}
	if mode == Drive {
		checkDrivable(s, &spec)
	}
	if err := spec.Validate(); err != nil {
		s.fail("", "%w", err)
	}
	return spec
}

func checkDrivable(s section, spec *vehicle.Spec) {
	if spec.Engine.Meter != nil {
		s.fail("engine", "to drive, %s", throttleRemedy(s.has("engine")))
	}
	if spec.Engine.Table == nil && spec.MaxBrake == 0 {
		s.fail("max_brake_force_n", "[vehicle] needs max_brake_force_n, above 0, to drive: every stop is planned with it")
	}
	for _, key := range []string{"actuator_lag_s", "actuator_delay_s"} {
		s.need(key, "to drive: a wrong guess can make the speed oscillate (0 is allowed)")
	}
}

// ThrottleModel returns nil if the engine can turn a throttle into force, and otherwise
// an error that says which keys to add.
func (c *Config) ThrottleModel() error {
	if c.Vehicle.Engine.Meter == nil {
		return nil
	}
	chosen := c.lines[place{"vehicle", "engine"}] > 0
	return fmt.Errorf("%s:%d: to turn a throttle into force, %s", c.Path, c.lines.of("vehicle", "engine"), throttleRemedy(chosen))
}

func throttleRemedy(meterChosen bool) string {
	if meterChosen {
		return `[vehicle] needs an engine other than "measured_power", such as "curve" with max_drive_force_n and power_kw`
	}
	return "[vehicle] needs max_drive_force_n (and power_kw, if power limits it), or another engine and its keys"
}

func readEngine(s section, mass float64) vehicle.Engine {
	kind := s.choice("engine", "curve", engines.names()...)
	engines.refuseOthers(s, "engine", kind)
	if !s.has("engine") && !s.has("max_drive_force_n") {
		kind = "measured_power"
	}
	engines.require(s, "engine", kind)

	// Every value is checked, even one that this engine has no use for.
	force := func(key string, fallback float64) float64 {
		return s.number(key, fallback, leastAccel*mass, vehicle.MaxAccel*mass)
	}
	stall := force("stall_force_n", 0)
	curve := vehicle.Curve{
		MaxForce: force("max_drive_force_n", stall),
		Power:    1000 * s.number("power_kw", 0, 1e-6, vehicle.MaxAccel*vehicle.MaxSpeed*mass/1000),
	}
	geared := vehicle.Geared{Curve: curve, Torque: s.number("torque_nm", 0, 1e-6, 1e6)}
	motor := vehicle.Motor{
		StallForce:   stall,
		FreeSpeed:    s.number("free_speed_m_s", 0, 0.01, vehicle.MaxSpeed),
		MaxForce:     curve.MaxForce,
		Regenerative: s.flag("regenerative"),
	}
	switch kind {
	case "curve":
		return vehicle.Engine{Curve: &curve}
	case "geared":
		return vehicle.Engine{Geared: &geared}
	case "dc_motor":
		return vehicle.Engine{Motor: &motor}
	case "table":
		return vehicle.Engine{Table: &vehicle.Table{
			Accel: readGrid(s, "accel_map", vehicle.Rising),
			Brake: readGrid(s, "brake_map", vehicle.Falling),
		}}
	default:
		return vehicle.Engine{Meter: &vehicle.Meter{}}
	}
}
