package config

import (
	"math"
	"slices"

	"roadforce/actuators"
	"roadforce/sensors/ads1115"
	"roadforce/sensors/as5600"
	"roadforce/sensors/can"
	"roadforce/sensors/rc"
	"roadforce/sensors/ublox"
)

// Position is where fixes come from.
type Position struct {
	Device  Device
	Serial  Serial
	Chip    Chip
	Latency float64 // s from a fix being true to its first byte
	// A track has a marker, and a length in metres.
	Marker Pin
	Length float64
}

// Wheel is where the speed comes from.
type Wheel struct {
	Device Device
	A, B   Pin
	Chip   Chip
	Signal can.Signal
	// Metres is the distance forward for one pulse of an encoder, one turn of an AS5600, or
	// one electrical turn of a VESC's motor. It is negative for one that counts backward.
	Metres float64
}

// Signed tells whether the wheel can tell rolling back from going forward.
func (w *Wheel) Signed() bool { return w.Device == AS5600 || w.Device == OnVESC || w.B.Name != "" }

// Pedal is a control that a person works: a pedal, a brake switch or an RC stick.
type Pedal struct {
	Device  Device
	Chip    Chip
	Channel int
	Pin     Pin
	Signal  can.Signal
	Travel  actuators.Travel
}

// Switched tells whether the pedal is only on or off.
func (p *Pedal) Switched() bool {
	return p.Device == Switch || (p.Device == OnCAN && p.Signal == can.J1939BrakeSwitch)
}

// Arm is the arming input.
type Arm struct {
	Device Device
	Pin    Pin
	// Reversed has a short RC pulse be on.
	Reversed bool
}

const chipKeys, switchKeys = "i2c_bus address ", "active_low pull "

var (
	positions = variants{
		"nmea":  {"port baud", "latency_s"},
		"ublox": {"", chipKeys + "latency_s"},
		"track": {"pin length_m", switchKeys},
		"can":   {},
		"live":  {},
	}
	wheels = variants{
		"encoder": {"pin pulses_per_m", "pin_b pull reversed"},
		"as5600":  {"turns_per_m", "i2c_bus reversed"},
		"vesc":    {"erpm_per_m_s", ""},
		"can":     {"signal", ""},
	}
	throttles = variants{
		"ads1115": {"channel released_v full_v", chipKeys + "dead_band"},
		"rc":      {"pin", "neutral_us full_us full_brake_us dead_band"},
		"can":     {"signal", "released full dead_band"},
		"vesc":    {},
	}
	brakes = variants{
		"ads1115": throttles["ads1115"],
		"switch":  {"pin", switchKeys},
		"can":     throttles["can"],
	}
	arms = variants{"switch": {"pin", switchKeys}, "rc": {"pin", "reversed"}, "live": {}}

	// signals lists those of a CAN bus that each table can use.
	signals = map[string][]can.Signal{
		"wheel":    {can.OBDSpeed, can.J1939Speed},
		"throttle": {can.OBDPedal, can.OBDRelativePedal, can.OBDThrottle, can.OBDRelativeThrottle, can.J1939Pedal},
		"brake":    {can.J1939Brake, can.J1939BrakeSwitch},
	}
)

func (w *wiring) position(s section, frame *Frame) Position {
	const usualLatency = 0.05 // s; receivers' data sheets give 20 to 100 ms
	p := Position{Device: positions.device(s), Latency: s.number("latency_s", usualLatency, 0, 1)}
	switch p.Device {
	case NMEA:
		p.Serial = w.serial(s, 0)
	case UBlox:
		p.Chip = w.chip(s, ublox.Address, -1)
	case Track:
		p.Marker, p.Length = w.input(s), s.number("length_m", 0, 3, 1000)
		if frame == nil {
			s.fail("device", "a track needs a [frame] table, whose name tells its map from that of other tracks")
		}
	}
	return p
}

