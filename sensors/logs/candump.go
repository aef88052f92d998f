package logs

import (
	"bytes"
	"math"
	"slices"

	"roadforce/sensors/can"
)

// maxBuses is twice what the largest loggers have.
const maxBuses = 32

// candump is a recording of CAN buses. It has a row for each frame that holds a chosen signal.
type candump struct {
	protocol
	channels []channel
	fixBus   int // -1 if no bus has fixes
	hasSpeed bool
}

// bus is one interface in the file. A pass numbers them as they appear.
type bus struct {
	name    string
	decoder can.Decoder
}

func newCandump(l *Log) (format, error) {
	c := &candump{protocol: newProtocol(l, "CAN")}
	var found census
	buses, err := c.decode(&pass{}, func(m *can.Message, bus int, _ float64, _ int) bool {
		found.add(m, bus)
		return true
	})
	if err != nil {
		return nil, err
	}
	return c, c.choose(&found, buses)
}

func (c *candump) scan(p *pass, yield func(*row, int) bool) error {
	// A pedal's row repeats the brake, which J1939 sends every 0.1 s, so that the two can be folded.
	const brakeLife = 0.25 // s
	var r row
	brake := knot{math.Inf(-1), 0}
	_, err := c.decode(p, func(m *can.Message, bus int, t float64, line int) bool {
		r = blank
		filled := m.HasFix && bus == c.fixBus
		if filled {
			if r.setFix(&m.Fix); !c.hasSpeed {
				r[Speed] = r[FixSpeed]
			}
		}
		for _, ch := range c.channels {
			if v := m.Signals[ch.signal]; v.Known && bus == ch.bus {
				r[ch.role], filled = v.V, true
			}
		}
		if r[Time] = t; known(r[Brake]) {
			brake = knot{t, r[Brake]}
		} else if known(r[Throttle]) && t-brake.time < brakeLife {
			r[Brake] = brake.value
		}
		return !filled || yield(c.omit(&r), line)
	})
	return err
}

// decode yields each frame that says something.
func (c *candump) decode(p *pass, yield func(m *can.Message, bus int, t float64, line int) bool) ([]bus, error) {
	// candump reads its interfaces in turn, so their frames may be this far out of order.
	const disorder = 0.02 // s
	lines, err := c.lines(p.progress)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	var (
		buses   []bus
		frame   frameLine
		message can.Message
	)
	now, frames, late := math.Inf(-1), 0, 0
	for text, more := lines.Next(); more; text, more = lines.Next() {
		if isRemark(text) || bytes.HasPrefix(text, []byte("DROPCOUNT")) {
			continue
		}
		if err := frame.parse(text); err != nil {
			if !lines.Unended() || buses == nil {
				return nil, c.errorf(lines.Number(), "%.60q %w", text, err)
			}
			p.cutShort = lines.Number()
			break
		}
		if p.surveys() {
			p.identity.addFrame(frame.Frame)
		}
		i := slices.IndexFunc(buses, func(b bus) bool { return b.name == string(frame.bus) })
		if i < 0 {
			if i = len(buses); i == maxBuses {
				return nil, c.errorf(lines.Number(), "more than %d interfaces", maxBuses)
			}
			buses = append(buses, bus{name: string(frame.bus)})
		}
		if frames++; now-disorder <= frame.Time && frame.Time < now {
			late++
		} else {
			now = frame.Time
		}
		if buses[i].decoder.Decode(frame.Frame, &message) && !yield(&message, i, now, lines.Number()) {
			return buses, nil
		}
	}
	if 2*late > frames {
		return nil, c.errorf(0, "most frames are out of order, as when times are the gaps between them; record with candump -L")
	}
	return buses, lines.Err()
}

func (*candump) whyNo(role Role) string {
	if role == Lat {
		return "no frame has a valid one from J1939 (PGN 65267) or a CANmod.gps"
	}
	if role == Throttle {
		return "no frame has a pedal or a throttle from OBD-II (PID 11, 45, 49 or 5A) or J1939 (PGN 61443)"
	}
	return "no frame has one from OBD-II or J1939"
}
