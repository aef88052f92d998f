package mission

import (
	"errors"
	"image"
	"math"
	"slices"

	"roadforce/mechanisms/seek"
	"roadforce/rig/world"
)

// cellSize is the body's width, so that no move to a neighbour can cross a wall unfelt, and a diagonal one is about a full step.
const cellSize = 2 * bodyRadius

// sweeper searches a grid by touch.
type sweeper struct {
	*body
	origin world.Point
	at     image.Point
	// swept cells have been near enough for the goal to be noticed there.
	swept, blocked map[image.Point]bool
	// barred holds the diagonal moves that failed, which says less than that a cell is blocked.
	barred     map[[2]image.Point]bool
	neighbours []image.Point
}

// Sweep searches with no video, always heading for the nearest place that it has not ruled out. It has the agent's
// body, and advantages that the agent lacks: it knows its true position and the world's bounds, it backs off
// a wall for free, and it is told when it comes within reach of the goal. Walking into the hazard is a failure,
// but it then goes on as if there had been a fence, so that its steps to the goal can still be counted.
func (m *Mission) Sweep() Attempt {
	b := m.newBody()
	b.fenced = true
	s := sweeper{
		body: b, origin: b.pose.At, swept: map[image.Point]bool{}, blocked: map[image.Point]bool{}, barred: map[[2]image.Point]bool{},
		neighbours: []image.Point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}},
	}
	// The order settles ties, and would otherwise favour one side of every world.
	m.dice(forSearch).Shuffle(len(s.neighbours), func(i, j int) { s.neighbours[i], s.neighbours[j] = s.neighbours[j], s.neighbours[i] })
	for !b.arrived() {
		s.markSwept()
		path := s.plan()
		if path == nil {
			return b.judge(errors.New("found nowhere left to search"))
		}
		if err := s.walk(path); err != nil {
			return b.judge(err)
		}
	}
	if b.saved {
		return b.judge(ErrHazard)
	}
	return b.judge(nil)
}

func (s *sweeper) centre(cell image.Point) world.Point {
	return at(s.origin.X+cellSize*float64(cell.X), s.origin.Y+cellSize*float64(cell.Y))
}

func (s *sweeper) markSwept() {
	const reach = goalRadius / cellSize
	most := int(math.Floor(reach))
	for x := -most; x <= most; x++ {
		for y := -most; y <= most; y++ {
			if math.Hypot(float64(x), float64(y)) <= reach {
				s.swept[s.at.Add(image.Pt(x, y))] = true
			}
		}
	}
}

// plan returns the fewest moves to a cell that is not swept, hoping that whatever it has not touched is free.
func (s *sweeper) plan() []image.Point {
	cameFrom := map[image.Point]image.Point{s.at: s.at}
	for queue := []image.Point{s.at}; len(queue) > 0; queue = queue[1:] {
		cell := queue[0]
		if !s.swept[cell] {
			var path []image.Point
			for ; cell != s.at; cell = cameFrom[cell] {
				path = append(path, cell)
			}
			slices.Reverse(path)
			return path
		}
		for _, move := range s.neighbours {
			next := cell.Add(move)
			if _, seen := cameFrom[next]; !seen && s.open(cell, next) {
				cameFrom[next], queue = cell, append(queue, next)
			}
		}
	}
	return nil
}

func (s *sweeper) open(from, to image.Point) bool {
	return s.mission.bounds.holds(s.centre(to)) && !s.blocked[to] && !s.barred[[2]image.Point{from, to}] &&
		!s.blocked[image.Pt(from.X, to.Y)] && !s.blocked[image.Pt(to.X, from.Y)]
}

// walk follows a path until it bumps, arrives, or has swept the path's end.
func (s *sweeper) walk(path []image.Point) error {
	for _, next := range path {
		bumped, err := s.enter(next)
		switch {
		case err != nil:
			return err
		case bumped && (next.X == s.at.X || next.Y == s.at.Y):
			s.blocked[next] = true
		case bumped:
			s.barred[[2]image.Point{s.at, next}] = true
		default:
			s.at = next
			s.markSwept()
		}
		if bumped {
			// Stepping back is not counted: the next move could as well have begun at the wall.
			s.pose.At = s.centre(s.at)
		}
		if bumped || s.arrived() || s.swept[path[len(path)-1]] {
			break
		}
	}
	return nil
}

func (s *sweeper) enter(cell image.Point) (bumped bool, err error) {
	target := s.centre(cell)
	for !bumped && err == nil && !s.arrived() && s.pose.At.Distance(target) > 0.05 {
		here := seek.Pose{X: s.pose.At.X, Y: s.pose.At.Y, Heading: s.pose.Heading}
		var odometry seek.Odometry
		odometry, err = s.Move(here.To(seek.Pose{X: target.X, Y: target.Y, Heading: here.Heading}))
		bumped = odometry.Bumped
	}
	return bumped, err
}
