package place

import (
	"image"
	"iter"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/trail"
)

// Winder cuts what a vehicle sees on one trip into reels.
type Winder struct {
	Trip string
	// Spacing is how far apart places are kept, in metres.
	Spacing float64

	parts  int
	places []Place
}

// Due tells whether the vehicle has come far enough for another place.
func (w *Winder) Due(at geo.Point) bool {
	// Pictures come when they do, so places would otherwise be too far apart on average.
	const early = 0.8
	return len(w.places) == 0 || at.Distance(w.places[len(w.places)-1].At) >= early*w.Spacing
}

// Add takes the next place, and returns a reel if that ends one.
func (w *Winder) Add(p Place) (done *Reel) {
	const longest = 1024 // places, which is 300 kB
	if !w.Due(p.At) || p.Look.Blank() {
		return nil
	}
	if n := len(w.places); n == longest || n > 0 && geo.TileAt(p.At.LatLon()) != geo.TileAt(w.places[0].At.LatLon()) {
		done = w.Flush()
	}
	w.places = append(w.places, p)
	return done
}

// Along returns the reels of a video that was taken on a drive, at some pictures a second from some time on.
func (w *Winder) Along(drive *trail.Trail, video iter.Seq[*image.Gray], start, rate float64) (reels []*Reel) {
	keep := func(r *Reel) {
		if r != nil {
			reels = append(reels, r)
		}
	}
	n := 0
	for picture := range video {
		odometer, speed, known := drive.When(start + float64(n)/rate)
		if n++; known && speed > Slowest && w.Due(drive.At(odometer)) {
			heading := drive.At(odometer - drive.Reach()/2).Toward(drive.At(odometer + drive.Reach()/2))
			keep(w.Add(Place{drive.At(odometer), heading, drive.Accuracy, speed, Describe(picture)}))
		}
	}
	keep(w.Flush())
	return reels
}

// Flush ends the reel that is under way, and returns it if there is one.
func (w *Winder) Flush() *Reel {
	if len(w.places) == 0 {
		return nil
	}
	r := &Reel{w.Trip, w.parts, w.places}
	w.parts, w.places = w.parts+1, nil
	return r
}
