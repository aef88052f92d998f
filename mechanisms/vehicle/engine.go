package vehicle

import (
	"errors"
	"math"
)

// Engine holds exactly one model of how a vehicle makes its drive force.
type Engine struct {
	Curve  *Curve  `json:"curve,omitempty"`
	Table  *Table  `json:"table,omitempty"`
	Motor  *Motor  `json:"dc_motor,omitempty"`
	Geared *Geared `json:"geared,omitempty"`
	Meter  *Meter  `json:"measured_power,omitempty"`
}

// model is all that the rest of the product knows of an engine.
type model interface {
	// drive returns the acceleration at a pedal from 0 to 1 and a speed of 0 or more.
	drive(pedal float64, at Operating, mass float64) float64
	validate(mass float64) error
}

func (e *Engine) model() model {
	switch {
	case e.Curve != nil:
		return e.Curve
	case e.Table != nil:
		return e.Table
	case e.Motor != nil:
		return e.Motor
	case e.Geared != nil:
		return e.Geared
	default:
		return e.Meter
	}
}

func (e *Engine) validate(mass float64) error {
	models := 0
	for _, set := range []bool{e.Curve != nil, e.Table != nil, e.Motor != nil, e.Geared != nil, e.Meter != nil} {
		if set {
			models++
		}
	}
	if models != 1 {
		return errors.New("engine must hold exactly one model")
	}
	return e.model().validate(mass)
}

// Curve is the data-sheet engine: a constant force up to the speed where power limits it.
type Curve struct {
	MaxForce float64 `json:"max_drive_force_n"`
	// Power is in watts, or 0 if it never limits the force.
	Power float64 `json:"power_w"`
}

func (c *Curve) drive(pedal float64, at Operating, mass float64) float64 {
	force := c.MaxForce
	if c.Power > 0 && force*at.Speed > c.Power {
		force = c.Power / at.Speed
	}
	return pedal * force / mass
}

func (c *Curve) validate(mass float64) error {
	return errors.Join(validForce("max_drive_force_n", c.MaxForce, mass), within("power_w", c.Power, 0, MaxAccel*MaxSpeed*mass))
}

func validForce(name string, force, mass float64) error {
	return within(name, force, 1e-3*mass, MaxAccel*mass)
}

// Motor is a DC motor under a speed controller that sets its duty cycle. The motor's
// back EMF opposes the supply, so force falls in a straight line with speed.
type Motor struct {
	// StallForce is the force at full duty and rest, with no current limit.
	StallForce float64 `json:"stall_force_n"`
	// FreeSpeed is the speed at which full duty gives no force.
	FreeSpeed float64 `json:"free_speed_m_s"`
	// MaxForce is the controller's current limit, as a force.
	MaxForce float64 `json:"max_drive_force_n"`
	// Regenerative controllers brake when the duty is below the back EMF; others freewheel.
	Regenerative bool `json:"regenerative"`
}

func (m *Motor) drive(pedal float64, at Operating, mass float64) float64 {
	floor := 0.0
	if m.Regenerative {
		floor = -m.MaxForce
	}
	return max(floor, min(m.MaxForce, m.StallForce*(pedal-at.Speed/m.FreeSpeed))) / mass
}

func (m *Motor) validate(mass float64) error {
	return errors.Join(validForce("stall_force_n", m.StallForce, mass), validForce("max_drive_force_n", m.MaxForce, mass),
		within("free_speed_m_s", m.FreeSpeed, 0.01, MaxSpeed))
}

// Geared is an engine behind a gearbox. Its overall ratio is engine speed over road speed,
// so no gear needs to be known. Without a tachometer it is taken to be in its best gear.
type Geared struct {
	Curve
	// Torque is the engine's peak torque in N·m, available until Power limits it.
	Torque float64 `json:"torque_nm"`
}

func (g *Geared) drive(pedal float64, at Operating, mass float64) float64 {
	best := g.Curve.drive(pedal, at, mass)
	if math.IsNaN(at.RPM) || at.Speed == 0 {
		return best
	}
	ratio := max(at.RPM, 0) * 2 * math.Pi / 60 / at.Speed // radians of the crank per metre
	return min(best, pedal*g.Torque*ratio/mass)
}

func (g *Geared) validate(mass float64) error {
	return errors.Join(g.Curve.validate(mass), within("torque_nm", g.Torque, 1e-6, 1e6))
}

// Meter stands for a vehicle whose drive power is measured, as on a bicycle. It can
// teach the map, but cannot be driven, since nothing relates its force to a pedal.
type Meter struct{}

func (*Meter) drive(_ float64, at Operating, mass float64) float64 {
	const slowest = 0.5 // m/s; below it, power over speed is mostly the speed's error
	if at.Speed < slowest {
		return math.NaN()
	}
	return at.Power / at.Speed / mass
}

func (*Meter) validate(float64) error { return nil }