func (w *wiring) wheel(s section) Wheel {
	const least, most = 0.01, 1e6
	wheel := Wheel{Device: wheels.device(s)}
	switch wheel.Device {
	case Encoder:
		wheel.A, wheel.B, wheel.Metres = w.pin(s, "pin"), w.pin(s, "pin_b"), 1/s.number("pulses_per_m", 1, least, most)
		wheel.A.Pull, wheel.B.Pull = s.pull(PullUp), s.pull(PullUp) // most have open collectors
	case AS5600:
		wheel.Chip, wheel.Metres = w.chip(s, as5600.Address, -1), 1/s.number("turns_per_m", 1, least, most)
	case OnVESC:
		wheel.Metres = 60 / s.number("erpm_per_m_s", 1, least, most)
	case OnCAN:
		wheel.Signal = s.signal()
	}
	if s.flag("reversed") {
		if wheel.Metres = -wheel.Metres; !wheel.Signed() {
			s.fail("reversed", "an encoder with no pin_b has no direction to reverse")
		}
	}
	return wheel
}

func (w *wiring) pedal(s section, devices variants) Pedal {
	const usualPlay = 0.05
	p := Pedal{Device: devices.device(s), Travel: actuators.Travel{Full: 1}}
	switch p.Device {
	case ADS1115:
		p.Channel = s.whole("channel", 0, 0, 3)
		p.Chip = w.chip(s, ads1115.Address, p.Channel)
		p.Travel = s.travel("released_v", "full_v", "", actuators.Travel{}, 0, ads1115.FullScale)
	case RC:
		p.Pin = w.input(s)
		p.Travel = s.travel("neutral_us", "full_us", "full_brake_us", servo, rc.Shortest, rc.Longest)
	case Switch:
		p.Pin = w.input(s)
	case OnCAN:
		if p.Signal = s.signal(); p.Signal == can.OBDPedal || p.Signal == can.OBDThrottle {
			s.need("released", "for this signal, which is above 0 at rest; roadforce check shows it")
		}
		p.Travel = s.travel("released", "full", "", p.Travel, 0, 1)
	}
	if p.Device != OnVESC && !p.Switched() {
		p.Travel.DeadBand = s.number("dead_band", usualPlay, 0, widestDeadBand)
	}
	return p
}

func (w *wiring) arm(s section) Arm {
	return Arm{Device: arms.device(s), Pin: w.input(s), Reversed: s.flag("reversed")}
}

func (s section) signal() can.Signal {
	var names []string
	for _, signal := range signals[s.table] {
		names = append(names, signal.String())
	}
	return signals[s.table][slices.Index(names, s.choice("signal", names[0], names...))]
}

const widestDeadBand = 0.5

// servo is the travel that radio-control equipment agrees on, in microseconds.
var servo = actuators.Travel{Neutral: 1500, Full: 2000, FullBrake: 1000}

// travel reads end points that lie between low and high. One that has no key or no value for its
// brake has it at neutral.
func (s section) travel(neutral, full, brake string, usual actuators.Travel, low, high float64) actuators.Travel {
	t := actuators.Travel{Neutral: s.number(neutral, usual.Neutral, low, high), Full: s.number(full, usual.Full, low, high)}
	if t.FullBrake = t.Neutral; s.has(brake) || (brake != "" && usual.FullBrake != usual.Neutral) {
		t.FullBrake = s.number(brake, usual.FullBrake, low, high)
	}
	switch {
	case math.Abs(t.Full-t.Neutral) < (high-low)/50:
		s.fail(full, "%s is %g, too near %s, which is %g", full, t.Full, neutral, t.Neutral)
	case (t.Full-t.Neutral)*(t.FullBrake-t.Neutral) > 0:
		s.fail(brake, "%s is %g and %s is %g, but they must lie on opposite sides of %s, which is %g", full, t.Full, brake, t.FullBrake, neutral, t.Neutral)
	}
	return t
}
