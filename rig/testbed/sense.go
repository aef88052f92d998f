package testbed

import (
	"math"

	"roadforce/config"
)

func (b *Bed) wireSensors() {
	h := b.h
	switch h.Position.Device {
	case config.NMEA:
		b.Plug()
	case config.UBlox:
		b.receiver.ublox = &ublox{}
		b.chips[h.Position.Chip] = b.receiver.ublox
	}
	if h.Wheel.Device == config.AS5600 {
		b.chips[h.Wheel.Chip] = as5600{b}
	}
	if h.Wheel.Device == config.Encoder {
		b.quarters = b.quartersAt(b.wheel())
		b.setEncoder(0)
	}
	for pedal, pressed := range map[*config.Pedal]*float64{&h.Throttle: &b.world.Throttle, &h.Brake: &b.world.Brake} {
		if pedal.Device != config.ADS1115 {
			continue
		}
		if b.chips[pedal.Chip] == nil {
			b.chips[pedal.Chip] = &ads1115{config: 0x8583}
		}
		b.chips[pedal.Chip].(*ads1115).inputs[pedal.Channel] = func() float64 {
			if b.world.PedalCut {
				return 0
			}
			return level(pedal, *pressed)
		}
	}
	if h.VESC != nil {
		b.vesc = newVESC(b)
	}
}

// level is what a control gives when it asks for a throttle.
func level(p *config.Pedal, throttle float64) float64 {
	t := p.Travel
	switch {
	case throttle > 0:
		return t.Neutral + (t.Full-t.Neutral)*(t.DeadBand+throttle*(1-t.DeadBand))
	case throttle < 0:
		return t.Neutral + (t.FullBrake-t.Neutral)*(t.DeadBand-throttle*(1-t.DeadBand))
	}
	return t.Neutral
}

// sense works the sensors through a step that began with the wheel at some metres.
func (b *Bed) sense(from float64) {
	h, w, now, steps := b.h, &b.world, b.now(), len(b.record)
	r := b.trip.Sense()
	if b.rpm = r.RPM.V; r.HasFix {
		if w.Raised {
			r.Fix.Speed.V = 0
		}
		b.sendFix(r.Fix)
	}
	if h.Wheel.Device == config.Encoder {
		b.turnEncoder(from)
	}
	if h.Position.Device == config.Track {
		const width = 0.03 // m
		b.pin(h.Position.Marker).set(b.scene.Route.Path.Wrap(b.trip.Along) < width, now)
	}
	if h.Brake.Device == config.Switch {
		b.pin(h.Brake.Pin).set(w.Brake > 0, now)
	}
	if h.Arm.Device == config.Switch {
		b.pin(h.Arm.Pin).set(w.Armed && now >= b.blipEnds, now)
	}
	pulse := func(p config.Pin, microseconds float64) {
		if steps%(rate/50) == 0 && !w.TransmitterOff {
			b.pin(p).set(true, now-microseconds/1e6)
			b.pin(p).set(false, now)
		}
	}
	if h.Arm.Device == config.RC {
		pulse(h.Arm.Pin, map[bool]float64{false: 1000, true: 2000}[w.Armed != h.Arm.Reversed])
	}
	if h.Throttle.Device == config.RC {
		pulse(h.Throttle.Pin, level(&h.Throttle, w.Throttle-w.Brake))
	}
	if h.CAN != nil && steps%(rate/20) == 0 {
		b.broadcast()
	}
}

func (b *Bed) quartersAt(metres float64) int { return int(math.Floor(4 * metres / b.h.Wheel.Metres)) }

// turnEncoder gives each edge the time at which the wheel crossed it.
func (b *Bed) turnEncoder(from float64) {
	to := b.wheel()
	for goal := b.quartersAt(to); b.quarters != goal; {
		edge := b.quarters
		if goal > b.quarters {
			b.quarters++
			edge++
		} else {
			b.quarters--
		}
		if !b.world.WheelCut {
			b.setEncoder(b.now() - clamp((to-float64(edge)*b.h.Wheel.Metres/4)/(to-from), 0, 1)/rate)
		}
	}
}

func (b *Bed) setEncoder(t float64) {
	phase := b.quarters & 3
	b.pin(b.h.Wheel.A).set(phase == 0 || phase == 1, t)
	if b.h.Wheel.B.Name != "" {
		b.pin(b.h.Wheel.B).set(phase == 1 || phase == 2, t)
	}
}
