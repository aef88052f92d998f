package daemon

import (
	"math"
	"slices"

	"roadforce/daemon/fleet"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// slideWatch makes a hazard of the vehicle's own slide, from its first tick on. The experience
// that holds it may not end for minutes.
type slideWatch struct {
	id      string
	traits  vehicle.Traits
	slide   *road.Slide // the last one, until it is withdrawn
	sliding bool
	ticks   float64 // of that slide
	grip    float64 // their mean
	told    float64 // when
}

// step returns what there is to tell of a tick: a new slide, more of one, or that one was none.
func (w *slideWatch) step(t *tick) (_ fleet.Hazard, news bool) {
	const every = 0.5 // s
	s, now, was := &t.Status, t.Reading.Time, w.sliding
	w.sliding = s.Traction.Sliding && s.HasPose
	if began := w.sliding && !was; began && (w.slide == nil || math.Abs(now-w.told) > road.Resumes || len(w.slide.Line) == road.MaxHazardPoints) {
		w.slide = &road.Slide{Vehicle: w.id, Speed: max(0, min(vehicle.MaxSpeed, s.Speed)), Accuracy: s.Pose.Accuracy, Heading: s.Pose.Heading, Traits: w.traits}
		if w.ticks = 0; t.Reading.Epoch.Known {
			w.slide.Time = road.Date(now + t.Reading.Epoch.V)
		}
	}
	if w.slide == nil || !was && !w.sliding {
		return fleet.Hazard{}, false
	}
	w.ticks++
	if w.grip += (s.Traction.Force/vehicle.Gravity - w.grip) / w.ticks; was && w.sliding && now-w.told < every {
		return fleet.Hazard{}, false
	}
	more := *w.slide
	if more.Grip = max(road.LeastGrip, w.grip); len(more.Line) < road.MaxHazardPoints {
		more.Line = append(slices.Clip(more.Line), s.Pose.At)
	}
	if w.slide, w.told = &more, now; s.Traction.Mistaken || more.Grip > road.MostGrip {
		return w.withdraw(), true
	}
	return fleet.Hazard{Tile: more.Tile(), From: w.id, Slide: w.slide}, true
}

// handOver withdraws a hazard that has no date, and so could never fade, once an experience holds its slide.
func (w *slideWatch) handOver() (_ fleet.Hazard, news bool) {
	if w.slide == nil || w.sliding || w.slide.Time > 0 {
		return fleet.Hazard{}, false
	}
	return w.withdraw(), true
}

func (w *slideWatch) withdraw() fleet.Hazard {
	tile := w.slide.Tile()
	w.slide = nil
	return fleet.Hazard{Tile: tile, From: w.id}
}

// The newest hazards are kept, within these limits.
const hazardsEach, hazardsInAll = 4, 1024 // each vehicle, in each tile

// warnings are the hazards that have been heard of, oldest first.
type warnings []road.Slide

// with returns a copy that has one more in it, or one fewer.
func (w warnings) with(h fleet.Hazard) warnings {
	var same []int
	for i := range w {
		if w[i].Vehicle == h.From && w[i].Tile() == h.Tile {
			same = append(same, i)
		}
	}
	w = slices.Clone(w)
	if n := len(same); n > 0 && (h.Slide == nil || beginTogether(w[same[n-1]].Line, h.Slide.Line)) {
		w = slices.Delete(w, same[n-1], same[n-1]+1)
	} else if n == hazardsEach {
		w = slices.Delete(w, same[0], same[0]+1)
	}
	if h.Slide != nil {
		w = append(w, *h.Slide)
	}
	return w[max(0, len(w)-hazardsInAll):]
}

// dated returns a copy in which those with no date, or one to come, are of now. They could never fade or be cleared.
func (w warnings) dated(now float64) warnings {
	w = slices.Clone(w)
	for i := range w {
		if road.Date(w[i].Time) == 0 || w[i].Time > now {
			w[i].Time = now
		}
	}
	return w
}

func beginTogether(a, b []geo.Point) bool { return a[0].Distance(b[0]) < 0.05 }
