package config

import (
	"fmt"

	"roadforce/actuators"
	"roadforce/actuators/mcp4725"
	"roadforce/actuators/pca9685"
	"roadforce/mechanisms/vehicle"
)

// Output is a channel to a speed controller or a brake.
type Output struct {
	Device Device
	Kind   actuators.Kind
	Travel actuators.Travel

	Chip             Chip
	PWMChip, Channel int
	Rate, Oscillator float64 // Hz
	Supply           float64 // V
	// Direction is active in reverse.
	Direction Pin
}

// SafeState is what the outputs do whenever the daemon is not in charge.
type SafeState string

// The safe states, as they are spelt in the file.
const (
	Coast        SafeState = "coast"
	Brake        SafeState = "brake"
	ParkingBrake SafeState = "parking_brake"
)

// Safety holds what keeps a vehicle safe when the daemon cannot.
type Safety struct {
	State     SafeState
	Heartbeat Pin
	// ParkingBrake is high to release the brake.
	ParkingBrake Pin
}

var (
	driveOutputs = variants{
		"pca9685":  {"channel", chipKeys + "rate_hz oscillator_hz esc neutral_us full_us full_brake_us dead_band"},
		"pwm":      {"channel", "pwm_chip rate_hz esc neutral_us full_us full_brake_us dead_band"},
		"mcp4725":  {"supply_v neutral_v full_v", chipKeys + "esc full_brake_v dead_band"},
		"h_bridge": {"channel", "pwm_chip rate_hz direction_pin reversed full_duty dead_band"},
		"vesc":     {},
	}
	brakeOutputs = variants{
		"pca9685": {"channel released_us full_us", chipKeys + "rate_hz oscillator_hz dead_band"},
		"pwm":     {"channel released_us full_us", "pwm_chip rate_hz dead_band"},
		"mcp4725": {"supply_v released_v full_v", chipKeys + "dead_band"},
	}
)

func (w *wiring) output(s section, devices variants) Output {
	o := Output{Device: devices.device(s), Kind: actuators.Kind(s.choice("esc", string(actuators.ForwardOnly),
		string(actuators.ForwardOnly), string(actuators.ForwardBrake), string(actuators.ForwardBrakeReverse), string(actuators.ForwardReverse)))}
	rest, brake := "neutral", "full_brake"
	if s.table == "brake_output" {
		rest = "released"
	}
	// travel has a side for braking only if the speed controller has.
	travel := func(unit string, usual actuators.Travel, low, high float64) actuators.Travel {
		if o.Kind == actuators.ForwardOnly {
			usual.FullBrake = usual.Neutral
		}
		t := s.travel(rest+unit, "full"+unit, brake+unit, usual, low, high)
		if o.Kind != actuators.ForwardOnly && t.FullBrake == t.Neutral {
			s.fail(brake+unit, "[%s] needs a %s other than its %s for esc = %q", s.table, brake+unit, rest+unit, o.Kind)
		}
		return t
	}
	pulses := func() {
		o.Rate, o.Travel = s.number("rate_hz", 50, 40, 380), travel("_us", servo, 500, 2500)
	}
	switch o.Device {
	case PCA9685:
		o.Channel = s.whole("channel", 0, 0, 15)
		o.Chip = w.chip(s, pca9685.Address, o.Channel)
		o.Oscillator = s.number("oscillator_hz", pca9685.Oscillator, 0.8*pca9685.Oscillator, 1.2*pca9685.Oscillator)
		pulses()
	case PWM:
		w.pwm(s, &o)
		pulses()
	case MCP4725:
		o.Chip, o.Supply = w.chip(s, mcp4725.Address, -1), s.number("supply_v", 5, 2.7, 5.5)
		o.Travel = travel("_v", actuators.Travel{}, 0, o.Supply)
	case HBridge:
		w.pwm(s, &o)
		duty := s.number("full_duty", 1, 0.05, 1)
		o.Rate, o.Travel = s.number("rate_hz", 20e3, 50, 100e3), actuators.Travel{Full: duty, FullBrake: -duty}
		if o.Direction = w.pin(s, "direction_pin"); s.has("direction_pin") {
			o.Kind, o.Direction.ActiveLow = actuators.ForwardReverse, s.flag("reversed")
		}
	case OnVESC:
		o.Kind = actuators.ForwardBrake
	}
	o.Travel.DeadBand = s.number("dead_band", 0, 0, widestDeadBand)
	return o
}

func (w *wiring) pwm(s section, o *Output) {
	o.PWMChip, o.Channel = s.whole("pwm_chip", 0, 0, 1023), s.whole("channel", 0, 0, 1023)
	w.claim(s, "channel", fmt.Sprintf("channel %d of pwmchip%d", o.Channel, o.PWMChip))
}

func (w *wiring) safety(s section) Safety {
	safety := Safety{
		State:     SafeState(s.choice("safe_state", "", string(Coast), string(Brake), string(ParkingBrake))),
		Heartbeat: w.pin(s, "heartbeat_pin"), ParkingBrake: w.pin(s, "parking_brake_pin"),
	}
	if safety.State == ParkingBrake {
		s.need("parking_brake_pin", `for safe_state = "parking_brake"`)
	} else if s.has("parking_brake_pin") {
		s.fail("safe_state", `a parking brake goes on whenever its pin is let go, so safe_state must be "parking_brake"`)
	}
	return safety
}

