package logs

import (
	"bytes"
	"cmp"
	"math"

	"roadforce/sensors/table"
)

const (
	day = 24 * 3600 // s
	// Unix time from the year 2000 to 2100. A clock that was never set starts well before it.
	earliestDate, latestDate = 946_684_800, 4_102_444_800
)

func isDate(seconds float64) bool { return earliestDate <= seconds && seconds < latestDate }

// clock turns one pass over the time column into seconds. The column's first value
// shows how it is spelt.
type clock struct {
	calendar
	unit     table.Unit // of numbers; the zero Unit means seconds
	started  bool
	spelt    bool    // the column holds dates or clock times, and not numbers
	last     float64 // s
	midnight float64 // the start of today, for clock times
}

// read returns the current row's time, or NaN if it is missing.
func (c *clock) read(r *table.Reader, column int) (float64, error) {
	text, err := r.Text(column)
	if len(text) == 0 {
		return math.NaN(), err
	}
	if !c.started {
		_, err := r.Parse(text)
		c.spelt = err != nil && bytes.ContainsAny(text, ":T/-")
	}
	var t float64
	if c.spelt {
		var ok bool
		if t, ok = c.parse(string(text)); !ok {
			return 0, r.Errorf(r.Line(), "%.40q in column %s is not a time with seconds, such as 2025-04-01T15:21:19.9Z or 15:21:19", text, r.Columns[column])
		}
		t = c.unwrap(t)
	} else {
		if t, err = r.Number(column); err != nil {
			return 0, err
		}
		t = c.scale(t)
	}
	c.started, c.last = true, t
	return t, nil
}

// unwrap carries clock times on past midnight.
func (c *clock) unwrap(t float64) float64 {
	if !c.hasDate() && c.midnight+t < c.last-day/2 {
		c.midnight += day
	}
	return c.midnight + t
}

// scale knows Unix time by its size, in whichever unit it is counted.
func (c *clock) scale(v float64) float64 {
	for i := 0; !c.started && c.unit.Scale == 0 && i < len(timeUnits); i++ {
		if isDate(v * timeUnits[i].Scale) {
			c.unit = timeUnits[i]
		}
	}
	// Dividing by a whole number gives the very value that the time has when written in seconds.
	return v / math.Round(1/cmp.Or(c.unit.Scale, 1))
}

// settleDateOrder reads as far as it takes to tell the day from the month: until a date
// is valid only one way, or the date changes, which it does by a day sooner than by a month.
func (d *delimited) settleDateOrder() error {
	if d.order = d.options.dateOrder(); d.order != "" {
		return nil
	}
	d.order = dayFirst
	r, err := d.open(nil)
	if err != nil {
		return err
	}
	defer r.Close()

	dmy, mdy := calendar{order: dayFirst}, calendar{order: monthFirst}
	var first struct {
		text     string
		line     int
		dmy, mdy float64
	}
	settle := func(dayIsFirst bool, text []byte) error {
		name := "day"
		if !dayIsFirst {
			d.order, name = monthFirst, "month"
		}
		d.notef("dates have the %s first, as %q on line %d shows", name, text, r.Line())
		return nil
	}
	for r.Next() {
		text, _ := r.Text(d.bindings[Time].index)
		if len(text) == 0 {
			continue
		}
		asDMY, dOK := dmy.parse(string(text))
		asMDY, mOK := mdy.parse(string(text))
		switch {
		case dOK != mOK:
			return settle(dOK, text)
		case !dOK || dmy.layout == mdy.layout:
			return nil // the order does not matter, or the survey will name the fault
		case first.line == 0:
			first.text, first.line, first.dmy, first.mdy = string(text), r.Line(), asDMY, asMDY
		}
		if dSpan, mSpan := math.Abs(asDMY-first.dmy), math.Abs(asMDY-first.mdy); math.Abs(dSpan-mSpan) > day/2 {
			return settle(dSpan < mSpan, text)
		}
	}
	if r.Err() != nil || first.dmy == first.mdy {
		return r.Err()
	}
	return d.errorf(first.line, "%q may have the day or the month first; say which with --unit time=dmy or --unit time=mdy", first.text)
}

func (d *delimited) settleTime(s *survey, scale estimate) error {
	// Rows come from once in 10 s to 5,000 times a second, if they are to show a vehicle's motion.
	const shortestStep, longestStep = 2e-4, 10
	clock, step := &d.clock, s.cadences[Time].interval()
	switch {
	case clock.spelt:
		if clock.hasDate() && !clock.hasZone() {
			d.notef("dates name no time zone, so they are taken as UTC")
		}
	case d.stated(Time):
	case clock.unit.Scale != 0:
		d.notef("time is read as Unix time in %s, from its size", clock.unit.Symbol)
	case scale.firm: // the fixes have confirmed it
	case step < shortestStep:
		return d.errorf(d.headerLine, "column %s steps by %.3g, as a spreadsheet's day numbers do; save it formatted as a date and time, or give --unit time=s",
			d.columns[Time], step)
	case step >= longestStep:
		return d.errorf(d.headerLine, "column %s steps by %.3g, which is unlikely to be seconds; give --unit time=ms, --unit time=s or %s",
			d.columns[Time], step, d.otherClocks())
	default:
		d.notef("time is taken to be in seconds; --unit time=ms says otherwise")
	}
	return nil
}
