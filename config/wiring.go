package config

import (
	"fmt"
	"regexp"
)

// Pin is a GPIO line: its name, such as GPIO17, or its chip and offset, such as gpiochip0:17.
// The zero Pin is absent.
type Pin struct {
	Name      string
	ActiveLow bool
	Pull      Pull
}

// Pull is an input's bias.
type Pull string

// The biases, as they are spelt in the file.
const (
	PullUp   Pull = "up"
	PullDown Pull = "down"
	NoPull   Pull = "none"
)

// Chip is a device on the bus /dev/i2c-Bus.
type Chip struct {
	Bus     int
	Address uint16
}

func (c Chip) String() string { return fmt.Sprintf("address %#x on I²C bus %d", c.Address, c.Bus) }

// Serial is a serial port, with 8 data bits and no parity.
type Serial struct {
	Port string
	Baud int
}

// wiring reads where parts are connected, and refuses two in one place.
type wiring struct{ used map[string]place }

func (w *wiring) claim(s section, key, what string) {
	if other, taken := w.used[what]; taken {
		s.fail(key, "%s is also used by [%s], on line %d", what, other.table, s.doc.lines.of(other.table, other.key))
	}
	w.used[what] = place{s.table, key}
}

var pinName = regexp.MustCompile(`^[^\d\s:][^:]{0,30}(:\d{1,4})?$`)

// pin reads an output, or an input's name alone.
func (w *wiring) pin(s section, key string) Pin {
	if !s.has(key) {
		return Pin{}
	}
	name, _ := s.values[key].(string)
	if !pinName.MatchString(name) {
		s.fail(key, `%s must be a line's name, such as "GPIO17", or its chip and offset, such as "gpiochip0:17"; gpioinfo lists them`, key)
	}
	w.claim(s, key, "pin "+name)
	return Pin{Name: name}
}

// input is pulled to off unless the table says otherwise, so that a broken wire reads as off.
func (w *wiring) input(s section) Pin {
	pin, off := w.pin(s, "pin"), PullDown
	if pin.ActiveLow = s.flag("active_low"); pin.ActiveLow {
		off = PullUp
	}
	pin.Pull = s.pull(off)
	return pin
}

func (s section) pull(fallback Pull) Pull {
	return Pull(s.choice("pull", string(fallback), string(PullUp), string(PullDown), string(NoPull)))
}

// chip reads a bus and an address, and claims one channel of the chip there, or all of it with -1.
func (w *wiring) chip(s section, usual uint16, channel int) Chip {
	const headerBus, firstAddress, lastAddress = 1, 0x08, 0x77 // the rest are reserved
	c := Chip{Bus: s.whole("i2c_bus", headerBus, 0, 255), Address: usual}
	if address := s.whole("address", int(usual), 0, 0xFFFF); address < firstAddress || address > lastAddress {
		s.fail("address", "address is %#x, and must be from %#x to %#x, as i2cdetect shows it", address, firstAddress, lastAddress)
	} else {
		c.Address = uint16(address)
	}
	other, shared := w.used[c.String()]
	if channel < 0 || !shared || s.doc.section(other.table).text("device", "") != s.text("device", "") {
		w.claim(s, "address", c.String())
	}
	if channel >= 0 {
		w.claim(s, "channel", fmt.Sprintf("channel %d at %s", channel, c))
	}
	return c
}

func (w *wiring) serial(s section, usualBaud int) Serial {
	port := Serial{Port: s.path("port", ""), Baud: s.whole("baud", usualBaud, 1200, 4_000_000)}
	w.claim(s, "port", port.Port)
	return port
}
