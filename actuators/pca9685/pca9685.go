// Package pca9685 makes servo pulses with the NXP PCA9685, a 16-channel PWM chip on I²C.
package pca9685

import (
	"errors"
	"math"
	"time"

	"periph.io/x/conn/v3/i2c"
)

const (
	// Address is the chip's with no address pin set.
	Address = 0x40
	// Oscillator is the data sheet's, in hertz. A real chip's is a few percent off.
	Oscillator = 25e6
)

const (
	mode1Register, channelRegisters, prescaleRegister = 0x00, 0x06, 0xFE

	restart, autoIncrement, sleep = 1 << 7, 1 << 5, 1 << 4

	steps  = 4096
	wakeUp = 500 * time.Microsecond
)

// Channel is one output. Its level is a pulse's width in microseconds.
type Channel struct {
	dev      i2c.Dev
	bus      i2c.BusCloser
	register byte
	step     float64 // µs
}

// Open takes over a bus. It leaves alone a chip that already runs at the rate, since its other
// channels may be steering the vehicle.
func Open(bus i2c.BusCloser, address uint16, channel int, rate, oscillator float64) (*Channel, error) {
	prescale := byte(math.Round(oscillator/(steps*rate)) - 1)
	c := &Channel{
		dev: i2c.Dev{Bus: bus, Addr: address}, bus: bus,
		register: byte(channelRegisters + 4*channel), step: 1e6 * (float64(prescale) + 1) / oscillator,
	}
	mode, err := c.read(mode1Register)
	if err != nil {
		return nil, err
	}
	present, err := c.read(prescaleRegister)
	if err != nil {
		return nil, err
	}
	awake := mode&^(restart|sleep) | autoIncrement
	if mode&sleep == 0 && present == prescale {
		return c, c.write(mode1Register, awake)
	}
	// The prescaler can be written only in sleep.
	err = errors.Join(c.write(mode1Register, awake|sleep), c.write(prescaleRegister, prescale), c.write(mode1Register, awake))
	time.Sleep(wakeUp)
	return c, errors.Join(err, c.write(mode1Register, awake|restart))
}

// Set changes the pulse, and checks that there is one: a chip whose supply has dipped is asleep,
// yet acknowledges every write.
func (c *Channel) Set(microseconds float64) error {
	off := uint16(min(steps-1, math.Round(microseconds/c.step)))
	if err := c.write(c.register, 0, 0, byte(off), byte(off>>8)); err != nil {
		return err
	}
	mode, err := c.read(mode1Register)
	if err == nil && mode&(sleep|autoIncrement) != autoIncrement {
		return errors.New("the PCA9685 has been reset, as by a dip in its supply")
	}
	return err
}

func (c *Channel) write(data ...byte) error { return c.dev.Tx(data, nil) }

func (c *Channel) read(register byte) (byte, error) {
	var data [1]byte
	err := c.dev.Tx([]byte{register}, data[:])
	return data[0], err
}

// Close closes the bus. The pulses go on.
func (c *Channel) Close() error { return c.bus.Close() }
