package road

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
)

// Bounds on the grip of a slide. Below the first is wet ice, and above the second a dry road.
const (
	LeastGrip = 0.02
	MostGrip  = 0.7
)

// unseen is for how many seconds wheels may slip before that shows.
const unseen = 2.0

// Slide is a stretch on which a vehicle's wheels lost their grip.
type Slide struct {
	Vehicle string
	// Time is Unix time, or 0 if that is unknown.
	Time float64
	// Grip is the force that the tyres passed on, over the weight.
	Grip float64
	// Speed is over the ground, as it began.
	Speed, Accuracy float64
	// Line has one point at least, and Heading is along its start.
	Line    []geo.Point
	Heading geo.Heading
	// Traits are those of a hazard's vehicle, if it gave them.
	Traits vehicle.Traits
}

// Resumes is the longest pause, in seconds, within one slide. Drivers and brakes ease off and try again.
const Resumes = 2.5

// findSlides finds where wheel and ground speed parted under force, and the wheels ran away as no force
// could have moved the whole vehicle. A sensor that dies or lags does not do both. A slide, and the
// moments before it showed, tell nothing of the road's force.
func (t *track) findSlides() {
	slip := func(i int) float64 {
		if wheel, ground := t.motion[i].speed, t.samples[i].GroundSpeed; disagree(wheel, ground) && ground > 0.5 {
			return wheel - ground
		}
		return 0
	}
	for first := 1; first < len(t.motion); first++ {
		way, last := slip(first), first
		if way == 0 {
			continue
		}
		for i := first + 1; i < len(t.motion) && (i == last+1 || t.samples[i].Time-t.samples[last].Time < Resumes); i++ {
			if slip(i)*way > 0 {
				last = i
			}
		}
		s, ranAway, weak := t.slide(first, last, math.Copysign(1, way))
		if ranAway && weak {
			t.slides = append(t.slides, s)
		}
		if ranAway {
			for i := last; i >= 0 && t.samples[first].Time-t.samples[i].Time < unseen; i-- {
				t.motion[i].telling = false
			}
		}
		first = last
	}
}

// slide measures some samples in which the wheels were faster than the ground, for a way of 1, or slower.
// It tells whether they ran away under force, and whether the vehicle got much less of that than it asked for.
func (t *track) slide(first, last int, way float64) (s Slide, ranAway, weak bool) {
	const (
		briefest  = 0.6  // s over which the fixes show an acceleration
		shortfall = 0.75 // of the force that was asked for; a worn engine or brake gives more
	)
	road := t.roadBefore(first)
	var asked, runaway, drag float64
	var times, speeds, weights []float64
	for i := first - 1; i <= last; i++ {
		m, sample := &t.motion[i], &t.samples[i]
		if i > 0 && (i <= first+1 || sample.Time-t.samples[first].Time < unseen) {
			before := &t.motion[i-1]
			asked = max(asked, way*m.effort)
			runaway = max(runaway, way*((m.speed-before.speed)/((m.duration+before.duration)/2)-road)-1.3*asked)
		}
		if s.Line = append(s.Line, sample.At); i >= first && !math.IsNaN(sample.GroundSpeed) {
			times, speeds, weights = append(times, sample.Time-m.duration/2), append(speeds, sample.GroundSpeed), append(weights, m.duration)
			drag += t.newest.Spec.Drag(sample.GroundSpeed) / float64(last-first+1)
		}
	}
	force := shortfall * asked * 0.9
	measured := times[len(times)-1]-times[0] >= briefest
	if measured {
		_, accel := stat.LinearRegression(times, speeds, weights, false)
		force = way * (accel - road + drag)
	}
	s.Vehicle, s.Time, s.Accuracy, s.Speed = t.newest.Vehicle(), t.timeOf(first), t.accuracy, t.samples[first].GroundSpeed
	s.Grip, s.Heading = max(LeastGrip, force/vehicle.Gravity), headingAt(t.samples, first, t.accuracy)
	rejoined := last+1 < len(t.motion)
	return s, runaway > 0.5 && asked > 0.2, (measured || rejoined) && force < shortfall*asked && s.Grip < MostGrip
}

