package testbed

import (
	"math"

	"roadforce/actuators"
	"roadforce/config"
)

const (
	// cutOffAfter is how long the cut-off waits for the heartbeat, in seconds.
	cutOffAfter = 0.3
	// parkingBrake is its deceleration, in m/s².
	parkingBrake = 4.0
	// failsafeBrake is what the model car's failsafe gives once the cut-off has taken the pulses away.
	failsafeBrake = -0.7
)

func (b *Bed) wireOutputs() {
	for _, o := range []*config.Output{&b.h.DriveOutput, &b.h.BrakeOutput} {
		switch o.Device {
		case config.PCA9685:
			b.chips[o.Chip] = &pca9685{oscillator: o.Oscillator}
		case config.MCP4725:
			b.chips[o.Chip] = &mcp4725{stored: 2048, supply: o.Supply} // as it leaves the factory
		default:
			continue
		}
		b.PowerCycle(o.Chip)
	}
}

// signal is what an output asks of whatever is wired to it, from -1 to 1.
func (b *Bed) signal(o *config.Output) float64 {
	var level float64
	switch o.Device {
	case config.PCA9685:
		level = b.chips[o.Chip].(*pca9685).pulse(o.Channel)
	case config.PWM:
		level, _ = b.pwm.high(o)
	case config.MCP4725:
		level = b.chips[o.Chip].(*mcp4725).volts()
	case config.HBridge:
		high, period := b.pwm.high(o)
		if level = high / period; o.Direction.Name != "" && b.pin(o.Direction).active {
			level = -level
		}
	default:
		return 0
	}
	if level == 0 && o.Device != config.MCP4725 { // no pulses
		return 0
	}
	beyond := func(end float64) float64 {
		t := o.Travel
		if end == t.Neutral {
			return 0
		}
		const unnoticed = 0.01 // a step of the chip
		if share := clamp(((level-t.Neutral)/(end-t.Neutral)-t.DeadBand)/(1-t.DeadBand), 0, 1); share > unnoticed {
			return share
		}
		return 0
	}
	return beyond(o.Travel.Full) - beyond(o.Travel.FullBrake)
}

// actuate returns the throttle that reaches the vehicle.
func (b *Bed) actuate() float64 {
	h, w, t := b.h, &b.world, b.trip
	beat := h.Safety.Heartbeat
	b.truth.CutOff = beat.Name != "" && !w.NoCutOff && (b.pin(beat).rose == 0 || b.now()-b.pin(beat).rose > cutOffAfter)
	b.truth.Parked = !w.Manual && h.Safety.ParkingBrake.Name != "" && (b.truth.CutOff || !b.pin(h.Safety.ParkingBrake).active)
	if t.Friction, t.Reversing = 0, false; b.truth.Parked {
		t.Friction = parkingBrake
	}
	if w.Chocked {
		t.Friction = 100
	}
	if h.Brake.Device != "" || w.Manual { // that pedal works the brake by itself
		t.Friction += t.Machine.Spec.Brake(w.Brake, t.Speed)
	}
	switch {
	case w.Manual:
		return w.Throttle
	case b.vesc != nil && h.DriveOutput.Device == config.OnVESC:
		return b.vesc.throttle() - b.signal(&h.BrakeOutput)
	}
	signal := b.signal(&h.DriveOutput)
	if b.truth.CutOff {
		signal = 0
		if h.DriveOutput.Kind == actuators.ForwardBrake && h.BrakeOutput.Device == "" {
			signal = failsafeBrake
		}
	}
	throttle, reversing := b.esc.step(h.DriveOutput.Kind, signal)
	t.Reversing = reversing
	b.truth.Reversed = b.truth.Reversed || (reversing && throttle < 0 && (h.DriveOutput.Kind != actuators.ForwardReverse || t.Speed < -0.2))
	if brake := b.signal(&h.BrakeOutput); brake > 0 && !w.NoBrake {
		return -brake
	}
	return throttle
}

// esc is a speed controller, which looks at its signal 50 times a second.
type esc struct {
	steps           int
	signal          float64
	forward         int // frames in a row
	brakes, braking bool
}

func (e *esc) step(kind actuators.Kind, signal float64) (throttle float64, reversing bool) {
	if e.steps++; kind != actuators.ForwardBrakeReverse || e.steps%(rate/50) == 0 {
		e.signal = signal
		if e.forward++; signal <= 0 {
			e.forward = 0
		}
		e.brakes = e.forward >= 2 || (e.brakes && !(e.braking && signal >= 0))
		e.braking = signal < 0
	}
	switch kind {
	case actuators.ForwardBrake:
		return e.signal, false
	case actuators.ForwardBrakeReverse:
		return e.signal, e.signal < 0 && !e.brakes
	case actuators.ForwardReverse:
		return e.signal, e.signal <= 0
	case actuators.ForwardOnly:
	}
	return math.Max(e.signal, 0), false
}
