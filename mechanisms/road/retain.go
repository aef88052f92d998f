package road

import (
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
)

const (
	// keptPasses is how many of a vehicle's newest passes are kept at each place. It is
	// more than a fit uses, so that what was dropped, and when, does not show in the map.
	keptPasses = passesPerVehicle + 2
	// MaxPerTile bounds what is kept of one vehicle in one tile, however many roads it holds.
	MaxPerTile = 256
)

// Superseded returns those of one vehicle's experiences in one tile that need not be kept,
// because it has since driven every part of them often enough in the same direction, or
// has revised their trip.
// Lapping one road therefore never pushes out the only pass over another. Nothing says which of a
// dated and an undated pass is the newer, so neither supersedes the other.
func Superseded(experiences []*Experience) []*Experience {
	outdated := revised(experiences)
	newestFirst := slices.SortedFunc(slices.Values(experiences), func(a, b *Experience) int { return b.Compare(a) })
	var kept, dropped []*Experience
	for _, e := range newestFirst {
		if outdated(e) || len(kept) == MaxPerTile || (len(kept) >= keptPasses && covered(e, kept)) {
			dropped = append(dropped, e)
		} else {
			kept = append(kept, e)
		}
	}
	return dropped
}

// revised returns a test for experiences whose trip has a later revision among these.
func revised(experiences []*Experience) func(*Experience) bool {
	latest := map[tripKey]int{}
	for _, e := range experiences {
		latest[e.tripKey()] = max(latest[e.tripKey()], e.Revision)
	}
	return func(e *Experience) bool { return e.Revision < latest[e.tripKey()] }
}

// covered tells whether keptPasses of the newer experiences go by each of a few places along e. One in
// other circumstances counts for less, so that a few dry laps do not push out the only wet one.
func covered(e *Experience, newer []*Experience) bool {
	const probes, unlike = 24, 0.25
	n := len(e.Samples)
	stride := (n + probes - 1) / probes
	for i := stride / 2; i < n; i += stride {
		at, heading := e.Samples[i].At, headingAt(e.Samples, i, e.Accuracy)
		passes := 0.0
		for _, other := range newer {
			if passes < keptPasses && (other.Start == 0) == (e.Start == 0) && other.goesBy(at, heading, e.Accuracy) {
				if passes += unlike; e.Context.sameWords(other.Context) && maps.Equal(e.Spec.Attributes, other.Spec.Attributes) {
					passes += 1 - unlike
				}
			}
		}
		if passes < keptPasses {
			return false
		}
	}
	return true
}

// goesBy tells whether e passes a place in a direction, for all that the fixes can tell.
func (e *Experience) goesBy(at geo.Point, heading geo.Heading, accuracy float64) bool {
	for i := 1; i < len(e.Samples); i++ {
		here := e.Samples[i].At
		stride := here.Distance(e.Samples[i-1].At)
		if here.Distance(at) < 1.5*stride+2*math.Hypot(accuracy, e.Accuracy) &&
			(!heading.Known() || headingAt(e.Samples, i, e.Accuracy).Cos(heading) > sameWay) {
			return true
		}
	}
	return false
}

// sameWay is the cosine of the widest angle, 35°, at which two passes are on one road.
const sameWay = 0.82

// headingAt is the direction of travel at sample i, taken over enough ground that the
// jitter of the fixes does not turn it. It is unknown if there is not that much.
func headingAt(samples []Sample, i int, accuracy float64) geo.Heading {
	for reach := 1; reach <= MaxSamples; reach *= 2 {
		from, to := samples[max(0, i-reach)].At, samples[min(len(samples)-1, i+reach)].At
		if from.Distance(to) > 2*accuracy {
			return from.Toward(to)
		}
	}
	return geo.Heading{}
}
