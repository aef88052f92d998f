package geo

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
)

// Frame is a flat local frame in metres. Its y axis is a quarter turn anticlockwise from its x axis.
type Frame struct {
	Origin LatLon
	// Rotation is the angle of the x axis anticlockwise from east, in degrees.
	Rotation float64
}

// NamedOrigin gives a frame that nobody has surveyed a place of its own, in the empty South
// Pacific. Stored maps lie there, so the place of a name must never change.
func NamedOrigin(name string) LatLon {
	sum := sha256.Sum256([]byte(name))
	share := func(b []byte) float64 { return float64(binary.BigEndian.Uint16(b)) / (1 << 16) }
	return LatLon{Lat: -55 + 20*share(sum[0:]), Lon: -150 + 50*share(sum[2:])}
}

// At returns the place of x and y.
func (f Frame) At(x, y float64) LatLon {
	return f.Origin.Point().Move(f.Origin.Heading(f.Course(0)), x).Move(f.Origin.Heading(f.Course(math.Pi/2)), y).LatLon()
}

// Course turns a yaw, in radians anticlockwise from the x axis, into degrees clockwise from north.
func (f Frame) Course(yaw float64) float64 {
	return math.Mod(math.Mod(90-f.Rotation-yaw/degree, 360)+360, 360)
}

// Round returns the place and the course at some distance round a circle of some length, which
// leaves the origin along the x axis. It stands for a closed track whose shape does not matter.
func (f Frame) Round(length, along float64) (at LatLon, course float64) {
	radius := length / (2 * math.Pi)
	sin, cos := math.Sincos(along / radius)
	return f.At(radius*sin, radius*(1-cos)), f.Course(along / radius)
}
