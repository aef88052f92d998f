package geo

import (
	"errors"
	"math"
	"slices"
)

// longestSegment keeps a straight segment within a millimetre of the curved ground.
const longestSegment = 200.0

// Path is a line over the ground, addressed by the distance along it. It is immutable,
// and no method but Slice allocates.
//
// An open path goes on straight past both ends. On a closed one, distances wrap round.
type Path struct {
	points []Point
	along  []float64 // distance to each point, strictly increasing
	closed bool
}

// NewPath joins points in order, and the last to the first if closed is set. It also
// returns the distance along the path of each point given.
func NewPath(points []Point, closed bool) (*Path, []float64, error) {
	p := &Path{closed: closed}
	along := make([]float64, len(points))
	for i, point := range points {
		p.extend(point)
		along[i] = p.Length()
	}
	if len(p.points) < 2 {
		return nil, nil, errors.New("a path needs at least two different points")
	}
	if closed {
		p.extend(points[0])
	}
	return p, along, nil
}

func (p *Path) extend(to Point) {
	if len(p.points) == 0 {
		p.points, p.along = append(p.points, to), append(p.along, 0)
		return
	}
	from := p.points[len(p.points)-1]
	switch d := from.Distance(to); {
	case d > longestSegment:
		p.extend(from.Between(to, 0.5).LatLon().Point())
		p.extend(to)
	case d > 1e-6:
		p.points, p.along = append(p.points, to), append(p.along, p.Length()+d)
	}
}

// Length is in metres, once round if the path is closed.
func (p *Path) Length() float64 { return p.along[len(p.along)-1] }

// Points returns points from which NewPath makes the same path. They must not be changed.
func (p *Path) Points() []Point { return p.points }

// Closed tells whether the path is a loop.
func (p *Path) Closed() bool { return p.closed }

// Wrap brings a distance into the first lap of a closed path.
func (p *Path) Wrap(s float64) float64 {
	if !p.closed {
		return s
	}
	return s - math.Floor(s/p.Length())*p.Length()
}

// segment returns the index of the segment that holds s, or the nearest one.
func (p *Path) segment(s float64) int {
	// Most paths have evenly spaced points, so a guess is often right or next to it.
	if guess := s / p.Length() * float64(len(p.along)-1); guess >= 1 && guess < float64(len(p.along)-2) {
		for i := int(guess) - 1; i <= int(guess)+1; i++ {
			if p.along[i] <= s && s < p.along[i+1] {
				return i
			}
		}
	}
	i, exact := slices.BinarySearch(p.along, s)
	if !exact {
		i--
	}
	return max(0, min(len(p.points)-2, i))
}

// At returns the point at distance s.
func (p *Path) At(s float64) Point {
	s = p.Wrap(s)
	i := p.segment(s)
	return p.points[i].Between(p.points[i+1], (s-p.along[i])/(p.along[i+1]-p.along[i]))
}

// Heading returns the direction of travel at s, taken over reach metres on either
// side so that a recorded path's jitter does not turn it.
func (p *Path) Heading(s, reach float64) Heading {
	if p.closed {
		reach = min(reach, p.Length()/8)
		return p.At(s - reach).Toward(p.At(s + reach))
	}
	s = max(0, min(p.Length(), s))
	return p.At(max(0, s-reach)).Toward(p.At(min(p.Length(), s+reach)))
}

// Slice returns the open path between two distances, with from < to.
func (p *Path) Slice(from, to float64) *Path {
	out := &Path{}
	out.extend(p.At(from))
	lap := from - p.Wrap(from)
	for i := p.segment(from-lap) + 1; lap+p.along[i] < to; i++ {
		if lap+p.along[i] > from {
			out.extend(p.points[i])
		}
		if i == len(p.points)-1 {
			if !p.closed {
				break
			}
			i, lap = 0, lap+p.Length()
		}
	}
	out.extend(p.At(to))
	return out
}
