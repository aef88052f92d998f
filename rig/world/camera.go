package world

import (
	"cmp"
	"image"
	"math"
	"math/rand/v2"
	"slices"
)

// Camera is a level pinhole camera with square pixels.
type Camera struct {
	Width, Height int
	// FieldOfView is from side to side, in radians, and less than π.
	FieldOfView float64
	// Elevation is the height above the floor, in metres.
	Elevation float64
	// Light multiplies every brightness: 1 is daylight, and 0 is darkness.
	Light float64
	// Noise is each pixel's standard deviation, as a share of white.
	Noise float64
}

const (
	// raysPerPixel softens the upright edges of walls, which the textures' filter does not reach.
	raysPerPixel = 2
	// nearest is the depth in metres inside which nothing is drawn.
	nearest = 0.01

	// Brightnesses, set apart so that the foot and the top of a wall show.
	floorBrightness, hazeBrightness, skyBrightness = 0.3, 0.5, 0.75
)

// hit is where a ray meets a wall, in metres.
type hit struct {
	surface      *surface
	depth, along float64
	// spread is the length of wall that the ray stands for.
	spread float64
}

// shot is one frame's geometry.
type shot struct {
	*World
	Camera
	pose  Pose
	focal float64 // in pixels
}

// See renders a frame. With nil for noise, it has none.
func (w *World) See(c Camera, p Pose, noise *rand.Rand) *image.Gray {
	s := shot{w, c, p, float64(c.Width) / 2 / math.Tan(c.FieldOfView/2)}
	frame := image.NewGray(image.Rect(0, 0, c.Width, c.Height))
	hits := s.cast()
	column, sum := make([]float64, c.Height), make([]float64, c.Height)
	for x := range c.Width {
		clear(sum)
		for ray := x * raysPerPixel; ray < (x+1)*raysPerPixel; ray++ {
			s.background(column, ray)
			for _, h := range slices.Backward(s.visible(hits[ray])) {
				s.paint(column, h)
			}
			for y, brightness := range column {
				sum[y] += brightness
			}
		}
		for y := range sum {
			brightness := sum[y] / raysPerPixel * c.Light
			if noise != nil {
				brightness += c.Noise * noise.NormFloat64()
			}
			frame.Pix[y*frame.Stride+x] = uint8(min(max(int(brightness*255+0.5), 0), 255))
		}
	}
	return frame
}

// slope is how far a ray goes to the left for each metre ahead.
func (s shot) slope(ray int) float64 {
	return (float64(s.Width)/2 - (float64(ray)+0.5)/raysPerPixel) / s.focal
}

// cast returns the walls that each ray meets.
func (s shot) cast() [][]hit {
	hits := make([][]hit, s.Width*raysPerPixel)
	const usual = 4 // hits a ray, which share one allocation
	room := make([]hit, usual*len(hits))
	for ray := range hits {
		hits[ray] = room[usual*ray:][:0:usual]
	}
	sin, cos := math.Sincos(s.pose.Heading)
	// In the camera's frame, X is ahead and Y is to the left.
	local := func(p Point) Point {
		dx, dy := p.X-s.pose.At.X, p.Y-s.pose.At.Y
		return Point{dx*cos + dy*sin, dy*cos - dx*sin}
	}
	for i := range s.surfaces {
		wall := &s.surfaces[i]
		if reach := s.Sight + wall.length/2; math.Abs(wall.middle.X-s.pose.At.X) > reach || math.Abs(wall.middle.Y-s.pose.At.Y) > reach {
			continue
		}
		from, to := local(wall.From), local(wall.To)
		if max(from.X, to.X) <= nearest {
			continue
		}
		a, b := s.rayThrough(from, to), s.rayThrough(to, from)
		dx, dy := (to.X-from.X)/wall.length, (to.Y-from.Y)/wall.length
		for ray := min(a, b); ray < max(a, b); ray++ {
			slope := s.slope(ray)
			slant := dy - slope*dx
			along := (slope*from.X - from.Y) / slant
			if depth := from.X + along*dx; depth > 0 && depth < s.Sight {
				spread := min(depth/math.Abs(slant)/(s.focal*raysPerPixel), wall.length)
				hits[ray] = append(hits[ray], hit{wall, depth, along, spread})
			}
		}
	}
	return hits
}

// rayThrough returns the first ray to the right of a wall's end, once what is behind the camera has been cut off.
func (s shot) rayThrough(end, other Point) int {
	if end.X < nearest {
		end = end.Towards(other, (nearest-end.X)/(other.X-end.X))
	}
	x := float64(s.Width)/2 - s.focal*end.Y/end.X
	return int(min(max(x, 0), float64(s.Width))*raysPerPixel + 0.5)
}

// visible keeps the hits that show above all nearer ones, nearest first.
func (s shot) visible(hits []hit) []hit {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.depth, b.depth) })
	shown, skyline := hits[:0], math.Inf(-1)
	for _, h := range hits {
		if top := (h.surface.Height - s.Elevation) / h.depth; top > skyline {
			shown, skyline = append(shown, h), top
		}
	}
	return shown
}

// background fills a column with the sky and the floor.
func (s shot) background(column []float64, ray int) {
	var direction Point
	if s.Floor != nil {
		direction = Pose{Heading: s.pose.Heading}.Point(1, s.slope(ray))
	}
	for y := range column {
		drop := float64(y) + 0.5 - float64(s.Height)/2
		if drop <= 0 {
			column[y] = skyBrightness
			continue
		}
		depth, brightness := s.Elevation*s.focal/drop, floorBrightness
		if s.Floor != nil {
			brightness = s.Floor(Point{s.pose.At.X + depth*direction.X, s.pose.At.Y + depth*direction.Y})
		}
		column[y] = brightness + (hazeBrightness-brightness)*s.haze(depth)
	}
}

// paint draws a wall over a column.
func (s shot) paint(column []float64, h hit) {
	strip := h.surface.table().strip(h.along-h.spread/2, h.along+h.spread/2)
	metresPerPixel, haze := h.depth/s.focal, s.haze(h.depth)
	foot := float64(s.Height)/2 + s.Elevation/metresPerPixel
	top := foot - h.surface.Height/metresPerPixel
	first, end := int(max(top, 0)), int(math.Ceil(min(foot, float64(s.Height))))
	for y := first; y < end; y++ {
		upper, lower := float64(y), float64(y+1)
		if y == first || y == end-1 {
			upper, lower = max(upper, top), min(lower, foot)
		}
		brightness := strip.mean((foot-lower)*metresPerPixel, (foot-upper)*metresPerPixel)
		brightness += (hazeBrightness - brightness) * haze
		column[y] += (brightness - column[y]) * (lower - upper)
	}
}

// haze is the share of what lies at a depth that is lost.
func (s shot) haze(depth float64) float64 {
	if depth >= s.Sight {
		return 1
	}
	return depth * depth / (s.Sight * s.Sight)
}
