package logs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"roadforce/sensors/can"
	"roadforce/sensors/table"
)

// canSignals are those that can play each role, the best first. A pedal beats a throttle
// plate, which a diesel leaves open, and a relative value has no idle to infer.
var canSignals = [roleCount][]can.Signal{
	Speed:       {can.J1939Speed, can.OBDSpeed},
	Throttle:    {can.J1939Pedal, can.OBDRelativePedal, can.OBDPedal, can.OBDRelativeThrottle, can.OBDThrottle},
	Brake:       {can.J1939Brake},
	BrakeSwitch: {can.J1939BrakeSwitch},
	RPM:         {can.J1939RPM, can.OBDRPM},
}

// channel ties a role to one signal on one bus.
type channel struct {
	role   Role
	signal can.Signal
	bus    int
}

// tally counts something on each bus.
type tally [maxBuses]int

func (t *tally) busiest() (bus, count int) {
	count = slices.Max(t[:])
	return slices.Index(t[:], count), count
}

// census counts what the buses carry.
type census struct {
	signals [can.SignalCount]tally
	fixes   tally
}

func (c *census) add(m *can.Message, bus int) {
	for s, v := range m.Signals {
		if v.Known {
			c.signals[s][bus]++
		}
	}
	if m.HasFix {
		c.fixes[bus]++
	}
}

// offers returns the channels that could play a role, the best first. A scan tool asks once
// for everything, so a signal that is far rarer than another goes after it.
func (c *census) offers(role Role) (channels []channel) {
	const rarer = 10
	most := 0
	for _, s := range canSignals[role] {
		if bus, count := c.signals[s].busiest(); count > 0 {
			channels, most = append(channels, channel{role, s, bus}), max(most, count)
		}
	}
	var common, rare []channel
	for _, ch := range channels {
		if c.signals[ch.signal][ch.bus] < most/rarer {
			rare = append(rare, ch)
		} else {
			common = append(common, ch)
		}
	}
	return append(common, rare...)
}

// choose gives each role one channel for the whole log, and says which.
func (c *candump) choose(found *census, buses []bus) error {
	var chosen []string
	c.fixBus = -1
	if bus, count := found.fixes.busiest(); count > 0 {
		c.fixBus, chosen = bus, append(chosen, "positions on "+buses[bus].name)
	}
	for role := range roleCount {
		offers := found.offers(role)
		var names []string
		for _, ch := range offers {
			names = append(names, ch.signal.String())
		}
		i, title := 0, c.options.Columns[role]
		if title != "" {
			if i = slices.IndexFunc(names, func(n string) bool { return table.Key(n) == table.Key(title) }); i < 0 {
				return c.errorf(0, "--column %s=%s: this is a CAN log, whose signals for the %[1]s are: %[3]s", role, title, cmp.Or(strings.Join(names, ", "), "none"))
			}
		}
		if len(offers) == 0 || c.options.omits(role) {
			continue
		}
		if title == "" && len(offers) > 1 {
			c.notef("%s is read from %s, not %s; --column %[1]s=NAME chooses another", role, names[0], strings.Join(names[1:], " or "))
		}
		c.channels, c.hasSpeed = append(c.channels, offers[i]), c.hasSpeed || role == Speed
		chosen = append(chosen, fmt.Sprintf("%s on %s", names[i], buses[offers[i].bus].name))
	}
	if chosen == nil {
		return c.errorf(0, "no frame has a position, speed, pedal or rpm from OBD-II, J1939 or a CANmod.gps; a car gives OBD-II only while something asks for it")
	}
	c.notef("read as CAN: %s", strings.Join(chosen, ", "))
	return nil
}
