package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// member is one vehicle's row.
type member struct {
	ID          string
	Mass        float64
	Trips       int
	Driven      float64 // m
	Newest      float64
	Calibration float64 // its own estimate of its wheel's scale
	// Share is its part of the map: each metre is divided among the passes that it was fitted from.
	Share float64

	trips                map[string]bool
	used, gains, weighed float64
}

// Gain is its real engine over its data sheet's, or NaN if the map holds nothing of it.
func (m *member) Gain() float64 { return m.gains / m.weighed }

type fleet map[string]*member

// census also returns the path of the longest unbroken drive, or nil.
func (s Subject) census(p *page) (fleet, *geo.Path) {
	type trip struct{ vehicle, name string }
	f, lengths, tiles := fleet{}, map[trip]float64{}, map[trip][]geo.Tile{}
	var longest trip
	for _, tile := range s.Tiles {
		for _, e := range s.Library(tile) {
			m := cmp.Or(f[e.Vehicle()], &member{ID: e.Vehicle(), trips: map[string]bool{}})
			if f[m.ID], m.trips[e.Trip] = m, true; e.Start >= m.Newest {
				m.Newest, m.Mass, m.Calibration = e.Start, e.Spec.Mass, e.Calibration.WheelScale
				if e.Calibration == vehicle.Nominal() { // as a replayed log has it
					m.Calibration = math.NaN()
				}
			}
			m.Trips, m.Driven = len(m.trips), m.Driven+e.Length()
			if p.Last = max(p.Last, e.Start); e.Start > 0 && (p.First == 0 || e.Start < p.First) {
				p.First = e.Start
			}
			t := trip{m.ID, e.Trip}
			if lengths[t], tiles[t] = lengths[t]+e.Length(), append(tiles[t], tile); lengths[t] > lengths[longest] {
				longest = t
			}
		}
	}
	var parts []*road.Experience
	for _, tile := range slices.Compact(tiles[longest][:min(len(tiles[longest]), mostParts)]) {
		for _, e := range s.Library(tile) {
			if (trip{e.Vehicle(), e.Trip}) == longest {
				parts = append(parts, e)
			}
		}
	}
	return f, road.Longest(parts, s.Cell)
}

// mostParts keeps the longest drive to some 100 km.
const mostParts = 256

func (f fleet) ranked() []*member {
	total := 0.0
	for _, m := range f {
		total += m.used
	}
	for _, m := range f {
		m.Share = m.used / math.Max(total, 1e-9)
	}
	return slices.SortedFunc(maps.Values(f), func(a, b *member) int { return cmp.Or(cmp.Compare(b.used, a.used), cmp.Compare(a.ID, b.ID)) })
}

// tracked is how closely one pass kept to the route's speeds.
type tracked struct {
	Vehicle      string
	Time, Metres float64
	Error, Worst float64 // m/s
	// Before counts the earlier passes that the store still has.
	Before int
	Bar    float64 // Error, over the largest
}

// tracking returns the newest passes, and how many older ones there are.
func (s Subject) tracking() (passes []tracked, older int) {
	const most, slowest, caughtUp = 100, 0.5, 0.95
	if s.Route.Speed == nil {
		return nil, 0
	}
	for _, d := range road.Drives(s.Route.Path, s.Cell, s.Library) {
		// A start from rest is no error of tracking, and nor is the last creep to a line.
		t, seconds, underWay := tracked{Vehicle: d.Vehicle, Time: d.Time, Before: len(passes)}, 0.0, false
		for i, along := range d.Along {
			target := s.Route.SpeedAt(along)
			if underWay = target >= slowest && (underWay || d.Speed[i] >= caughtUp*target || i > 0 && d.Speed[i] > slowest && d.Speed[i] <= d.Speed[i-1]); underWay {
				miss := math.Abs(d.Speed[i] - target)
				seconds, t.Metres = seconds+d.Seconds[i], t.Metres+d.Speed[i]*d.Seconds[i]
				t.Error, t.Worst = t.Error+miss*miss*d.Seconds[i], max(t.Worst, miss)
			}
		}
		if t.Error = math.Sqrt(t.Error / seconds); t.Metres >= min(100*s.Cell, s.Route.Path.Length()/4) {
			passes = append(passes, t)
		}
	}
	older = max(0, len(passes)-most)
	passes = passes[older:]
	largest := 1e-9
	for _, t := range passes {
		largest = max(largest, t.Error)
	}
	for i := range passes {
		passes[i].Bar = passes[i].Error / largest
	}
	return passes, older
}
