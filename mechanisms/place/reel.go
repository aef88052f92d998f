package place

import (
	"cmp"
	"encoding/binary"
	"errors"

	"roadforce/mechanisms/geo"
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
