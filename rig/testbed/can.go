package testbed

import (
	"encoding/binary"
	"io"
	"math"
	"net"
	"time"

	"roadforce/config"
)

// canBus is a vehicle's. A car answers OBD-II requests, and a lorry broadcasts J1939.
type canBus struct {
	out  chan []byte
	sent int // frames, by the board
}

// FramesSent counts those that the board has put on the CAN bus.
func (b *Bed) FramesSent() int {
	defer b.lock()()
	return b.can.sent
}

// CAN implements board.Board. Frames are the kernel's struct can_frame.
func (b *Bed) CAN(string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	out := make(chan []byte, 64)
	b.Do(func(*World) { b.can.out = out })
	go func() {
		for {
			select {
			case frame := <-out:
				if _, err := ours.Write(frame); err != nil {
					return
				}
			case <-time.After(time.Minute):
				return
			}
		}
	}()
	go func() {
		for frame := make([]byte, 16); ; {
			if _, err := io.ReadFull(ours, frame); err != nil {
				return
			}
			b.Do(func(*World) { b.answer(binary.NativeEndian.Uint32(frame), frame[8:]) })
		}
	}()
	return theirs, nil
}

const extended = 1 << 31

func (b *Bed) transmit(id uint32, data ...byte) {
	frame := append(binary.NativeEndian.AppendUint32(nil, id), 8, 0, 0, 0)
	select {
	case b.can.out <- append(append(frame, data...), make([]byte, 8-len(data))...):
	default:
	}
}

func (b *Bed) kmh() float64 { return 3.6 * math.Abs(b.trip.Speed*b.wheelScale()) }

func (b *Bed) answer(id uint32, data []byte) {
	from := map[uint32]uint32{0x7DF: 0x7E8, extended | 0x18DB33F1: extended | 0x18DAF110}[id]
	if b.can.sent++; from == 0 || data[0] != 2 || data[1] != 1 {
		b.tb.Errorf("the board sent %x#%x, which is no OBD-II request", id, data)
		return
	}
	switch pid := data[2]; pid {
	case 0x0C:
		rpm := uint16(4 * max(800, b.rpm))
		b.transmit(from, 4, 0x41, pid, byte(rpm>>8), byte(rpm))
	case 0x0D:
		b.transmit(from, 3, 0x41, pid, byte(math.Round(b.kmh())))
	case 0x11, 0x45, 0x49, 0x5A:
		b.transmit(from, 3, 0x41, pid, byte(math.Round(255*level(&b.h.Throttle, b.world.Throttle))))
	}
}

func (b *Bed) broadcast() {
	if b.h.Wheel.Device == config.OnCAN && b.h.Wheel.Signal.OBD() {
		return
	}
	speed, braking := uint16(256*b.kmh()), byte(0xCF)
	if b.world.Brake > 0 {
		braking |= 0x10
	}
	b.transmit(extended|0x18FEF100, 0xFF, byte(speed), byte(speed>>8), braking)
	b.transmit(extended|0x0CF00300, 0xFF, byte(250*level(&b.h.Throttle, b.world.Throttle)))
	b.transmit(extended|0x0CF00400, 0xFF, 0xFF, 0xFF, byte(int(8*b.rpm)), byte(int(8*b.rpm)>>8))
	b.transmit(extended|0x18F0010B, 0xFF, byte(250*level(&b.h.Brake, b.world.Brake)))
}
