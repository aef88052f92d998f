package vehicle

import (
	"errors"
	"math"
)

// Calibration is how a real vehicle differs from its Spec, through payload, wear and tyres.
type Calibration struct {
	// DriveGain and BrakeGain are the real acceleration over the data sheet's.
	DriveGain float64 `json:"drive_gain"`
	BrakeGain float64 `json:"brake_gain"`
	// WheelScale is the wheel sensor's reading over the true speed.
	WheelScale float64 `json:"wheel_scale"`
}

// Nominal is the calibration of a vehicle that matches its data sheet.
func Nominal() Calibration { return Calibration{DriveGain: 1, BrakeGain: 1, WheelScale: 1} }

// Accel is the acceleration that an effort gives a vehicle that is moving forward.
func (c Calibration) Accel(e Effort) float64 { return c.DriveGain*e.Drive - c.BrakeGain*e.Brake }

// Validate refuses a calibration that no working vehicle could have.
func (c Calibration) Validate() error {
	return errors.Join(
		within("drive_gain", c.DriveGain, 0.1, 10),
		within("brake_gain", c.BrakeGain, 0.1, 10),
		within("wheel_scale", c.WheelScale, 0.5, 2),
	)
}

// Rounded drops the digits that mean nothing, for people who read messages.
func (c Calibration) Rounded() Calibration {
	round := func(x float64) float64 { return math.Round(x*1e4) / 1e4 }
	return Calibration{DriveGain: round(c.DriveGain), BrakeGain: round(c.BrakeGain), WheelScale: round(c.WheelScale)}
}
