// Package seek follows a route that it knows only from another agent's video, after section 5 of Geiger, Hofmann
// and Schölkopf (2016). It searches around where it stands for the view that best matches the next frames, and moves on.
package seek

import (
	"image"
	"math"
)

// The most that one step asks of a body: a person's pace in metres, and a turn in radians.
const (
	LongestStep  = 0.6
	SharpestTurn = math.Pi / 6
)

// Step is a straight move in metres, measured from the body's heading, and then a turn in radians anticlockwise.
type Step struct{ Ahead, Left, Turn float64 }

// Bounded shortens a step to what a body can do at once.
func (s Step) Bounded() Step {
	scale := LongestStep / max(math.Hypot(s.Ahead, s.Left), LongestStep)
	return Step{s.Ahead * scale, s.Left * scale, min(max(s.Turn, -SharpestTurn), SharpestTurn)}
}

// Odometry is what a body believes that it did, and whether something stopped it.
type Odometry struct {
	Step
	Bumped bool
}

// Body is all that the agent has of the world.
type Body interface {
	// Look takes a frame with a level camera that faces ahead.
	Look() *image.Gray
	// Move tries one bounded step. An error ends the search.
	Move(Step) (Odometry, error)
}

// Pose is a place and a heading by dead reckoning, from where the body started.
type Pose struct{ X, Y, Heading float64 }

// After returns where a step leads.
func (p Pose) After(s Step) Pose {
	sin, cos := math.Sincos(p.Heading)
	return Pose{p.X + s.Ahead*cos - s.Left*sin, p.Y + s.Ahead*sin + s.Left*cos, p.Heading + s.Turn}
}

// To returns the step that leads to q.
func (p Pose) To(q Pose) Step {
	sin, cos := math.Sincos(p.Heading)
	dx, dy := q.X-p.X, q.Y-p.Y
	return Step{dx*cos + dy*sin, dy*cos - dx*sin, q.Heading - p.Heading}
}

// Driver is the agent's own controller, which takes a body to poses by its odometry.
type Driver struct {
	Body Body
	Pose Pose
}

// Reach steps until the body is at a pose or bumps into something.
func (d *Driver) Reach(target Pose) error {
	const (
		// Closer than this, in metres and radians, is not worth another step.
		near, aligned = 0.08, 0.05
		// A body that neither moves nor bumps must not hold the agent for ever.
		patience = 20
	)
	for range patience {
		odometry, err := d.Body.Move(d.Pose.To(target).Bounded())
		if err != nil {
			return err
		}
		d.Pose = d.Pose.After(odometry.Step)
		if left := d.Pose.To(target); odometry.Bumped || (math.Hypot(left.Ahead, left.Left) < near && math.Abs(left.Turn) < aligned) {
			break
		}
	}
	return nil
}
