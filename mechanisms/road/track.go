package road

import (
	"cmp"
	"reflect"
	"slices"
)

// track is an unbroken part of a trip: consecutive experiences, joined.
type track struct {
	parts    []*Experience
	newest   *Experience
	samples  []Sample // on one clock, which starts at 0
	start    float64  // the Unix time of that, or 0 if it is unknown
	accuracy float64
	// automatic says that the daemon drove some of it.
	automatic bool

	// Filled by read, for the tracks that a fit needs.
	motion     []motion
	slides     []Slide
	speedNoise float64 // density of the speed's white noise, m/s·√s
	scaled     bool    // ground speeds gave the wheel's scale
}

// join sorts experiences into tracks. The result does not depend on their order.
func join(experiences []*Experience) []*track {
	sorted := slices.SortedFunc(slices.Values(experiences), func(a, b *Experience) int {
		return cmp.Or(cmp.Compare(a.Vehicle(), b.Vehicle()), cmp.Compare(a.Trip, b.Trip), cmp.Compare(a.Part, b.Part), a.Compare(b))
	})
	sorted = slices.DeleteFunc(sorted, revised(experiences))
	sorted = slices.CompactFunc(sorted, func(a, b *Experience) bool { return a.id == b.id })
	var tracks []*track
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && follows(sorted[n-1], sorted[n]) {
			n++
		}
		tracks, sorted = append(tracks, newTrack(sorted[:n])), sorted[n:]
	}
	return tracks
}

func newTrack(parts []*Experience) *track {
	t, size := &track{parts: parts, newest: parts[len(parts)-1], start: parts[0].Start}, 0
	for _, e := range parts {
		size, t.automatic = size+len(e.Samples), t.automatic || e.Automatic
	}
	t.samples = make([]Sample, 0, size)
	start := 0.0
	for _, e := range parts {
		for _, s := range e.Samples {
			s.Time += start
			t.samples = append(t.samples, s)
		}
		start = t.samples[len(t.samples)-1].Time
		t.accuracy += (e.Accuracy - t.accuracy) * float64(len(e.Samples)) / float64(len(t.samples))
	}
	return t
}

// timeOf returns the Unix time of a sample, or 0 if it is unknown.
func (t *track) timeOf(sample int) float64 {
	if t.start == 0 {
		return 0
	}
	return t.start + t.samples[sample].Time
}

func follows(a, b *Experience) bool {
	return a.Trip == b.Trip && a.Part+1 == b.Part && a.use == b.use && reflect.DeepEqual(a.Spec, b.Spec)
}
