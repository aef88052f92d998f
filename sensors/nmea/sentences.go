package nmea

import (
	"math"

	"roadforce/sensors"
)

const knot = 1852.0 / 3600 // m/s

// parse reads the text between $ and *. Sentences of other kinds give an empty report.
// Fields are numbered as in the standard, from 1 after the address.
func parse(body []byte) (r report, ok bool) {
	const address = len("GPRMC")
	if len(body) <= address || body[address] != ',' {
		return r, true
	}
	f := split(body)
	switch string(body[2:address]) {
	case "RMC":
		f.need(9)
		r.time, r.speed, r.course, r.midnight = f.clock(1), f.scaled(7, knot), f.bearing(8), f.date(9)
		r.grade, r.void = mode(f.text(12))
		r.void = r.void || !f.is(2, "A")
		f.place(&r, 3)
	case "GGA":
		f.need(12)
		r.time, r.hdop = f.clock(1), f.positive(8)
		r.grade, r.void = quality(f.text(6))
		f.place(&r, 2)
	case "GNS":
		f.need(10)
		r.time, r.hdop = f.clock(1), f.positive(8)
		r.grade, r.void = mode(f.text(6))
		// A receiver may follow its combined GNS with one for each system, with no position.
		if len(f.text(6)) > 0 {
			f.place(&r, 2)
		}
	case "GLL":
		f.need(6)
		r.time = f.clock(5)
		r.grade, r.void = mode(f.text(7))
		r.void = r.void || !f.is(6, "A")
		f.place(&r, 1)
	case "VTG":
		f.need(8)
		if _, void := mode(f.text(9)); !void {
			r.course, r.speed = f.bearing(1), f.scaled(5, knot)
			if !r.speed.Known {
				r.speed = f.scaled(7, 1/3.6)
			}
		}
	case "GSA":
		f.need(17)
		r.hdop = f.positive(16)
	case "GST":
		f.need(8)
		r.time = f.clock(1)
		if north, east := f.positive(6), f.positive(7); north.Known && east.Known {
			r.sigma = sensors.Measured(math.Hypot(north.V, east.V) / math.Sqrt2)
		}
	case "ZDA":
		f.need(4)
		r.time, r.midnight = f.clock(1), midnight(f.number(4).V, f.number(3).V, f.number(2).V)
	}
	return r, !f.bad
}

// quality reads GGA's digit. Dead reckoning (6), manual input (7) and simulation (8) measure nothing.
func quality(digit []byte) (g grade, void bool) {
	switch string(digit) {
	case "1", "3":
		return autonomous, false
	case "2", "9": // some makers give SBAS a number of its own
		return differential, false
	case "4":
		return fixedRTK, false
	case "5":
		return floatRTK, false
	}
	return unstated, true
}

// mode reads the best of a mode indicator's letters. GNS has one for each system of
// satellites, and sentences before version 2.3 have none.
func mode(letters []byte) (g grade, void bool) {
	for _, letter := range letters {
		switch letter {
		case 'A', 'P':
			g = max(g, autonomous)
		case 'D':
			g = max(g, differential)
		case 'F':
			g = max(g, floatRTK)
		case 'R':
			g = max(g, fixedRTK)
		}
	}
	return g, len(letters) > 0 && g == unstated
}
