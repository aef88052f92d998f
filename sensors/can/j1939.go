package can

import (
	"math"

	"roadforce/sensors"
)

// Parameter groups of SAE J1939-71.
const (
	brakeController   = 61441 // EBC1
	engineController2 = 61443 // EEC2
	engineController1 = 61444 // EEC1
	directionAndSpeed = 65256 // VDS
	vehiclePosition   = 65267 // VP
	cruiseAndSpeed    = 65265 // CCVS
)

func (d *Decoder) decodeJ1939(f Frame, m *Message) {
	const pedalStep = 0.004
	if len(f.Data) != 8 {
		return
	}
	// The group lies between three bits of priority and the sender's address.
	switch data := f.Data; f.ID >> 8 & 0x3FFFF {
	case brakeController:
		m.Signals[J1939Brake] = parameter(data[1:2], pedalStep) // SPN 521
	case engineController2:
		m.Signals[J1939Pedal] = parameter(data[1:2], pedalStep) // SPN 91
	case engineController1:
		m.Signals[J1939RPM] = parameter(data[3:5], 0.125) // SPN 190
	case cruiseAndSpeed:
		m.Signals[J1939Speed] = parameter(data[1:3], kmh/256) // SPN 84
		// SPN 597, in which 2 is an error and 3 is not available.
		if state := data[3] >> 4 & 3; state < 2 {
			m.Signals[J1939BrakeSwitch] = sensors.Measured(float64(state))
		}
	case directionAndSpeed: // SPN 165 and 517
		d.motion = sensors.Fix{Time: f.Time, Course: parameter(data[0:2], 1.0/128), Speed: parameter(data[2:4], kmh/256)}
	case vehiclePosition:
		m.Fix, m.HasFix = d.position(f)
	}
}

// position reads SPN 584 and 585, and adds a speed and course that came just before.
func (d *Decoder) position(f Frame) (fix sensors.Fix, ok bool) {
	const (
		step, offset = 1e-7, -210 // degrees
		together     = 0.1        // s, in which a lorry's speed changes by less than its noise
	)
	lat, lon := parameter(f.Data[:4], step), parameter(f.Data[4:], step)
	if math.Abs(f.Time-d.motion.Time) <= together {
		fix = d.motion
	}
	fix.Time, fix.Lat, fix.Lon = f.Time, lat.V+offset, lon.V+offset
	return fix, lat.Known && lon.Known && onEarth(fix)
}

// parameter reads a little-endian number. A top byte above 250 marks an error, or a value
// that the sender does not have.
func parameter(data []byte, scale float64) sensors.Value {
	if data[len(data)-1] > 250 {
		return sensors.Value{}
	}
	return sensors.Measured(float64(littleEndian(data)) * scale)
}

func littleEndian(data []byte) (v uint64) {
	for i, b := range data {
		v |= uint64(b) << (8 * i)
	}
	return v
}

func onEarth(f sensors.Fix) bool { return math.Abs(f.Lat) <= 90 && math.Abs(f.Lon) <= 180 }
