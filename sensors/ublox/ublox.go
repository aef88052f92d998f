// Package ublox reads the byte stream of a u-blox satellite receiver over I²C, which u-blox calls
// DDC. Registers 0xFD and 0xFE count the bytes that wait, and 0xFF gives them.
package ublox

import (
	"encoding/binary"
	"time"

	"periph.io/x/conn/v3/i2c"
)

// Address is the receiver's, unless it has been changed.
const Address = 0x42

const (
	countRegister, streamRegister = 0xFD, 0xFF
	// chunk takes 3 ms at 100 kHz, which is how long an actuator on the same bus may have to wait.
	chunk = 32
	// backlog is more than a receiver buffers.
	backlog = 16 << 10
	looks   = 3 // for bytes, in one quiet time
)

// Stream is a receiver's output.
type Stream struct {
	dev     i2c.Dev
	bus     i2c.BusCloser
	quiet   time.Duration
	waiting int
}

// New takes over a bus, and discards the stale bytes that the receiver has kept. Read returns
// nothing once none have come for the quiet time.
func New(bus i2c.BusCloser, address uint16, quiet time.Duration) (*Stream, error) {
	s := &Stream{dev: i2c.Dev{Bus: bus, Addr: address}, bus: bus}
	for range backlog / chunk {
		if n, err := s.Read(make([]byte, chunk)); err != nil {
			return nil, err
		} else if n == 0 {
			break
		}
	}
	s.quiet = quiet
	return s, nil
}

func (s *Stream) Read(p []byte) (int, error) {
	for look := 0; s.waiting == 0; look++ {
		if look == looks {
			return 0, nil
		}
		time.Sleep(s.quiet / looks)
		var count [2]byte
		if err := s.dev.Tx([]byte{countRegister}, count[:]); err != nil {
			return 0, err
		}
		// A receiver that is busy leaves the bus high, which reads as a huge count.
		if n := int(binary.BigEndian.Uint16(count[:])); n <= backlog {
			s.waiting = n
		}
	}
	n := min(len(p), s.waiting, chunk)
	if err := s.dev.Tx([]byte{streamRegister}, p[:n]); err != nil {
		return 0, err
	}
	s.waiting -= n
	return n, nil
}

// Close closes the bus.
func (s *Stream) Close() error { return s.bus.Close() }
