// Package can turns the frames of a CAN bus into a vehicle's signals: OBD-II replies,
// J1939 broadcasts, and the fixes of a CANmod.gps receiver.
//
// Its Decoder has no clock and no device, and allocates nothing. A Bus only listens, unless
// it is told to poll.
package can

import "roadforce/sensors"

// Frame is a data frame.
type Frame struct {
	Time     float64 // of its arrival, s
	ID       uint32
	Extended bool // the ID has 29 bits, and not 11
	Data     []byte
}

// Signal is a quantity as one protocol gives it. A vehicle may have several for one
// quantity, on different scales, so they are kept apart.
type Signal int

// Speeds are in m/s, and pedals and throttles from 0 to 1. A switch is 0 or 1.
const (
	OBDSpeed Signal = iota
	OBDRPM
	OBDPedal
	OBDRelativePedal
	OBDThrottle
	OBDRelativeThrottle
	J1939Speed
	J1939RPM
	J1939Pedal
	J1939Brake
	J1939BrakeSwitch
	SignalCount
)

var names = [SignalCount]string{
	OBDSpeed: "obd_speed", OBDRPM: "obd_rpm", OBDPedal: "obd_pedal", OBDRelativePedal: "obd_relative_pedal",
	OBDThrottle: "obd_throttle", OBDRelativeThrottle: "obd_relative_throttle",
	J1939Speed: "j1939_speed", J1939RPM: "j1939_rpm", J1939Pedal: "j1939_pedal",
	J1939Brake: "j1939_brake", J1939BrakeSwitch: "j1939_brake_switch",
}

// String returns the name by which a user chooses the signal.
func (s Signal) String() string { return names[s] }

// OBD tells whether a vehicle gives the signal only when it is asked.
func (s Signal) OBD() bool { return s < J1939Speed }

// Message is what one frame said.
type Message struct {
	Signals [SignalCount]sensors.Value
	// Fix is valid if HasFix is set. Its time is the frame's.
	Fix    sensors.Fix
	HasFix bool
}

// Decoder follows one bus. The zero Decoder is ready.
type Decoder struct {
	senders [SignalCount]sender
	motion  sensors.Fix // the last speed and course from J1939
	canmod  canmod
}

// sender is the control unit whose word is taken for a signal.
type sender struct {
	known   bool
	address uint8
	heard   float64 // when last
}

// Decode overwrites m with what a frame says, and tells whether that is anything.
func (d *Decoder) Decode(f Frame, m *Message) bool {
	*m = Message{}
	switch {
	case isOBDReply(f):
		decodeOBD(f.Data, m)
	case f.Extended:
		d.decodeJ1939(f, m)
	default:
		m.Fix, m.HasFix = d.canmod.decode(f)
	}
	said := m.HasFix
	for s := range m.Signals {
		if v := &m.Signals[s]; v.Known && d.senders[s].admits(f) {
			said = true
		} else {
			*v = sensors.Value{}
		}
	}
	return said
}

// admits keeps to one control unit until it falls silent. Engine and gearbox may both give a
// speed, and one that alternated between theirs would look like acceleration.
func (s *sender) admits(f Frame) bool {
	const patience = 2 // s; the slowest of these broadcasts comes 20 times as often
	address := uint8(f.ID)
	if s.known && address != s.address && f.Time >= s.heard && f.Time-s.heard < patience {
		return false
	}
	*s = sender{true, address, f.Time}
	return true
}

const kmh = 1 / 3.6 // m/s
