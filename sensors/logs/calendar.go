package logs

import (
	"strings"
	"time"
)

// dateOrder says how to read a date such as 01/02/2025.
type dateOrder string

const (
	dayFirst   dateOrder = "dmy"
	monthFirst dateOrder = "mdy"
)

// layouts lists the spellings of time under each date order. In all of them the seconds
// may have a fraction.
var layouts = map[dateOrder][]string{
	dayFirst:   spell("2/1/2006", "2-1-2006", "2/1/06", "2.1.2006", "2.1.06"),
	monthFirst: spell("1/2/2006", "1-2-2006", "1/2/06", "2.1.2006", "2.1.06"), // with dots, the day is always first
}

func spell(ordered ...string) []string {
	dates := append([]string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006",
		"Jan 2 2006", "Jan 2, 2006", "January 2, 2006", "Mon, 2 Jan 2006",
	}, ordered...)
	clocks := []string{"15:04:05", "3:04:05 PM", "3:04:05 pm"}
	// Spreadsheets show a time that has a fraction as minutes and seconds alone.
	all := append([]string{
		time.RFC3339, "20060102T150405", "20060102T150405Z0700", "Mon Jan 2 15:04:05 2006",
		"Mon Jan 2 15:04:05 GMTZ07:00 2006", "4:05.0", "4:05.00", "4:05.000",
	}, clocks...)
	// Zones such as CEST are left out, because time.Parse reads those it does not know as UTC.
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
		for _, date := range dates {
			for _, join := range []string{" ", "T", ", "} {
				for _, clock := range clocks {
					all = append(all, date+join+clock+zone)
				}
			}
		}
	}
	return all
}

// calendar reads times that are spelt out.
type calendar struct {
	order  dateOrder
	layout string // the one that last worked
}

// parse returns Unix time, or seconds since midnight if there is no date.
func (c *calendar) parse(text string) (seconds float64, ok bool) {
	t, err := time.Parse(c.layout, text)
	for i := 0; err != nil; i++ {
		if i == len(layouts[c.order]) {
			return 0, false
		}
		c.layout = layouts[c.order][i]
		t, err = time.Parse(c.layout, text)
	}
	if !c.hasDate() {
		return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds(), true
	}
	return float64(t.Round(time.Microsecond).UnixMicro()) / 1e6, true
}

func (c *calendar) hasDate() bool { return strings.Contains(c.layout, "06") }

func (c *calendar) hasZone() bool { return strings.ContainsAny(c.layout, "ZUG") }
