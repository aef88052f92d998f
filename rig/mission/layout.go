package mission

import (
	"math"
	"slices"

	"roadforce/rig/world"
)

// All lengths are in metres.
const (
	wallHeight = 3
	// A passage is two and a half bodies wide.
	passageWidth, passageLength = 5 * bodyRadius, 1.5
	// The demonstrator keeps to the middle of the ledge.
	ledgeWidth    = 1.8
	thicketRadius = 0.9
)

func at(x, y float64) world.Point { return world.Point{X: x, Y: y} }

// box is an upright rectangle in the plan.
type box struct{ low, high world.Point }

func newBox(a, b world.Point) box {
	return box{at(min(a.X, b.X), min(a.Y, b.Y)), at(max(a.X, b.X), max(a.Y, b.Y))}
}

func (b box) holds(p world.Point) bool {
	return b.low.X <= p.X && p.X <= b.high.X && b.low.Y <= p.Y && p.Y <= b.high.Y
}

// outline goes once round, from the lowest corner and along X.
func (b box) outline() []world.Point {
	return []world.Point{b.low, at(b.high.X, b.low.Y), b.high, at(b.low.X, b.high.Y), b.low}
}

// build joins corners with walls, each with a pattern of its own.
func (m *Mission) build(d dice, corners ...world.Point) {
	for i, to := range corners[1:] {
		m.walls = append(m.walls, world.Wall{From: corners[i], To: to, Height: wallHeight, Texture: world.Mottled(d.Uint64(), d.between(0.4, 0.8))})
	}
}

// layPassages makes three rooms in a row, joined by passages on opposite sides.
func (m *Mission) layPassages(d dice) {
	m.bounds = box{at(0, -6), at(27, 6)}
	m.build(d, m.bounds.outline()...)
	corners := []world.Point{at(1.5, d.between(-3, 3))}
	side := d.sign()
	for _, x := range []float64{d.between(7, 8.5), d.between(17, 18.5)} {
		y, out := side*d.between(1, 3.5), x+passageLength
		for _, edge := range []float64{-1, 1} {
			jamb := y + edge*passageWidth/2
			m.build(d, at(x, 6*edge), at(x, jamb), at(out, jamb), at(out, 6*edge))
		}
		corners = append(corners, at(x-2.2, y), at(x, y), at(out, y), at(out+2.2, y))
		side = -side
	}
	m.route = rounded(append(corners, at(d.between(24, 25), d.between(-4, 4))))
}

// layLedge makes two yards, joined by a ledge between a hazard and a wall whose pattern repeats.
// Haze hides both ends from the middle, so that there the views repeat too.
func (m *Mission) layLedge(d dice) {
	side, from := d.sign(), 6.0
	to := from + d.between(16, 20)
	m.sight, m.bounds = 10, newBox(at(0, 0), at(to+6, 9*side))
	pattern := world.Mottled(d.Uint64(), 0.4).Repeated(d.between(1.5, 2.5))
	m.walls = []world.Wall{
		{From: at(0, 0), To: at(to+6, 0), Height: wallHeight, Texture: pattern},
		{From: at(from, 9*side), To: at(to, 9*side), Height: wallHeight},
	}
	m.build(d, at(0, 0), at(0, 9*side), at(from, 9*side))
	m.build(d, at(to+6, 0), at(to+6, 9*side), at(to, 9*side))
	m.hazards = []box{newBox(at(from, ledgeWidth*side), at(to, 9*side))}
	y := side * ledgeWidth / 2
	m.route = rounded([]world.Point{
		at(1.2, side*d.between(2, 5)), at(from-2, y), at(from, y), at(to, y), at(to+2.5, y), at(to+d.between(3, 4.5), side*d.between(4, 7)),
	})
}

// layThickets makes a hall of pillars with a zigzag route, which goes through a thicket on each of three legs.
func (m *Mission) layThickets(d dice) {
	m.bounds = box{at(0, -6), at(27, 6)}
	m.build(d, m.bounds.outline()...)
	corners, side := []world.Point{at(1.5, d.between(-2, 2))}, d.sign()
	for _, x := range []float64{5, 11, 17, 23} {
		corners = append(corners, at(x+d.between(-0.7, 0.7), side*d.between(0.5, 3)))
		side = -side
	}
	for leg := 1; leg <= 3; leg++ {
		m.thickets = append(m.thickets, thicket{corners[leg].Towards(corners[leg+1], 0.5)})
	}
	last := corners[len(corners)-1]
	m.route = rounded(append(corners, at(last.X+1.8, last.Y+d.between(-1.5, 1.5))))
	// The clearance keeps a pillar's corner a metre from the route.
	const pillars, half, clearance = 16, 0.5, 1.7
	for placed := 0; placed < pillars; {
		centre := at(d.between(1, 26), d.between(-5, 5))
		if !slices.ContainsFunc(m.route, func(p world.Point) bool { return p.Distance(centre) < clearance }) {
			m.build(d, box{at(centre.X-half, centre.Y-half), at(centre.X+half, centre.Y+half)}.outline()...)
			placed++
		}
	}
}

// thicket is a round patch of tall stalks. A body can push through it, slowly.
type thicket struct{ centre world.Point }

func (t thicket) stalks(d dice) []world.Wall {
	// So many, so wide, hide about four fifths of what lies behind the middle.
	const count, width = 24, 0.15
	stalks := make([]world.Wall, count)
	for i := range stalks {
		foot := world.Pose{At: t.centre, Heading: d.between(0, 2*math.Pi)}.Point(thicketRadius*math.Sqrt(d.Float64()), 0)
		blade := world.Pose{At: foot, Heading: d.between(0, math.Pi)}
		stalks[i] = world.Wall{From: blade.Point(-width/2, 0), To: blade.Point(width/2, 0), Height: d.between(1.8, 2.4), Texture: world.Mottled(d.Uint64(), 0.5)}
	}
	return stalks
}

// rounded cuts a line's corners again and again, by Chaikin's rule, until it is a curve.
func rounded(line []world.Point) []world.Point {
	for range 6 {
		cut := []world.Point{line[0]}
		for i, to := range line[1:] {
			cut = append(cut, line[i].Towards(to, 0.25), line[i].Towards(to, 0.75))
		}
		cut = append(cut, line[len(line)-1])
		line = cut
	}
	return line
}
