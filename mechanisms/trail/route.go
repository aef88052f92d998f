package trail

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
)

const (
	// SpeedTolerance is how far a route's speed may be from the drive's, in m/s.
	SpeedTolerance = 0.1

	shortestStop = 1.0 // s; anything briefer is a hesitation
	shortestLeg  = 2.0 // m; a shuffle forward is no new stop
	spacing      = 0.5 // m between the points that a route is chosen from
	averaged     = 0.2 // s of speeds in each of them
)

// Waypoint is a point of a route. A speed of 0 is a stop line.
type Waypoint struct {
	Mark
	Speed float64 // m/s
	time  float64
}

// Route returns the fewest waypoints, or nearly, that keep within tolerance metres of the trail and
// within SpeedTolerance of its speeds. A lap ends exactly at its first point, and any other route
// at a stop line, so geo.NewRoute never has to guess. An error with a time is a *Flaw.
func (t *Trail) Route(tolerance float64) ([]Waypoint, error) {
	if err := cmp.Or(t.checkFixes(), t.checkForward(), t.checkSpeeds()); err != nil {
		return nil, err
	}
	points := t.waypoints()
	if len(points) < 4 {
		return nil, errors.New("the drive is too short for a route")
	}
	if lap := t.lap(points); lap != nil {
		return thin(lap, tolerance), nil
	}
	end := &points[len(points)-1]
	end.Speed = 0
	if apart := 0.01; end.At.Distance(points[0].At) < apart { // or it would be lapped
		end.At = points[0].At.Move(points[0].At.Toward(points[len(points)-2].At), apart)
	}
	return thin(points, tolerance), nil
}

// waypoints returns close points from the first fix to the last, with one stop line for each stop.
func (t *Trail) waypoints() (points []Waypoint) {
	scale, lastStop := t.WheelScale(), math.Inf(-1)
	first, last := t.Marks[0].Odometer-t.Reach(), t.Marks[len(t.Marks)-1].Odometer+t.Reach()
	add := func(s, speed, time float64) { points = append(points, Waypoint{Mark{s, t.At(s)}, speed, time}) }
	for from, i, moved := 0, 1, 0; i < len(t.drive); i++ {
		s, now := t.Odometer[i], t.drive[i].Time
		if s > t.Odometer[i-1] {
			moved = i
		}
		switch {
		case s < first || s > last:
			from = i
		case moved < i:
			// The log may begin or end in a stop, however briefly.
			stopped := now-t.drive[moved].Time >= shortestStop || moved == 0 || i == len(t.drive)-1
			if from = i; stopped && s-lastStop >= shortestLeg {
				for len(points) > 0 && s-points[len(points)-1].Odometer < spacing {
					points = points[:len(points)-1]
				}
				add(s, 0, now)
				lastStop = s
			}
		case now-t.drive[from].Time >= averaged:
			middle := (s + t.Odometer[from]) / 2
			if len(points) == 0 || middle-points[len(points)-1].Odometer >= spacing {
				add(middle, (s-t.Odometer[from])/(now-t.drive[from].Time)/scale, now)
			}
			from = i
		}
	}
	// A shuffle at the very end belongs to the stop before it.
	for len(points) > 0 && points[len(points)-1].Odometer > lastStop && points[len(points)-1].Odometer-lastStop < shortestLeg {
		points = points[:len(points)-1]
	}
	level(points)
	return points
}

// lap joins the end of a drive to its start, or returns nil if it does not come round to that.
func (t *Trail) lap(points []Waypoint) []Waypoint {
	const (
		widestGap = 10.0 // m, as in geo.NewRoute
		aligned   = 0.5  // the cosine of 60°, likewise
		lane      = 2.0  // m to the side, beyond the fixes' error
		firm      = 2.0  // m/s², the most that joining the two ends may ask
		gentle    = 0.5  // m/s² of braking, over the gap
	)
	start, end := points[0], points[len(points)-1]
	onward := start.At.Toward(t.At(start.Odometer + 2*t.Reach()))
	ahead := func(p geo.Point) float64 { return onward.Cos(start.At.Toward(p)) * start.At.Distance(p) }
	if end.Odometer-start.Odometer < 2*widestGap || end.At.Distance(start.At) > widestGap ||
		end.At.Distance(start.At.Move(onward, ahead(end.At))) > lane+t.Reach() ||
		t.At(end.Odometer-2*t.Reach()).Toward(end.At).Cos(onward) < aligned ||
		end.Speed == 0 && start.Speed > 0 { // the stop would be followed by a flying start
		return nil
	}
	// What overlaps the start goes, and so does the last stop: it is the one that the drive began with.
	n := len(points)
	for p := end; p.Speed == 0 || ahead(p.At) > 0 || p.At.Distance(start.At) < t.Reach(); p = points[n-1] {
		if n--; n < 3 || end.Odometer-p.Odometer > 2*(widestGap+t.Reach()) {
			return nil
		}
	}
	points = slices.Clone(points[:n])
	gap := points[n-1].At.Distance(start.At)
	// Braking for a stop that fell short of the line is put off until the line.
	i := n - 1
	for i > 0 && points[i].Speed < math.Sqrt(2*gentle*gap) && points[i-1].Speed > points[i].Speed {
		i--
	}
	for j := i; j < n; j++ {
		points[j].Speed = points[i].Speed
	}
	if from := points[n-1].Speed; end.Speed > 0 && math.Abs(from*from-start.Speed*start.Speed) > 2*firm*gap {
		return nil // joining them would invent a manoeuvre
	}
	start.Odometer = points[n-1].Odometer + gap
	return append(points, start)
}

// thin is the Douglas-Peucker algorithm, over place and speed together. It keeps every stop line.
func thin(points []Waypoint, tolerance float64) []Waypoint {
	a, b := points[0], points[len(points)-1]
	along, length := a.At.Toward(b.At), a.At.Distance(b.At)
	worst, split := 1.0, 0
	for i := 1; i < len(points)-1; i++ {
		p := points[i]
		foot := a.At.Move(along, max(0, min(length, along.Cos(a.At.Toward(p.At))*a.At.Distance(p.At))))
		share := (p.Odometer - a.Odometer) / (b.Odometer - a.Odometer)
		speed := math.Sqrt((1-share)*a.Speed*a.Speed + share*b.Speed*b.Speed)
		miss := max(p.At.Distance(foot)/tolerance, math.Abs(p.Speed-speed)/SpeedTolerance)
		// A chord over the ground sags below it, and a route's steps are bounded.
		if longestStep := 1000.0; p.Speed == 0 || length > longestStep && i == len(points)/2 {
			miss = math.Inf(1)
		}
		if miss > worst {
			worst, split = miss, i
		}
	}
	if split == 0 {
		return []Waypoint{a, b}
	}
	return append(thin(points[:split+1], tolerance), thin(points[split:], tolerance)[1:]...)
}
