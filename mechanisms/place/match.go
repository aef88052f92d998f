package place

import (
	"image"
	"iter"
)

// Sighting says where one picture of a video was taken.
type Sighting struct {
	// Place is the likeliest in the index, and Confidence the probability of it or of one that is as good as it.
	Place      int
	Confidence float64
}

// Known tells whether the place is recognised.
func (s Sighting) Known() bool { return s.Confidence >= 0.5 }

// Match follows a video through the index, and yields a sighting for each picture, in order.
// Twins tells whether two places that are apart in the index are one on the ground; it may be nil.
//
// Each picture is judged with all before it and some after it, so time grows with the video's
// length and memory does not.
func (x *Index) Match(video iter.Seq[*image.Gray], twins func(a, b int) bool) iter.Seq[Sighting] {
	return func(yield func(Sighting) bool) {
		m := matcher{chain: newChain(x, twins), framing: whole, yield: yield}
		var pictures []*image.Gray
		for picture := range video {
			if pictures = append(pictures, thumbnail(picture)); len(pictures) == batch {
				if !m.take(pictures, hindsight) {
					return
				}
				pictures = pictures[:0]
			}
		}
		m.take(pictures, 0)
	}
}

// Pictures are taken in a batch at a time, and settled once some more have followed them.
const batch, hindsight = 48, 24

type matcher struct {
	*chain
	framing framing
	yield   func(Sighting) bool
	lost    int // batches in a row that were mostly not recognised
}

// take adds pictures and settles all but the last few. It tells whether to go on.
func (m *matcher) take(pictures []*image.Gray, unsettled int) bool {
	// The search for a framing costs as much as five batches, so it is seldom made again.
	const first, seldom = 3, 24
	if len(pictures) > 0 && (len(m.frames) == 0 || m.lost%seldom == first) {
		m.framing = m.reframe(pictures, m.framing)
	}
	for _, picture := range pictures {
		m.forward(m.framing.describe(picture))
	}
	known, sightings := 0, m.settle(len(m.frames)-unsettled)
	for _, s := range sightings {
		if !m.yield(s) {
			return false
		}
		if s.Known() {
			known++
		}
	}
	if m.lost++; 2*known > len(sightings) {
		m.lost = 0
	}
	return true
}
