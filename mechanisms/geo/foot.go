package geo

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Foot is the place on a path that is closest to some point.
type Foot struct {
	Along  float64 // distance along the path, m
	Offset float64 // distance from the point, m
}

// foot drops q on segment i. Past the ends of an open path it drops q on their extensions.
func (p *Path) foot(q Point, i int) Foot {
	a, b, length := p.points[i], p.points[i+1], p.along[i+1]-p.along[i]
	x := r3.Dot(a.to(q), a.to(b)) / length
	if p.closed || i > 0 {
		x = max(x, 0)
	}
	if p.closed || i < len(p.points)-2 {
		x = min(x, length)
	}
	return Foot{Along: p.along[i] + x, Offset: q.Distance(a.Between(b, x/length))}
}

// Project returns the foot of q on the stretch within reach of distance near.
// Where that stretch doubles back, it takes the leg that near is on, unless q is clearly on the
// other. On a closed path the foot is on the same lap as near.
func (p *Path) Project(q Point, near, reach float64) Foot {
	// With a pull toward near, the best place falls a fifth short of the foot on its leg.
	leg := p.nearest(q, near, reach, 0.5).Along
	return p.nearest(q, leg, min(reach, 0.3*math.Abs(leg-near)), 0)
}

// nearest returns the foot with the least offset, counting pull metres for each that it is from near.
func (p *Path) nearest(q Point, near, reach, pull float64) (best Foot) {
	if p.closed {
		reach = min(reach, p.Length()/2)
	}
	start := p.Wrap(near - reach)
	lap := near - reach - start
	least := math.Inf(1)
	for i := p.segment(start); ; {
		f := p.foot(q, i)
		f.Along += lap
		if away := pull * (f.Along - near); f.Offset*f.Offset+away*away < least {
			best, least = f, f.Offset*f.Offset+away*away
		}
		if i++; i == len(p.points)-1 {
			if !p.closed {
				return best
			}
			i, lap = 0, lap+p.Length()
		}
		if lap+p.along[i] > near+reach {
			return best
		}
	}
}

// Approaches calls visit, in order, with the foot of q at each place where the path
// draws near it, to within radius, and then away again.
func (p *Path) Approaches(q Point, radius float64, visit func(Foot)) {
	// A recorded path wobbles; only a retreat by this much separates two approaches.
	wobble := radius / 4
	best, crest, nearing := Foot{Offset: math.Inf(1)}, 0.0, true
	for i := 0; i < len(p.points)-1; {
		f, leaves := p.foot(q, i), q.Distance(p.points[i+1])
		if f.Along < -radius || f.Along > p.Length()+radius {
			f.Offset = math.Inf(1)
		}
		if !nearing && f.Offset < crest-wobble {
			nearing = true
		}
		if nearing && f.Offset < best.Offset {
			best = f
		}
		if nearing && best.Offset <= radius && leaves > best.Offset+wobble {
			visit(best)
			best, crest, nearing = Foot{Offset: math.Inf(1)}, 0, false
		}
		crest = max(crest, leaves)
		// The path cannot come within radius in fewer metres than it now is too far off.
		if i++; leaves > radius+wobble {
			nearing = true
			if skip := p.along[i] + leaves - radius; skip > p.Length() {
				break
			} else if skip > p.along[min(i+1, len(p.along)-1)] {
				i = p.segment(skip)
			}
		}
	}
	if best.Offset <= radius {
		visit(best)
	}
}
