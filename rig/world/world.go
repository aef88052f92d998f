// Package world renders what a camera sees among upright, textured walls on a flat floor. It casts rays
// in the plan alone, so that a frame is cheap enough to take one at every step of a simulation.
package world

import "math"

// Point is a place on the floor, in metres.
type Point struct{ X, Y float64 }

// Distance is how far away q is.
func (p Point) Distance(q Point) float64 { return math.Hypot(q.X-p.X, q.Y-p.Y) }

// Towards returns the point that lies a share of the way to q.
func (p Point) Towards(q Point, share float64) Point {
	return Point{p.X + share*(q.X-p.X), p.Y + share*(q.Y-p.Y)}
}

// Pose is where a camera stands and which way it looks, in radians anticlockwise from +X.
type Pose struct {
	At      Point
	Heading float64
}

// Point returns the place that lies so many metres ahead and to the left.
func (p Pose) Point(ahead, left float64) Point {
	sin, cos := math.Sincos(p.Heading)
	return Point{p.At.X + ahead*cos - left*sin, p.At.Y + ahead*sin + left*cos}
}

// Wall stands on the floor, has no thickness, and looks the same from both sides.
type Wall struct {
	From, To Point
	Height   float64
	// Texture is measured along from From. Nil is plain grey.
	Texture Texture
}

// Distance is how far p is from the nearest part of the wall.
func (w Wall) Distance(p Point) float64 {
	dx, dy := w.To.X-w.From.X, w.To.Y-w.From.Y
	if dx == 0 && dy == 0 {
		return p.Distance(w.From)
	}
	share := ((p.X-w.From.X)*dx + (p.Y-w.From.Y)*dy) / (dx*dx + dy*dy)
	return p.Distance(w.From.Towards(w.To, min(max(share, 0), 1)))
}

// World may be seen by several goroutines at once. Set its fields before the first frame.
type World struct {
	// Sight is the distance in metres at which everything has faded into haze. New sets 60.
	Sight float64
	// Floor gives the floor's brightness, from 0 to 1. Nil is plain. It is not filtered, so keep it coarse.
	Floor func(Point) float64

	surfaces []surface
}

// New builds a world. A wall's texture is sampled when it first comes into sight, and then takes 1.6 kB a square metre.
func New(walls []Wall) *World {
	w := &World{Sight: 60}
	for _, wall := range walls {
		if wall.From != wall.To && wall.Height > 0 {
			w.surfaces = append(w.surfaces, newSurface(wall))
		}
	}
	return w
}
