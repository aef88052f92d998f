package actuators

// Kind is what a speed controller does with a signal below neutral. Its text is part of the config.
type Kind string

// The kinds of speed controller.
const (
	// ForwardOnly does nothing.
	ForwardOnly Kind = "forward_only"
	// ForwardBrake brakes.
	ForwardBrake Kind = "forward_brake"
	// ForwardBrakeReverse brakes if it last drove forward, and otherwise reverses: brake, neutral,
	// brake is how its driver asks for reverse.
	ForwardBrakeReverse Kind = "forward_brake_reverse"
	// ForwardReverse reverses at once, as a crawler's controller or an H-bridge does.
	ForwardReverse Kind = "forward_reverse"
)

const (
	// lightest is a throttle that no controller takes for neutral, once its dead band is stepped over.
	lightest = 0.05
	// noticed is how long, in seconds, a controller must see a signal: five frames at 50 Hz.
	noticed = 0.1
)

// ESC shapes a throttle so that braking never turns into reverse.
type ESC struct {
	Kind Kind
	// Fade is the speed in m/s below which a ForwardReverse brake is eased, so that it has gone
	// by the time that the vehicle stops.
	Fade float64

	forward float64 // for how many seconds the controller has been driven forward without a break
	last    float64
	primed  bool // it will brake, and not reverse
}

// Forget is for a controller that may have seen other signals than ours.
func (e *ESC) Forget() { e.forward, e.last, e.primed = 0, 0, false }

// Shape returns what to send in place of a command, when the last was sent dt seconds ago.
// The speed is signed, and NaN if it is unknown.
func (e *ESC) Shape(c Command, speed, dt float64) float64 {
	switch {
	case e.Kind == ForwardBrakeReverse && !c.Driving:
		e.Forget()
		return 0
	case e.Kind == ForwardBrakeReverse:
		e.last = e.avoidReverse(c.Throttle, dt)
		return e.last
	case e.Kind == ForwardBrake, c.Throttle >= 0:
		return c.Throttle
	case e.Kind == ForwardReverse && speed > 0:
		return max(c.Throttle, -speed/e.Fade)
	default:
		return 0
	}
}

// avoidReverse never leaves the brake for neutral, only for a forward signal, and never enters
// it before one has been noticed.
func (e *ESC) avoidReverse(throttle, dt float64) float64 {
	if e.forward += dt; e.last < lightest {
		e.forward = 0
	}
	e.primed = e.primed || e.forward >= noticed
	switch {
	case e.last < 0 && throttle < lightest:
		return min(throttle, -lightest)
	case e.last < 0:
		e.primed = false
		return throttle
	case throttle < 0 && e.primed:
		return min(throttle, -lightest)
	case !e.primed && throttle != 0:
		return max(throttle, lightest)
	default:
		return throttle
	}
}
