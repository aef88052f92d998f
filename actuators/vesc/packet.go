// Package vesc commands a VESC motor controller over its serial protocol, as firmware 3 and later
// speak it, and reads back its speed and current.
package vesc

import (
	"bytes"
	"encoding/binary"

	"github.com/sigurn/crc16"
)

// A packet is the start byte, the payload's length, the payload, its CRC and the end byte.
// Longer packets have another start byte, and we never ask for one.
const (
	startByte, endByte = 2, 3
	framing            = 5
)

// A payload begins with one of these.
const (
	getValues       = 4
	setCurrent      = 6
	setBrakeCurrent = 7
	setHandbrake    = 10
)

var xmodem = crc16.MakeTable(crc16.CRC16_XMODEM)

func appendPacket(out, payload []byte) []byte {
	out = append(append(out, startByte, byte(len(payload))), payload...)
	return append(binary.BigEndian.AppendUint16(out, crc16.Checksum(payload, xmodem)), endByte)
}

// Values are what a VESC reports.
type Values struct {
	// Current is the motor's, in amperes, as a mean since the last report. It is negative when braking.
	Current float64
	// ERPM is the motor's revolutions a minute, times its pairs of poles.
	ERPM float64
	// Fault is the firmware's fault code, or 0.
	Fault byte
}

// Where the fields lie in the reply to getValues. Newer firmware only adds to its end.
const currentAt, erpmAt, faultAt = 5, 23, 53

// decoder finds reports among other bytes.
type decoder struct{ held []byte }

// decode takes the next bytes, and returns the last report that they complete.
func (d *decoder) decode(data []byte) (v Values, ok bool) {
	d.held = append(d.held, data...)
	keep := len(d.held)
	for at := 0; ; at++ {
		next := bytes.IndexByte(d.held[at:], startByte)
		if next < 0 {
			break
		}
		at += next
		// Noise may look like the start of a long packet, so the search goes on past an unfinished one.
		packet := d.held[at:]
		if len(packet) < 2 || len(packet) < int(packet[1])+framing {
			keep = min(keep, at)
			continue
		}
		payload, tail := packet[2:2+int(packet[1])], packet[2+int(packet[1]):]
		if tail[2] != endByte || len(payload) <= faultAt || payload[0] != getValues || binary.BigEndian.Uint16(tail) != crc16.Checksum(payload, xmodem) {
			continue
		}
		number := func(at int) float64 { return float64(int32(binary.BigEndian.Uint32(payload[at:]))) }
		v, ok = Values{Current: number(currentAt) / 100, ERPM: number(erpmAt), Fault: payload[faultAt]}, true
		at, keep = at+len(payload)+framing-1, len(d.held)
	}
	d.held = append(d.held[:0], d.held[keep:]...)
	return v, ok
}
