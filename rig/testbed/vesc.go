package testbed

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
)

// vescTimeout is how long a command lasts, in seconds: what docs/wiring.md has users set.
const vescTimeout = 0.3

// vesc answers as the firmware's comm/commands.c does.
type vesc struct {
	*Bed
	cable   *cable
	command byte
	amperes float64
	given   float64
}

func newVESC(b *Bed) *vesc {
	v := &vesc{Bed: b, cable: b.plug(b.h.VESC.Serial)}
	go v.listen(bufio.NewReader(v.cable.device))
	return v
}

func (v *vesc) listen(in *bufio.Reader) {
	for {
		if _, err := in.ReadBytes(2); err != nil {
			return
		}
		length, _ := in.ReadByte()
		packet := make([]byte, int(length)+3)
		if _, err := io.ReadFull(in, packet); err != nil {
			return
		}
		if payload := packet[:length]; length > 0 && binary.BigEndian.Uint16(packet[length:]) == crc(payload) && packet[length+2] == 3 {
			v.Do(func(w *World) {
				if !w.MotorCut && !v.dead {
					v.obey(payload)
				}
			})
		}
	}
}

func (v *vesc) obey(payload []byte) {
	switch payload[0] {
	case 6, 7, 10:
		v.command, v.amperes, v.given = payload[0], float64(int32(binary.BigEndian.Uint32(payload[1:])))/1000, v.now()
	case 4:
		current := max(0, v.truth.Throttle)*v.h.VESC.MaxCurrent + min(0, v.truth.Throttle)*v.h.VESC.MaxBrakeCurrent
		erpm := 0.0
		if v.h.Wheel.Metres != 0 {
			erpm = 60 * v.trip.Speed * v.wheelScale() / v.h.Wheel.Metres
		}
		// Two temperatures; four currents; the duty; the speed; the voltage; six counters; the fault; and newer fields.
		reply := append([]byte{4}, make([]byte, 2+2)...)
		reply = append(binary.BigEndian.AppendUint32(reply, uint32(int32(100*current))), make([]byte, 3*4+2)...)
		reply = append(binary.BigEndian.AppendUint32(reply, uint32(int32(erpm))), make([]byte, 2+6*4+1+20)...)
		packet := binary.BigEndian.AppendUint16(append([]byte{2, byte(len(reply))}, reply...), crc(reply))
		v.cable.send(append(packet, 3))
	}
}

func (v *vesc) throttle() float64 {
	const fades = 0.3 // m/s, below which a brake current has less and less to work with
	switch limits := v.h.VESC; {
	case v.now()-v.given > vescTimeout:
		return 0
	case v.command == 6:
		v.truth.Reversed = v.truth.Reversed || v.amperes < 0
		return v.amperes / limits.MaxCurrent
	case v.command == 7:
		return -math.Abs(v.amperes) / limits.MaxBrakeCurrent * min(1, math.Abs(v.trip.Speed)/fades)
	default:
		return -math.Abs(v.amperes) / limits.MaxBrakeCurrent
	}
}

func crc(data []byte) (sum uint16) {
	for _, b := range data {
		sum ^= uint16(b) << 8
		for range 8 {
			sum = sum<<1 ^ sum>>15*0x1021
		}
	}
	return sum
}