// roadBefore is the road as the vehicle last felt it, by its data sheet.
func (t *track) roadBefore(sample int) float64 {
	const from, to = 3 * unseen, unseen // s before
	sum, n := vehicle.FlatRoad/1e3, 1e-3
	for i := sample; i > 0 && t.samples[sample].Time-t.samples[i].Time < from; i-- {
		if a, b := &t.motion[i-1], &t.motion[i]; a.telling && b.telling && t.samples[sample].Time-t.samples[i].Time > to {
			sum, n = sum+unexplained(a, b), n+1
		}
	}
	return sum / n
}

// Limits of a hazard, which is a slide that is sent ahead of its experience.
const (
	MaxHazardBytes = 8 << 10
	// MaxHazardPoints is the most that its line may have.
	MaxHazardPoints = 64
	longestHazard   = 2000 // m
)

type hazard struct {
	Time     float64        `json:"t,omitempty"`
	Grip     float64        `json:"grip"`
	Speed    float64        `json:"speed"`
	Course   float64        `json:"course"`
	Accuracy float64        `json:"accuracy_m"`
	Line     [][2]float64   `json:"line"`
	Traits   vehicle.Traits `json:"traits,omitempty"`
}

// Tile is where the slide began.
func (s *Slide) Tile() geo.Tile { return geo.TileAt(onWire(s.Line[0])) }

// onWire rounds a point as a hazard does, so that its sender and its reader agree on its tile.
func onWire(p geo.Point) geo.LatLon {
	at := p.LatLon()
	return geo.LatLon{Lat: series.Round(at.Lat, 7), Lon: series.Round(at.Lon, 7)}
}

// Hazard encodes a slide.
func (s *Slide) Hazard() ([]byte, error) {
	h := hazard{series.Round(s.Time, 3), series.Round(s.Grip, 3), series.Round(s.Speed, 2), series.Round(s.Line[0].LatLon().Course(s.Heading), 1), series.Round(s.Accuracy, 3), nil, s.Traits}
	for _, p := range s.Line {
		h.Line = append(h.Line, [2]float64{onWire(p).Lat, onWire(p).Lon})
	}
	if encoded, err := json.Marshal(h); err != nil || len(encoded) <= MaxHazardBytes {
		return encoded, err
	}
	h.Traits = nil // so everyone heeds it, where nobody would take it
	return json.Marshal(h)
}

// DecodeHazard reads a vehicle's hazard, and checks that it is possible.
func DecodeHazard(id string, encoded []byte) (s Slide, err error) {
	var h hazard
	if len(encoded) > MaxHazardBytes {
		return s, fmt.Errorf("a hazard of %d bytes is over the limit of %d", len(encoded), MaxHazardBytes)
	}
	switch err := json.Unmarshal(encoded, &h); {
	case err != nil:
		return s, fmt.Errorf("decode hazard: %w", err)
	case h.Time < 0, h.Grip < LeastGrip, h.Grip > MostGrip, h.Speed < 0, h.Speed > vehicle.MaxSpeed, h.Accuracy < 0, h.Accuracy > WorstAccuracy:
		return s, errors.New("a hazard's t, grip, speed or accuracy_m is impossible")
	case len(h.Line) < 1 || len(h.Line) > MaxHazardPoints:
		return s, fmt.Errorf("a hazard's line has %d points, outside 1 to %d", len(h.Line), MaxHazardPoints)
	}
	s = Slide{Vehicle: id, Time: h.Time, Grip: h.Grip, Speed: h.Speed, Accuracy: h.Accuracy, Traits: h.Traits}
	length := 0.0
	for i, degrees := range h.Line {
		at := geo.LatLon{Lat: degrees[0], Lon: degrees[1]}
		if s.Line = append(s.Line, at.Point()); i == 0 {
			s.Heading = at.Heading(h.Course)
		}
		if length += s.Line[i].Distance(s.Line[max(0, i-1)]); !at.Valid() || length > longestHazard {
			return Slide{}, fmt.Errorf("a hazard's line is off the globe, or over %d m long", longestHazard)
		}
	}
	return s, nil
}
