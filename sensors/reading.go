// Package sensors defines what a vehicle can measure. Hardware, the rig link and replayed logs
// all produce the same Reading; each device and each format has a package below this one.
package sensors

// Value is a measurement that may be absent. The zero Value is absent.
type Value struct {
	V     float64
	Known bool
}

// Measured returns a known Value.
func Measured(v float64) Value { return Value{V: v, Known: true} }

// Optional returns the Value of a field that JSON may have left out.
func Optional(field *float64) Value {
	if field == nil {
		return Value{}
	}
	return Measured(*field)
}

// Or returns the measurement, or fallback if there is none.
func (v Value) Or(fallback float64) float64 {
	if v.Known {
		return v.V
	}
	return fallback
}

// Reading is everything that the vehicle sensed in one tick. It holds no pointers,
// so it can cross a queue without allocating.
type Reading struct {
	// Time is in seconds, on the source's own clock.
	Time float64
	// Epoch is the Unix time at which that clock read 0, if the source knows the date.
	Epoch Value
	// Armed is the state of the arming input, unless ArmSilent says that it cannot be read.
	Armed, ArmSilent bool
	// Driver is what a person asks for with pedals or a stick, from -1 to 1.
	Driver float64
	// Go releases a vehicle that waits at a stop line.
	Go bool

	// WheelSpeed is in m/s, negative in reverse, and may be a few percent off scale.
	WheelSpeed Value
	// WheelAge is how many seconds ago that was true: a speed from pulses is a mean between them.
	WheelAge float64
	// Throttle is the command that was in force since the previous reading, whoever
	// gave it: -1 is full brake and 1 is full drive.
	Throttle Value
	// BrakeHidden says that this source cannot see the brake, so it may be on
	// whenever the vehicle is not under power.
	BrakeHidden bool
	// RPM is the engine's speed in revolutions per minute.
	RPM Value
	// Power is the measured drive power in watts.
	Power Value
	// TargetSpeed is a live request in m/s.
	TargetSpeed Value

	// Fix is valid if HasFix is set. Each fix appears in one reading only.
	Fix    Fix
	HasFix bool
}

// Fix is a position from a satellite receiver. It arrives late, so it carries the
// time at which it was true, on the same clock as its Reading.
type Fix struct {
	Time     float64
	Lat, Lon float64 // WGS 84 degrees
	Speed    Value   // over the ground, m/s
	Course   Value   // degrees clockwise from north
	Accuracy Value   // standard deviation of the error on each axis, m
	// Suspect says that the fixes have stepped lately, so this one may be well out.
	Suspect bool
	// ByCamera says that it is from a place that was recognised, and not from a receiver.
	ByCamera bool
	// Trial is the metres within which a later fix must bear this one out, or 0 if none need.
	Trial float64
}
