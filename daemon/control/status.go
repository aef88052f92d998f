package control

import (
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Phase is what the controller is doing. Its text is part of the MQTT interface.
type Phase string

// The phases of a drive.
const (
	Idle     Phase = "idle" // someone else has the throttle
	Driving  Phase = "driving"
	Stopping Phase = "stopping"
	Holding  Phase = "holding"
)

// Reason is why the vehicle stops or holds. Its text is part of the MQTT interface.
type Reason string

// The reasons to stop.
const (
	NoReason   Reason = ""
	StopLine   Reason = "stop_line"   // until a go
	RouteEnd   Reason = "route_end"   // for good
	ZeroTarget Reason = "zero_target" // until the live target rises
	NoPosition Reason = "no_position" // until the first fix
	NoTarget   Reason = "no_target"   // no route, and no live target
	TooSteep   Reason = "too_steep"   // it rolled back at full throttle
	OffRoute   Reason = "off_route"   // beside the route, or facing the wrong way
)

// next is the whole state machine.
func (p Phase) next(engaged bool, reason Reason, slow bool) Phase {
	switch {
	case !engaged:
		return Idle
	case reason == NoReason:
		return Driving
	case slow || p == Holding:
		return Holding
	default:
		return Stopping
	}
}

// Status is one coherent sample of what the controller knows and does.
type Status struct {
	Phase  Phase
	Reason Reason
	// Throttle is the command, unless the phase is Idle.
	Throttle float64
	// Advice is the command that an Idle controller would give. It is NaN in any other phase,
	// and where there is no target.
	Advice float64
	Parts  Parts

	Speed  float64 // m/s
	Target float64 // m/s; NaN if there is none

	// Blind says that nothing has measured the speed lately, so the vehicle must not be driven.
	Blind bool
	// WheelDoubted says that the wheel sensor seems dead, so the speed is from the fixes.
	WheelDoubted bool
	// DriveCut says that the throttle does nothing.
	DriveCut bool
	Traction Traction

	Pose    road.Pose
	HasPose bool
	// ByCamera says that the pose is from a place that was recognised, and OnTrial that a single view is all that shows it.
	ByCamera, OnTrial bool
	// Located says that the vehicle is on the path of its route, or of its map. Along is how far along
	// it, through every lap, and Distance how far into this one.
	Located         bool
	Along, Distance float64

	Road        road.Cell // the map, here
	Trust       float64   // the share of the map that the vehicle feels: about 1, or 0 if it is wrong
	Calibration vehicle.Calibration
	Lag, Delay  float64 // of the actuator, as estimated, in seconds
}
