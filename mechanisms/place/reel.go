package place

import (
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"iter"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/series"
	"roadforce/mechanisms/trail"
)

// Place is what a vehicle saw somewhere.
type Place struct {
	At      geo.Point
	Heading geo.Heading
	// Accuracy is that of the position, in metres, and Speed the vehicle's there.
	Accuracy, Speed float64
	Look            Look
}

// Slowest is the speed in m/s below which a vehicle's heading is in doubt, so that no place is kept.
const Slowest = 0.1

// sameWay is the cosine of the widest angle between two headings that give much the same view.
const sameWay = 0.7

// Near tells whether two places may be one, where places are kept some metres apart.
func (p *Place) Near(q *Place, spacing float64) bool {
	return p.At.Distance(q.At) < 2*(spacing+max(p.Accuracy, q.Accuracy)) && p.Heading.Cos(q.Heading) > sameWay
}

// Reel is the places of one pass through one map tile, in order. It has one or more.
type Reel struct {
	// Trips sort by their age, and a trip's parts count up.
	Trip   string
	Part   int
	Places []Place
}

// Tile is where the reel lies.
func (r *Reel) Tile() geo.Tile { return geo.TileAt(r.Places[0].At.LatLon()) }

// Compare puts the older reel first.
func (r *Reel) Compare(other *Reel) int {
	return cmp.Or(cmp.Compare(r.Trip, other.Trip), cmp.Compare(r.Part, other.Part))
}

// stored is a place in the map's file. docs/store.md describes it.
type stored struct {
	Lat, Lon                float64
	Course, Accuracy, Speed float32
	Look                    Look
}

// Encode returns the bytes of a reel's places.
func Encode(places []Place) []byte {
	records := make([]stored, len(places))
	for i, p := range places {
		at := p.At.LatLon()
		records[i] = stored{at.Lat, at.Lon, float32(at.Course(p.Heading)), float32(p.Accuracy), float32(p.Speed), p.Look}
	}
	data, _ := binary.Append(nil, binary.BigEndian, records) // their size is fixed
	return data
}

// Decode is the inverse of Encode.
func Decode(data []byte) ([]Place, error) {
	records := make([]stored, len(data)/binary.Size(stored{}))
	if n, err := binary.Decode(data, binary.BigEndian, records); err != nil || n != len(data) || n == 0 {
		return nil, errors.New("no whole number of places")
	}
	places := make([]Place, len(records))
	for i, r := range records {
		at := geo.LatLon{Lat: r.Lat, Lon: r.Lon}
		if !at.Valid() || !(r.Accuracy >= 0 && r.Speed >= 0 && r.Course >= -360 && r.Course <= 360) {
			return nil, errors.New("a place is nowhere")
		}
		places[i] = Place{at.Point(), at.Heading(float64(r.Course)), float64(r.Accuracy), float64(r.Speed), r.Look}
	}
	return places, nil
}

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

// Retain says whether a new reel shows anything that those of its tile do not, and if so, which of
// those it makes needless. A road that is driven daily thus costs no writing, and keeps a few of its
// appearances, such as by day and by night.
func Retain(held []*Reel, fresh *Reel, spacing float64) (keep bool, needless []*Reel) {
	const (
		beyond      = 0.12 // how much more alike than two places are by chance
		further     = 8    // places
		appearances = 3
		most        = 64 // reels in a tile
	)
	near := func(p *Place, r *Reel, least float32) bool {
		return slices.ContainsFunc(r.Places, func(q Place) bool { return p.Near(&q, spacing) && (least < 0 || p.Look.resembles(&q.Look) > least) })
	}
	// shown tells whether nearly every place of a reel is in enough others.
	shown := func(r *Reel, others []*Reel, enough int, least float32) bool {
		missed := 0
		for i := 0; i < len(r.Places) && 20*missed <= len(r.Places); i++ {
			found := 0
			for k := 0; k < len(others) && found < enough; k++ {
				if near(&r.Places[i], others[k], least) {
					found++
				}
			}
			if found < enough {
				missed++
			}
		}
		return 20*missed <= len(r.Places)
	}
	chance := make([]float64, len(fresh.Places))
	for i := range chance {
		chance[i] = float64(fresh.Places[i].Look.resembles(&fresh.Places[(i+further)%len(chance)].Look))
	}
	if shown(fresh, held, 1, float32(min(0.5, max(0, series.Median(chance))+beyond))) {
		return false, nil
	}
	kept := []*Reel{fresh}
	for _, r := range slices.Backward(slices.SortedFunc(slices.Values(held), (*Reel).Compare)) {
		if len(kept) == most || shown(r, kept, appearances, -1) {
			needless = append(needless, r)
		} else {
			kept = append(kept, r)
		}
	}
	return true, needless
}
