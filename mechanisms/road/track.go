package road

import (
	"cmp"
	"reflect"
	"slices"
)

// track is an unbroken part of a trip: consecutive experiences, joined.
type track struct {
	newest   *Experience
	samples  []Sample // on one clock, which starts at 0
	accuracy float64

	// Filled by read, for the tracks that a fit needs.
	motion     []motion
	speedNoise float64 // density of the speed's white noise, m/s·√s
	scaled     bool    // ground speeds gave the wheel's scale
}

// join sorts experiences into tracks. The result does not depend on their order.
func join(experiences []*Experience) []*track {
	sorted := slices.SortedFunc(slices.Values(experiences), func(a, b *Experience) int {
		return cmp.Or(cmp.Compare(a.Vehicle(), b.Vehicle()), cmp.Compare(a.Trip, b.Trip), cmp.Compare(a.Part, b.Part), a.Compare(b))
	})
	sorted = slices.DeleteFunc(sorted, revised(experiences))
	var tracks []*track
	var t *track
	for _, e := range slices.CompactFunc(sorted, func(a, b *Experience) bool { return a.id == b.id }) {
		if t == nil || !follows(t.newest, e) {
			t = &track{}
			tracks = append(tracks, t)
		}
		before, start := len(t.samples), 0.0
		if before > 0 {
			start = t.samples[before-1].Time
		}
		t.samples = append(t.samples, e.Samples...)
		for i := before; i < len(t.samples); i++ {
			t.samples[i].Time += start
		}
		t.accuracy += (e.Accuracy - t.accuracy) * float64(len(e.Samples)) / float64(len(t.samples))
		t.newest = e
	}
	return tracks
}

func follows(a, b *Experience) bool {
	return a.Trip == b.Trip && a.Part+1 == b.Part && reflect.DeepEqual(a.Spec, b.Spec)
}
