package road

import (
	"math"
	"slices"

	"roadforce/mechanisms/geo"
)

// Pose is where a vehicle is and which way it is going.
type Pose struct {
	At       geo.Point
	Heading  geo.Heading
	Accuracy float64
}

// Predict guesses where a vehicle with no route will go: the way that known passes went from
// the same place in the same direction. It follows the one that leads farthest, goes on with
// another where that ends, and stops after one section. It returns nil if nobody has been here.
//
// The path begins a little behind the vehicle.
func Predict(pose Pose, cell float64, library Library) *geo.Path {
	// Fixes jitter, and a line through all of them would be longer than the road.
	spacing := max(2*cell, 2*pose.Accuracy)
	want := sectionCells * cell * 0.9
	var points []geo.Point
	for length := 0.0; length < want; {
		t, i := guide(pose, cell, want-length, library)
		if t == nil {
			break
		}
		if points == nil {
			for behind := 0; behind < 16 && i > 0 && t.samples[i-1].WheelSpeed > -standing; behind++ {
				i--
			}
			points = append(points, t.samples[i].At)
		}
		before := len(points)
		for ; i < len(t.samples) && length < want && t.samples[i].WheelSpeed > -standing; i++ {
			last, next := points[len(points)-1], t.samples[i].At
			if d := last.Distance(next); d >= spacing && t.samples[i].WheelSpeed >= standing {
				points, length = append(points, next), length+d
				pose.At, pose.Heading = next, last.Toward(next)
			}
		}
		if len(points) == before {
			break
		}
	}
	path, _, err := geo.NewPath(points, false)
	if err != nil {
		return nil
	}
	return path
}

// guide returns the track through a pose that leads farthest, up to enough metres, and the
// index of its sample there. Among equals it takes the newest.
func guide(pose Pose, cell, enough float64, library Library) (best *track, index int) {
	var experiences []*Experience
	for _, tile := range geo.TilesAround(pose.At.LatLon(), 2*TileMargin) {
		experiences = append(experiences, library(tile)...)
	}
	tracks := join(experiences)
	slices.SortFunc(tracks, func(a, b *track) int { return b.newest.Compare(a.newest) })

	farthest := 4 * cell
	for _, t := range tracks {
		lane := laneWidth(cell, math.Hypot(pose.Accuracy, t.accuracy))
		ahead := 0.0
		for i := len(t.samples) - 2; i >= 0; i-- {
			// The vehicle is between samples i and i+1.
			here, next := t.samples[i].At, t.samples[i+1].At
			stride := here.Distance(next)
			ahead = min(enough, ahead+stride)
			if t.samples[i+1].WheelSpeed <= -standing {
				ahead = 0
			}
			if ahead > farthest && here.Distance(pose.At) < lane+stride &&
				pose.At.Toward(next).Cos(pose.Heading) > 0 && pose.At.Toward(here).Cos(pose.Heading) <= 0 &&
				headingAt(t.samples, i, t.accuracy).Cos(pose.Heading) > sameWay {
				best, index, farthest = t, i+1, ahead
			}
		}
	}
	return best, index
}
