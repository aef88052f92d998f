// Package vehicle models what belongs to a vehicle and not to the road: its engine,
// brakes, drag, and the delay and lag with which they answer.
//
// Forces are given per unit of mass, in m/s², because that is what vehicles share.
package vehicle

import (
	"errors"
	"fmt"
	"math"
	"regexp"
)

const (
	// Gravity is in m/s².
	Gravity = 9.81
	// FlatRoad is what level tarmac adds to forward acceleration: a rolling
	// resistance of 0.015, typical of pneumatic tyres.
	FlatRoad = -0.015 * Gravity

	airDensity = 1.2 // kg/m³, at sea level and 20 °C
)

// Limits of a vehicle, from a toy to a mining truck.
const (
	MinMass     = 0.01 // kg
	MaxMass     = 1e6  // kg
	MaxDragArea = 200  // m²
	MaxLag      = 10   // s
	MaxDelay    = 3    // s
	MaxSpeed    = 150  // m/s
	MaxRPM      = 2e5
	MaxPower    = 1e7 // W
	// MaxAccel bounds any force divided by the mass, in m/s².
	MaxAccel = 20 * Gravity
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// ValidName tells whether a vehicle or a fleet may bear this name, which becomes
// one level of a topic.
func ValidName(name string) bool { return namePattern.MatchString(name) }

// Spec is a vehicle's data sheet: all that a peer needs to read its experiences.
type Spec struct {
	ID       string  `json:"id"`
	Mass     float64 `json:"mass_kg"`
	DragArea float64 `json:"drag_area_m2"`
	// MaxBrake is the force of a full brake in newtons, or 0 if it is not known.
	// A Table engine has its own brake map instead.
	MaxBrake float64 `json:"max_brake_force_n"`
	Lag      float64 `json:"actuator_lag_s"`
	Delay    float64 `json:"actuator_delay_s"`
	Engine   Engine  `json:"engine"`
	// Class groups vehicles that feel a surface alike, and Attributes are whatever else may matter to that.
	Class      string            `json:"class,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// Validate refuses a spec that no vehicle could have.
func (s *Spec) Validate() error {
	if !ValidName(s.ID) {
		return fmt.Errorf("id %.80q is not 1 to 64 letters, digits, _ and -", s.ID)
	}
	if err := within("mass_kg", s.Mass, MinMass, MaxMass); err != nil {
		return err
	}
	return errors.Join(
		within("drag_area_m2", s.DragArea, 0, MaxDragArea),
		within("max_brake_force_n", s.MaxBrake, 0, MaxAccel*s.Mass),
		within("actuator_lag_s", s.Lag, 0, MaxLag),
		within("actuator_delay_s", s.Delay, 0, MaxDelay),
		s.Engine.validate(s.Mass),
		s.validateTraits(),
	)
}

func within(name string, value, low, high float64) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %g, outside %g to %g", name, value, low, high)
}

// Operating is the state that an engine's force depends on, besides the pedal.
type Operating struct {
	Speed float64 // m/s
	RPM   float64 // NaN if unknown
	Power float64 // measured, in watts; NaN if unknown
}

// At returns the operating point of a vehicle that knows only its speed.
func At(speed float64) Operating {
	return Operating{Speed: speed, RPM: math.NaN(), Power: math.NaN()}
}

// Drive is the acceleration that the engine gives at a pedal from 0 to 1. It never
// falls as the pedal rises, and need not be 0 at 0: an engine may creep or drag.
// It is NaN if the model lacks its input.
func (s *Spec) Drive(pedal float64, at Operating) float64 {
	at.Speed = math.Abs(at.Speed)
	return s.Engine.model().drive(pedal, at, s.Mass)
}

// Brake is the deceleration, as a positive number, that the brake adds at a pedal from 0 to 1.
func (s *Spec) Brake(pedal, speed float64) float64 {
	if t := s.Engine.Table; t != nil {
		return t.brake(pedal, math.Abs(speed))
	}
	return pedal * s.MaxBrake / s.Mass
}

// Drag is the deceleration that the air causes.
func (s *Spec) Drag(speed float64) float64 {
	if s.Engine.Table != nil {
		return 0 // a measured table already holds it
	}
	return 0.5 * airDensity * s.DragArea * speed * math.Abs(speed) / s.Mass
}

// Effort is what the engine and the brake are asked for, or deliver, by the data sheet.
type Effort struct{ Drive, Brake float64 }

// Effort returns what a throttle from -1 to 1 asks for.
func (s *Spec) Effort(throttle float64, at Operating) Effort {
	return Effort{Drive: s.Drive(max(throttle, 0), at), Brake: s.Brake(max(-throttle, 0), at.Speed)}
}

// Throttle inverts the engine and the brake: it returns the lightest throttle, from -1
// to 1, that gives a vehicle so calibrated an acceleration, or comes closest to it.
func (s *Spec) Throttle(accel float64, at Operating, c Calibration) float64 {
	coasting := c.DriveGain * s.Drive(0, at)
	if accel >= coasting {
		return lightest(accel/c.DriveGain, func(pedal float64) float64 { return s.Drive(pedal, at) })
	}
	return -lightest((coasting-accel)/c.BrakeGain, func(pedal float64) float64 { return s.Brake(pedal, at.Speed) })
}

// lightest bisects for the least pedal at which a rising curve reaches want, or its top.
func lightest(want float64, curve func(pedal float64) float64) float64 {
	want = min(want, curve(1))
	low, high := 0.0, 1.0
	if curve(low) >= want {
		return low
	}
	for range 20 {
		if mid := (low + high) / 2; curve(mid) >= want {
			high = mid
		} else {
			low = mid
		}
	}
	return high
}
