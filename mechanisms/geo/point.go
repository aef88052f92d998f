// Package geo places points, paths and map tiles on the globe.
//
// Geometry is done in earth-centred Cartesian metres, so the poles and the date
// line are no special cases.
package geo

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// The WGS 84 ellipsoid.
const (
	equatorRadius = 6378137.0
	eccentricity2 = 6.69437999014e-3
)

const degree = math.Pi / 180

// LatLon is a WGS 84 position in degrees.
type LatLon struct{ Lat, Lon float64 }

// Valid tells whether l names a place on the globe.
func (l LatLon) Valid() bool { return math.Abs(l.Lat) <= 90 && math.Abs(l.Lon) <= 180 }

// Point returns l on the surface of the ellipsoid.
func (l LatLon) Point() Point {
	sinLat, cosLat := math.Sincos(l.Lat * degree)
	sinLon, cosLon := math.Sincos(l.Lon * degree)
	n := equatorRadius / math.Sqrt(1-eccentricity2*sinLat*sinLat)
	return Point{X: n * cosLat * cosLon, Y: n * cosLat * sinLon, Z: n * (1 - eccentricity2) * sinLat}
}

// Heading returns the direction at l of a course in degrees clockwise from north.
func (l LatLon) Heading(course float64) Heading {
	sinLat, cosLat := math.Sincos(l.Lat * degree)
	sinLon, cosLon := math.Sincos(l.Lon * degree)
	east, north := math.Sincos(course * degree)
	return Heading{
		X: -east*sinLon - north*sinLat*cosLon,
		Y: east*cosLon - north*sinLat*sinLon,
		Z: north * cosLat,
	}
}

// Course is the inverse of Heading.
func (l LatLon) Course(h Heading) float64 {
	return math.Mod(math.Atan2(h.Cos(l.Heading(90)), h.Cos(l.Heading(0)))/degree+360, 360)
}

// Point is a place on, or very near, the surface of the ellipsoid.
type Point r3.Vec

// LatLon returns the point's position in degrees.
func (p Point) LatLon() LatLon {
	return LatLon{
		Lat: math.Atan2(p.Z, (1-eccentricity2)*math.Hypot(p.X, p.Y)) / degree,
		Lon: math.Atan2(p.Y, p.X) / degree,
	}
}

// Distance is the straight line to q in metres. It is within 1 mm of the distance
// over the ground up to 10 km.
func (p Point) Distance(q Point) float64 {
	return math.Sqrt(r3.Norm2(p.to(q)))
}

// Toward returns the direction to q, which is unknown if the points coincide.
func (p Point) Toward(q Point) Heading {
	d := p.Distance(q)
	if d == 0 {
		return Heading{}
	}
	return Heading(r3.Scale(1/d, p.to(q)))
}

// Move returns the point that lies some metres along h.
func (p Point) Move(h Heading, metres float64) Point {
	return Point(r3.Add(r3.Vec(p), r3.Scale(metres, r3.Vec(h))))
}

// Shift moves the point as far, and the same way, as from one place to another.
func (p Point) Shift(from, to Point) Point { return Point(r3.Add(r3.Vec(p), from.to(to))) }

// Between returns the point a fraction of the way to q.
func (p Point) Between(q Point, fraction float64) Point {
	return Point(r3.Add(r3.Vec(p), r3.Scale(fraction, p.to(q))))
}

func (p Point) to(q Point) r3.Vec { return r3.Sub(r3.Vec(q), r3.Vec(p)) }

// Heading is a unit vector along the ground. The zero Heading is unknown.
type Heading r3.Vec

// Known tells whether h points anywhere.
func (h Heading) Known() bool { return h != Heading{} }

// Cos is the cosine of the angle between two headings: 1 along, -1 against, and 0
// across or if either is unknown.
func (h Heading) Cos(other Heading) float64 { return r3.Dot(r3.Vec(h), r3.Vec(other)) }

// Bisect returns the direction halfway between two headings, or the known one.
func (h Heading) Bisect(other Heading) Heading {
	return Point{}.Toward(Point(r3.Add(r3.Vec(h), r3.Vec(other))))
}

// Reversed returns the opposite direction.
func (h Heading) Reversed() Heading { return Heading(r3.Scale(-1, r3.Vec(h))) }

// Angle is the angle between two known headings, in radians.
func (h Heading) Angle(other Heading) float64 {
	return math.Atan2(math.Sqrt(r3.Norm2(r3.Cross(r3.Vec(h), r3.Vec(other)))), h.Cos(other))
}
