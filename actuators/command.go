// Package actuators is the last step before a vehicle moves. Its Guard stands between the
// controller and whatever turns a throttle into force; ESC and Travel shape a throttle for that
// device, and each device has a package below this one. docs/safety.md gives the rules.
package actuators

// Command is what goes to the actuators. The zero Command asks for the vehicle's safe state.
type Command struct {
	// Throttle runs from -1, full brake, to 1, full drive. It counts only if Driving is set.
	Throttle float64
	Driving  bool
	// Hold says that the vehicle is to stand still, so a parking brake may help.
	Hold bool
}

// State says who is in charge of a vehicle. Its text is part of the MQTT interface.
type State string

// The states of a Guard.
const (
	// Locked is how a Guard starts: an arming input that was left on does not count.
	Locked   State = "locked"
	Disarmed State = "disarmed"
	// Handover waits for a driver, who armed the vehicle with a foot on the brake, to let go.
	Handover State = "handover"
	Armed    State = "armed"
	// Overridden obeys the driver, and Tripped brakes, until the vehicle is disarmed.
	Overridden State = "overridden"
	Tripped    State = "tripped"
)

// Cause is why a Guard tripped. Its text is part of the MQTT interface.
type Cause string

// The causes of a trip.
const (
	NoCause     Cause = ""
	BadInput    Cause = "bad_input"    // a frame that cannot be read, or a throttle that is no number
	NoSpeed     Cause = "no_speed"     // nothing measures the speed
	NoTarget    Cause = "no_target"    // the live target has stopped coming
	LostSignal  Cause = "lost_signal"  // the arming input or a driver's control has gone silent
	Overspeed   Cause = "overspeed"    // well above the target, and not slowing
	Stalled     Cause = "stalled"      // the loop did not run
	FailedWrite Cause = "failed_write" // an output did not take its command
	Commanded   Cause = "commanded"    // an operator sent a stop
	Shutdown    Cause = "shutdown"     // the daemon is stopping
)