// checkOutputs sees that the vehicle can brake, and can be made safe by a process that knows nothing else.
func (h *Hardware) checkOutputs(doc *document, c *Config) {
	drive, brake, safety := doc.section("drive_output"), doc.section("brake_output"), doc.section("safety")
	d, b := &h.DriveOutput, &h.BrakeOutput
	if !drive.present() {
		if brake.present() {
			brake.fail("", "[brake_output] needs a [drive_output] beside it")
		}
		return
	}
	if !safety.present() {
		drive.fail("", "a vehicle with an output needs a [safety] table, with its safe_state")
	}
	safety.need("safe_state", `to say what the outputs do without the daemon: "coast" (it rolls on a slope), "brake" or "parking_brake"`)
	if d.Device != OnVESC { // it stops by itself when commands do
		safety.need("heartbeat_pin", "for the cut-off, because this output keeps its last command when the daemon dies")
	}
	const slowestBeat = 20 // Hz; the cut-off needs a rising edge well within its 0.3 s
	if h.Safety.Heartbeat.Name != "" && c.Control.Rate < slowestBeat {
		doc.section("control").fail("rate_hz", "rate_hz is %g, and the heartbeat needs at least %d to keep the cut-off closed", c.Control.Rate, slowestBeat)
	}
	if b.Device == PCA9685 && d.Device == PCA9685 && b.Chip == d.Chip && (b.Rate != d.Rate || b.Oscillator != d.Oscillator) {
		brake.fail("rate_hz", "the channels of one PCA9685 share their rate_hz and oscillator_hz, so give both outputs the same")
	}
	switch {
	case brake.present(): // the drive brakes only if this fails
		if d.Kind == actuators.ForwardReverse && !h.Wheel.Signed() {
			d.Kind = actuators.ForwardOnly
		}
	case d.Kind == actuators.ForwardOnly && d.Device == HBridge:
		drive.fail("", "nothing can brake this vehicle: add direction_pin, or a [brake_output]")
	case d.Kind == actuators.ForwardOnly:
		drive.fail("esc", `nothing can brake this vehicle: add a [brake_output], or say what the speed controller does below neutral, with esc = "forward_brake", "forward_brake_reverse" or "forward_reverse"`)
	case d.Kind != actuators.ForwardBrake && h.Safety.State == Brake:
		safety.fail("safe_state", `a brake signal that stays on can put this speed controller in reverse; choose "coast" or "parking_brake", or add a [brake_output]`)
	case d.Kind == actuators.ForwardReverse && h.Wheel.Device != "" && !h.Wheel.Signed():
		doc.section("wheel").fail("device", "a vehicle that brakes by reversing its motor must know which way it rolls: use an encoder with pin_b, or an AS5600")
	case d.Kind == actuators.ForwardReverse && h.Safety.State != ParkingBrake:
		safety.fail("safe_state", `a motor in reverse can slow a vehicle but not hold it; add a parking brake, with safe_state = "parking_brake", or a [brake_output]`)
	case d.Kind == actuators.ForwardReverse && c.ReverseFade() > fastestFade:
		drive.fail("", "this actuator is too slow to brake by reversing: it would have to ease off from %.1f m/s, and the limit is %g; add a [brake_output]", c.ReverseFade(), fastestFade)
	}
}

// fastestFade is the highest speed at which a parking brake may have to take over, in m/s.
const fastestFade = 3.0

// ReverseFade is the speed below which a motor that brakes by reversing must be eased. A brake that
// is in proportion to the speed stops short of reversing if it is four times slower than the actuator.
func (c *Config) ReverseFade() float64 {
	return 4 * (c.Vehicle.Delay + c.Vehicle.Lag + 2/c.Control.Rate) * c.Vehicle.Brake(1, 0)
}

// GuardLimits fits the guard to the vehicle.
func (c *Config) GuardLimits() actuators.Limits {
	const (
		firm       = 3.0  // m/s²: a stop within any dry road's grip, and enough to hold on 30%
		lightest   = 0.05 // of the brake
		margin     = 1.0  // m/s: more than an unmapped hill gains on the controller
		deliberate = 1.0  // s: a switch that is off for less has a loose wire
		briskest   = 2.5  // m/s², at which the controller catches up
	)
	brake := func(decel float64) float64 {
		return max(lightest, -c.Vehicle.Throttle(-decel, vehicle.At(0), vehicle.Nominal()))
	}
	stop := min(firm, c.Control.MaxDecel)
	// Under a limit on jerk, a vehicle goes on gaining speed for a while after it is told not to.
	gained := briskest * briskest / (2 * c.Control.MaxJerk)
	limits := actuators.Limits{Stop: brake(stop), Hold: brake(firm), Slowing: stop / 2, Margin: margin + gained}
	if h := c.Hardware; h != nil {
		if limits.Off = deliberate; h.DriveOutput.Kind == actuators.ForwardReverse && h.BrakeOutput.Device == "" {
			limits.Parking = c.ReverseFade()
		}
	}
	return limits
}
