package nmea

import (
	"math"
	"time"

	"roadforce/sensors"
)

// fields are the parts of a sentence. An empty one is unknown. One that makes no sense
// spoils the whole sentence, since a checksum of eight bits passes 1 in 256 of those that
// have lost their middle.
type fields struct {
	body   []byte
	commas [20]uint8 // where each field ends; GSA has the most that are read
	count  int
	bad    bool
}

func split(body []byte) fields {
	f := fields{body: body}
	for i := 0; i <= len(body) && f.count < len(f.commas); i++ {
		if i == len(body) || body[i] == ',' {
			f.commas[f.count] = uint8(i)
			f.count++
		}
	}
	return f
}

func (f *fields) require(ok bool) { f.bad = f.bad || !ok }

func (f *fields) need(last int) { f.require(last < f.count) }

func (f *fields) text(i int) []byte {
	if i >= f.count {
		return nil
	}
	return f.body[f.commas[i-1]+1 : f.commas[i]]
}

func (f *fields) is(i int, text string) bool { return string(f.text(i)) == text }

// number reads digits with at most one point, which is all that these fields may hold.
func (f *fields) number(i int) sensors.Value {
	text := f.text(i)
	if len(text) == 0 {
		return sensors.Value{}
	}
	digits, divisor, decimals := 0.0, 1.0, false
	for _, c := range text {
		if c == '.' && !decimals && len(text) > 1 {
			decimals = true
			continue
		}
		f.require('0' <= c && c <= '9')
		if digits = digits*10 + float64(c-'0'); decimals {
			divisor *= 10
		}
	}
	return sensors.Measured(digits / divisor)
}

// positive is for errors, of which receivers write an unknown one as 0.
func (f *fields) positive(i int) sensors.Value {
	if v := f.number(i); v.V > 0 {
		return v
	}
	return sensors.Value{}
}

func (f *fields) scaled(i int, unit float64) sensors.Value {
	v := f.number(i)
	v.V *= unit
	return v
}

// bearing also takes a value above 360 as unknown, which is how some receivers write that.
func (f *fields) bearing(i int) sensors.Value {
	if v := f.number(i); v.V <= 360 {
		return v
	}
	return sensors.Value{}
}

// pairs splits a number such as hhmmss.ss.
func pairs(v float64) (high, middle, low float64) {
	high, middle = math.Floor(v/1e4), math.Floor(v/100)
	return high, middle - 100*high, v - 100*middle
}

// clock reads hhmmss.ss. It refuses a leap second, which Unix time cannot name.
func (f *fields) clock(i int) sensors.Value {
	v := f.number(i)
	h, m, s := pairs(v.V)
	f.require(h < 24 && m < 60 && s < 60)
	v.V = 3600*h + 60*m + s
	return v
}

// date reads ddmmyy, in the century from 1980, when GPS time began.
func (f *fields) date(i int) sensors.Value {
	d, m, y := pairs(f.number(i).V)
	if y < 80 {
		y += 100
	}
	return midnight(1900+y, m, d)
}

// midnight returns the Unix time at which a day starts, if there is such a day.
func midnight(year, month, d float64) sensors.Value {
	if year < 1980 || year > 9999 || month < 1 || month > 12 || d < 1 || d > 31 {
		return sensors.Value{}
	}
	t := time.Date(int(year), time.Month(month), int(d), 0, 0, 0, 0, time.UTC)
	if t.Day() != int(d) {
		return sensors.Value{}
	}
	return sensors.Measured(float64(t.Unix()))
}

// place reads the four fields of a position, unless the report is void.
func (f *fields) place(r *report, i int) {
	if r.void = r.void || !r.time.Known || f.is(i, "") || f.is(i+2, ""); !r.void {
		r.placed, r.lat, r.lon = true, f.angle(i, 90, "N", "S"), f.angle(i+2, 180, "E", "W")
	}
}

// angle reads degrees and minutes, dddmm.mm, and the hemisphere after them.
func (f *fields) angle(i int, limit float64, plus, minus string) float64 {
	v := f.number(i).V
	degrees := math.Floor(v / 100)
	minutes := v - 100*degrees
	degrees += minutes / 60
	f.require(minutes <= 60 && degrees <= limit) // rounding up gives some receivers 60 minutes
	if f.is(i+1, minus) {
		return -degrees
	}
	f.require(f.is(i+1, plus))
	return degrees
}
