package testbed

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"periph.io/x/conn/v3/i2c"
	"periph.io/x/conn/v3/physic"

	"roadforce/config"
	"roadforce/sensors"
)

// chip is the far end of an I²C transfer: a write, and then a read after a repeated start.
type chip interface{ transfer(w, r []byte) }

type bus struct {
	*Bed
	number int
}

// I2C implements board.Board.
func (b *Bed) I2C(number int) (i2c.BusCloser, error) { return bus{b, number}, nil }

func (bus) String() string                  { return "test bed" }
func (bus) SetSpeed(physic.Frequency) error { return nil }
func (bus) Close() error                    { return nil }

func (b bus) Tx(address uint16, w, r []byte) error {
	for hung := true; hung; {
		if b.Do(func(w *World) { hung = w.Hung[address] }); hung {
			time.Sleep(10 * time.Millisecond)
		}
	}
	defer b.lock()()
	c := b.chips[config.Chip{Bus: b.number, Address: address}]
	if c == nil || b.dead || b.world.Absent[address] {
		return errors.New("remote I/O error")
	}
	c.transfer(w, r)
	return nil
}

// PowerCycle resets a chip, as a dip in its supply does.
func (b *Bed) PowerCycle(at config.Chip) {
	defer b.lock()()
	b.chips[at].(interface{ reset() }).reset()
}

// pca9685 starts asleep, at 200 Hz, with every output off and no auto-increment.
type pca9685 struct {
	registers  [256]byte
	oscillator float64
}

func (p *pca9685) reset() {
	p.registers = [256]byte{0x00: 0x11, 0x01: 0x04, 0xFE: 0x1E}
	for channel := range 16 {
		p.registers[9+4*channel] = 0x10
	}
}

func (p *pca9685) transfer(w, r []byte) {
	if len(w) == 0 {
		return
	}
	at := w[0]
	next := func() {
		if p.registers[0]&0x20 != 0 {
			at++
		}
	}
	for _, v := range w[1:] {
		switch asleep := p.registers[0]&0x10 != 0; {
		case at == 0:
			p.registers[0] = v &^ 0x80
		case at != 0xFE || asleep:
			p.registers[at] = v
		}
		next()
	}
	for i := range r {
		r[i] = p.registers[at]
		next()
	}
}

// pulse is a channel's width in microseconds, or 0 if it makes none.
func (p *pca9685) pulse(channel int) float64 {
	on, off := binary.LittleEndian.Uint16(p.registers[6+4*channel:]), binary.LittleEndian.Uint16(p.registers[8+4*channel:])
	if p.registers[0]&0x10 != 0 || off&0x1000 != 0 {
		return 0
	}
	return float64((off-on)&0xFFF) * (float64(p.registers[0xFE]) + 1) / p.oscillator * 1e6
}

// mcp4725 powers up from its EEPROM, and ignores writes while it stores to that.
type mcp4725 struct {
	output, stored uint16
	busyUntil      float64
	supply         float64
}

func (m *mcp4725) reset() { m.output = m.stored }

func (m *mcp4725) transfer(w, r []byte) {
	busy := sensors.Now() < m.busyUntil
	switch {
	case busy || len(w) == 0:
	case w[0]>>6 == 0:
		m.output = binary.BigEndian.Uint16(w) & 0xFFF
	case w[0]>>5 == 3:
		m.output = binary.BigEndian.Uint16(w[1:]) >> 4
		m.stored, m.busyUntil = m.output, sensors.Now()+0.025
	}
	status := byte(0xC0)
	if busy {
		status = 0x40
	}
	copy(r, []byte{status, byte(m.output >> 4), byte(m.output << 4), byte(m.stored >> 8), byte(m.stored)})
}

func (m *mcp4725) volts() float64 { return m.supply * float64(m.output) / 4096 }

// ads1115 gives its previous result until a conversion is over.
type ads1115 struct {
	inputs          [4]func() float64
	pointer         byte
	config          uint16
	result, pending uint16
	doneAt          float64
}

func (a *ads1115) transfer(w, r []byte) {
	idle := sensors.Now() >= a.doneAt
	if idle {
		a.result = a.pending
	}
	if len(w) > 0 {
		a.pointer = w[0] & 3
	}
	if len(w) == 3 && a.pointer == 1 {
		if a.config = binary.BigEndian.Uint16(w[1:]); a.config>>15 == 1 && idle {
			a.convert()
		}
	}
	value := a.result
	if a.pointer == 1 {
		if value = a.config &^ 0x8000; idle {
			value |= 0x8000
		}
	}
	copy(r, binary.BigEndian.AppendUint16(nil, value))
}

func (a *ads1115) convert() {
	mux, gain, speed := a.config>>12&7, a.config>>9&7, a.config>>5&7
	volts := 0.0
	if mux >= 4 && a.inputs[mux-4] != nil {
		volts = a.inputs[mux-4]()
	}
	fullScale := []float64{6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256}[gain]
	a.pending = uint16(int16(clamp(volts/fullScale*32768, -32768, 32767)))
	a.doneAt = sensors.Now() + 1.1/[]float64{8, 16, 32, 64, 128, 250, 475, 860}[speed] // its clock may be 10% slow
}

type as5600 struct{ *Bed }

func (a as5600) transfer(w, r []byte) {
	var registers [256]byte
	if !a.world.WheelCut {
		registers[0x0B] = 0x20
	}
	turns := (a.wheel() + a.trip.Speed*a.wheelScale()*(sensors.Now()-a.now())) / a.h.Wheel.Metres
	binary.BigEndian.PutUint16(registers[0x0C:], uint16(4096*(turns-math.Floor(turns)))&0xFFF)
	copy(r, registers[w[0]:])
}

// ublox keeps its output until it is read, and gives 0xFF when it has none.
type ublox struct{ waiting []byte }

func (u *ublox) transfer(w, r []byte) {
	at := w[0]
	for i := range r {
		switch {
		case at == 0xFD:
			r[i], at = byte(len(u.waiting)>>8), 0xFE
		case at == 0xFE:
			r[i], at = byte(len(u.waiting)), 0xFF
		case at == 0xFF && len(u.waiting) > 0:
			r[i], u.waiting = u.waiting[0], u.waiting[1:]
		default:
			r[i] = 0xFF
		}
	}
}
