// Package actuators is the last step before a vehicle moves. Its Guard stands between the
// controller and whatever turns a throttle into force.
package actuators

import "math"

// Command is what goes to an actuator. The zero Command leaves the vehicle to its driver.
type Command struct {
	// Throttle runs from -1, full brake, to 1, full drive. It counts only if Driving is set.
	Throttle float64
	Driving  bool
}

// State says whether a Guard lets commands through. Its text is part of the MQTT interface.
type State string

// The states of a Guard.
const (
	// Locked is how a Guard starts: an arming switch that was left on does not count.
	Locked   State = "locked"
	Disarmed State = "disarmed"
	Armed    State = "armed"
	// Tripped brakes, whatever it is told, until it is disarmed.
	Tripped State = "tripped"
)

// Guard passes nothing until it has seen the arming input go from off to on.
type Guard struct {
	brake float64
	state State
}

// NewGuard returns a locked guard. Once tripped, it applies brake, from 0 to 1.
func NewGuard(brake float64) Guard { return Guard{brake: brake, state: Locked} }

// State returns the guard's state.
func (g *Guard) State() State { return g.state }

// Arm takes the arming input, and reports whether the controller is in charge.
func (g *Guard) Arm(input bool) bool {
	switch {
	case !input:
		g.state = Disarmed
	case g.state == Disarmed:
		g.state = Armed
	}
	return g.state == Armed
}

// Trip takes an armed vehicle away from the controller and brakes it.
func (g *Guard) Trip() {
	if g.state == Armed {
		g.state = Tripped
	}
}

// Pass returns what the actuator may be given in place of the controller's throttle.
func (g *Guard) Pass(throttle float64) Command {
	if math.IsNaN(throttle) || math.IsInf(throttle, 0) {
		g.Trip()
	}
	switch g.state {
	case Armed:
		return Command{Throttle: max(-1, min(1, throttle)), Driving: true}
	case Tripped:
		return Command{Throttle: -g.brake, Driving: true}
	case Locked, Disarmed:
	}
	return Command{}
}
