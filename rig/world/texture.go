package world

import "math"

// Texture gives a wall's brightness, from 0 to 1, at so many metres along it and up from the floor.
type Texture func(along, up float64) float64

// From returns the part of a texture that starts so many metres along, so that one can run on over many walls.
func (t Texture) From(start float64) Texture {
	return func(along, up float64) float64 { return t(start+along, up) }
}

// Repeated returns the first period metres of a texture, over and over.
func (t Texture) Repeated(period float64) Texture {
	return func(along, up float64) float64 { return t(along-period*math.Floor(along/period), up) }
}

// Mottled never repeats. Its strongest features are about grain metres across, with larger and smaller ones over them.
func Mottled(seed uint64, grain float64) Texture {
	// The sizes are not multiples of each other, so that no lattice shows. The weights use most of the range and seldom clip.
	octaves := [...]struct{ size, weight float64 }{{3.1, 0.4}, {1, 0.65}, {0.37, 0.3}}
	return func(along, up float64) float64 {
		brightness := 0.5
		for i, o := range octaves {
			size := grain * o.size
			brightness += o.weight * (valueNoise(mix(mix(seed)+uint64(i)), along/size, up/size) - 0.5)
		}
		return min(max(brightness, 0), 1)
	}
}

// valueNoise runs smoothly between values from 0 to 1 that are drawn at whole x and y.
func valueNoise(seed uint64, x, y float64) float64 {
	left, below := math.Floor(x), math.Floor(y)
	corner := func(dx, dy int64) float64 {
		return float64(uint32(mix(seed+uint64(int64(left)+dx)<<24+uint64(int64(below)+dy)))) / (1 << 32)
	}
	ease := func(from, to, t float64) float64 { return from + (to-from)*t*t*(3-2*t) }
	return ease(ease(corner(0, 0), corner(1, 0), x-left), ease(corner(0, 1), corner(1, 1), x-left), y-below)
}

// mix scrambles bits, with the constants of SplitMix64.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
