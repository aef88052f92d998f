package can

import "roadforce/sensors"

// pid is a parameter of SAE J1979: a big-endian number of some bytes, and the value of its last bit.
type pid struct {
	signal Signal
	size   int
	scale  float64
}

var pids = [256]pid{
	0x0C: {OBDRPM, 2, 0.25},
	0x0D: {OBDSpeed, 1, kmh},
	0x11: {OBDThrottle, 1, 1.0 / 255},
	0x45: {OBDRelativeThrottle, 1, 1.0 / 255},
	0x49: {OBDPedal, 1, 1.0 / 255},
	0x5A: {OBDRelativePedal, 1, 1.0 / 255},
}

// isOBDReply knows the IDs from which ISO 15765-4 has control units answer a tester.
func isOBDReply(f Frame) bool {
	if f.Extended {
		return f.ID>>8 == 0x18DAF1
	}
	return 0x7E8 <= f.ID && f.ID <= 0x7EF
}

// decodeOBD reads a reply that fits in one frame: its length, the service, and parameters.
// It stops at one that it does not know, since a parameter does not state its size.
func decodeOBD(data []byte, m *Message) {
	const longest, currentData = 7, 0x41 // the reply to service 01
	if len(data) < 2 || data[0] < 1 || data[0] > longest || int(data[0]) >= len(data) || data[1] != currentData {
		return
	}
	for rest := data[2 : 1+data[0]]; len(rest) > 0; {
		p := pids[rest[0]]
		if p.size == 0 || p.size >= len(rest) {
			return
		}
		raw := 0
		for _, b := range rest[1 : 1+p.size] {
			raw = raw<<8 | int(b)
		}
		m.Signals[p.signal], rest = sensors.Measured(float64(raw)*p.scale), rest[1+p.size:]
	}
}
