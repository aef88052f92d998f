package care

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
)

// Passage is one vehicle's way over one stretch. It outlasts the experience that it was read from, since
// the map keeps only the newest passes, and last winter is among the older ones.
type Passage struct {
	Vehicle    string  `json:"vehicle"`
	Generation int64   `json:"generation,omitempty"`
	Time       float64 `json:"t"`
	// The stretch's middle, so that a route may change.
	Lat    float64 `json:"lat"`
	Lon    float64 `json:"lon"`
	Course float64 `json:"course"`
	Along  float64 `json:"along_m"`
	// Share is its speed before any slide, over that of a route whose own was Of in the middle.
	Share float64 `json:"share"`
	Of    float64 `json:"of_m_s"`
	// Slid is the grip that was left in a slide, or 0 if there was none.
	Slid float64 `json:"slid,omitempty"`
	// Automatic says that the daemon drove, and no person.
	Automatic bool         `json:"automatic,omitempty"`
	Context   road.Context `json:"context,omitempty"`
	// Grip and Unseen are what the map knew beforehand: see Outlook.
	Outlook

	stretch int // on the course that the book is open at, or -1
}

// Outlook is what the map knows of a stretch's surface.
type Outlook struct {
	// Grip is that of a hazard, or 1 where there is none.
	Grip float64 `json:"grip"`
	// Unseen is the hours since any vehicle was there, and so how unsure that is.
	Unseen float64 `json:"unseen_h"`
}

// longestUnseen is a day, after which no slide is left in the map.
const longestUnseen = 24

// outlook takes a stretch's passages in order of time.
func outlook(passages []*Passage, now float64) Outlook {
	o := Outlook{Grip: 1, Unseen: longestUnseen}
	for _, p := range slices.Backward(passages) {
		hours := (now - p.Time) / 3600
		if hours > longestUnseen {
			break
		} else if hours > 0 {
			o.Grip, o.Unseen = min(o.Grip, road.Grip{Slid: p.Slid, Time: p.Time}.At(now)), min(o.Unseen, hours)
		}
	}
	return Outlook{series.Round(o.Grip, 2), series.Round(o.Unseen, 1)}
}

// passages reads the passes over some stretches in a row. One with no date, or with no two speeds to
// compare, can tell nothing of when roads are slick.
func (c *Course) passages(first, last int, library road.Library) (found []*Passage) {
	margin := 10 * c.cell
	from := c.Stretches[first].From - margin
	for _, d := range road.Drives(c.Route.Path.Slice(from, c.Stretches[last].To+margin), c.cell, library) {
		if d.Time == 0 || !d.Watched() {
			continue
		}
		for i := first; i <= last; i++ {
			if p := c.passage(&d, from, i); p != nil {
				found = append(found, p)
			}
		}
	}
	return found
}

// passage takes a drive whose distances start at some origin. It returns nil for one that missed most of the stretch.
func (c *Course) passage(d *road.Drive, origin float64, stretch int) *Passage {
	const (
		most = 0.6 // of the stretch
		// Wheels show a slide late, and a driver may have eased off by then.
		before = 2.0 // s
	)
	s, end, middle := c.Stretches[stretch], math.Inf(1), (c.Stretches[stretch].From+c.Stretches[stretch].To)/2
	p := &Passage{Vehicle: d.Vehicle, Generation: d.Header.Generation, Automatic: d.Header.Automatic, stretch: stretch}
	start := s.From
	for along, slide := range d.Slides() {
		if along += origin; along >= s.From && along < min(s.To, end) {
			start, end, p.Slid = min(start, along-2*before*slide.Speed), along, series.Round(slide.Grip, 3)
		}
	}
	var shares []float64
	covered, clock := 0.0, d.Time
	for i, along := range d.Along {
		if along += origin; along < s.From {
			clock += d.Seconds[i]
		}
		if along >= start && along < min(s.To, end) {
			covered += d.Speed[i] * d.Seconds[i]
			shares = append(shares, d.Speed[i]/max(geo.SlowestPace, c.Route.SpeedAt(c.Route.Path.Wrap(along))))
		}
	}
	if len(shares) == 0 || p.Slid == 0 && covered < most*(s.To-s.From) {
		return nil
	}
	at := c.Route.Path.At(middle).LatLon()
	p.Lat, p.Lon, p.Course = series.Round(at.Lat, 7), series.Round(at.Lon, 7), series.Round(at.Course(c.Route.Path.Heading(middle, c.cell)), 0)
	p.Along, p.Of = math.Round(middle), c.speed(stretch)
	p.Time, p.Share, p.Context = math.Round(clock), series.Round(series.Median(shares), 2), d.ContextAt(min(middle, end)-origin)
	return p
}

// same tells whether two passages of one stretch are one, which a slide may have cut in two.
func (c *Course) same(a, b *Passage) bool {
	const longest = 120 // s
	lap := math.Inf(1)
	if c.Route.Path.Closed() {
		lap = c.Route.Path.Length() / c.top
	}
	return a.Vehicle == b.Vehicle && math.Abs(a.Time-b.Time) < min(longest, lap/2)
}

func (p *Passage) equal(q *Passage) bool {
	return p.Time == q.Time && p.Slid == q.Slid && math.Abs(p.Share-q.Share) < 0.05 && maps.Equal(p.Context, q.Context)
}

func byTime(a, b *Passage) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Vehicle, b.Vehicle), cmp.Compare(a.stretch, b.stretch))
}
