package place_test

import (
	"image"
	"slices"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/place"
	"roadforce/rig/seeded"
	"roadforce/rig/sim"
)

func TestMain(m *testing.M) { seeded.Main(m, 30) }

var town = geo.LatLon{Lat: 46.5, Lon: 6.6}

// shoot returns the pictures at some distances.
func shoot(film *sim.Film, distances []float64) (pictures []*image.Gray) {
	for _, along := range distances {
		pictures = append(pictures, film.At(along))
	}
	return pictures
}

// every returns distances at one step.
func every(step, from, to float64) (distances []float64) {
	for along := from; along < to; along += step {
		distances = append(distances, along)
	}
	return distances
}

func index(pictures []*image.Gray) *place.Index {
	var looks []place.Look
	for _, picture := range pictures {
		looks = append(looks, place.Describe(picture))
	}
	return place.NewIndex(looks)
}

func match(x *place.Index, pictures []*image.Gray) []place.Sighting {
	return slices.Collect(x.Match(slices.Values(pictures), nil))
}

// wind returns the reels of a trip at 5 m/s, over part of a path.
func wind(trip string, path *geo.Path, film *sim.Film, from, to float64) (reels []*place.Reel) {
	w := place.Winder{Trip: trip, Spacing: 1}
	for _, along := range every(1, from, to) {
		reels = append(reels, w.Add(place.Place{At: path.At(along), Heading: path.Heading(along, 1), Accuracy: 0.2, Speed: 5, Look: place.Describe(film.At(along))}))
	}
	return slices.DeleteFunc(append(reels, w.Flush()), func(r *place.Reel) bool { return r == nil })
}
