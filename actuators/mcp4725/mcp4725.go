// Package mcp4725 makes a voltage with the Microchip MCP4725, a 12-bit converter on I²C.
package mcp4725

import (
	"errors"
	"math"
	"time"

	"periph.io/x/conn/v3/i2c"
)

// Address is that of an MCP4725A0 with its A0 pin at ground. Some boards have 0x62.
const Address = 0x60

const (
	steps       = 4096
	writeEEPROM = 0x60
	ready       = 0x80
	// An EEPROM write takes up to 50 ms, in which the chip ignores other writes.
	looks, lookEvery = 20, 5 * time.Millisecond
)

// Channel is the chip's output. Its level is in volts.
type Channel struct {
	dev    i2c.Dev
	bus    i2c.BusCloser
	supply float64
}

// Open takes over a bus, and has the chip power up at a safe level from now on. From the factory
// it powers up at half its supply, which is half throttle.
func Open(bus i2c.BusCloser, address uint16, supply, safe float64) (*Channel, error) {
	c := &Channel{dev: i2c.Dev{Bus: bus, Addr: address}, bus: bus, supply: supply}
	code, written := c.code(safe), false
	for range looks {
		var data [5]byte // the status, the output, and the EEPROM's power-down bits and code
		if err := c.dev.Tx(nil, data[:]); err != nil {
			return nil, err
		}
		switch stored := uint16(data[3]&0x6F)<<8 | uint16(data[4]); {
		case data[0]&ready == 0:
		case stored == code:
			return c, nil
		case !written:
			if err := c.dev.Tx([]byte{writeEEPROM, byte(code >> 4), byte(code << 4)}, nil); err != nil {
				return nil, err
			}
			written = true
		}
		time.Sleep(lookEvery)
	}
	return nil, errors.New("the chip did not store its power-up level, so it is worn out or is no MCP4725")
}

func (c *Channel) code(volts float64) uint16 {
	return uint16(max(0, min(steps-1, math.Round(volts/c.supply*steps))))
}

// Set changes the voltage, with the fast write that leaves the EEPROM alone.
func (c *Channel) Set(volts float64) error {
	code := c.code(volts)
	return c.dev.Tx([]byte{byte(code >> 8), byte(code)}, nil)
}

// Close closes the bus. The voltage stays.
func (c *Channel) Close() error { return c.bus.Close() }
