package mission

import (
	"errors"
	"image"
	"math"

	"roadforce/mechanisms/seek"
	"roadforce/rig/world"
)

const (
	bodyRadius = 0.2 // metres
	// thicketSpeed is the share of a step that a body makes in a thicket.
	thicketSpeed = 0.35
	// stepLimit is several times what any search here needs.
	stepLimit = 5000
)

// eye is the agent's camera.
var eye = world.Camera{Width: 96, Height: 64, FieldOfView: math.Pi / 2, Elevation: 1.2, Light: 1, Noise: 0.01}

// Ways in which a body ends a mission.
var (
	ErrHazard = errors.New("fell into the hazard")
	ErrTired  = errors.New("ran out of steps")
)

// body is a disc with a camera. The agent can change where it is only by Move.
type body struct {
	mission *Mission
	scene   *world.World
	dice    dice
	pose    world.Pose
	// track is where it started, and where each step ended.
	track []world.Point
	// The odometry's faults: a share of every distance, and radians of drift a metre.
	scale, drift float64
	// With fenced, the hazard stops it like a wall, and saved says whether that has happened.
	fenced, saved bool
}

// newBody stands near where the video begins, and faces roughly the same way.
func (m *Mission) newBody() *body {
	d, start := m.dice(forBody), m.poseAt(0)
	pose := world.Pose{At: start.Point(d.between(-0.2, 0.2), d.between(-0.4, 0.4)), Heading: start.Heading + d.between(-0.25, 0.25)}
	return &body{mission: m, scene: m.scene(d), dice: d, pose: pose, track: []world.Point{pose.At}, scale: d.between(0.9, 1.1), drift: d.between(-0.02, 0.02)}
}

func (b *body) Look() *image.Gray { return b.scene.See(eye, b.pose, b.dice.Rand) }

func (b *body) Move(step seek.Step) (seek.Odometry, error) {
	if len(b.track) > stepLimit {
		return seek.Odometry{}, ErrTired
	}
	step = step.Bounded()
	share, bumped := b.advance(b.pose.Point(step.Ahead, step.Left))
	b.pose.Heading += step.Turn
	b.track = append(b.track, b.pose.At)
	if b.mission.deadly(b.pose.At) {
		return seek.Odometry{}, ErrHazard
	}
	metres := share * math.Hypot(step.Ahead, step.Left)
	// Besides its steady faults, the odometry is out by 3% of each move and about 0.3° a step.
	return seek.Odometry{Bumped: bumped, Step: seek.Step{
		Ahead: b.scale*share*step.Ahead + 0.03*metres*b.dice.NormFloat64(),
		Left:  b.scale*share*step.Left + 0.03*metres*b.dice.NormFloat64(),
		Turn:  step.Turn*(1+0.03*b.dice.NormFloat64()) + b.drift*metres + 0.005*b.dice.NormFloat64(),
	}}, nil
}

// advance goes towards a point for the time of one step, and returns the share of the way that it made.
// It stops dead at a wall, and does not slide along it.
func (b *body) advance(to world.Point) (share float64, bumped bool) {
	// Each part is far shorter than the body, so it cannot jump a wall.
	const parts = 12
	from := b.pose.At
	for range parts {
		gain := 1.0 / parts
		if b.mission.overgrown(b.pose.At) {
			gain *= thicketSpeed
		}
		next := from.Towards(to, share+gain)
		if b.mission.blocked(next) {
			return share, true
		}
		if b.fenced && b.mission.deadly(next) {
			b.saved = true
			return share, true
		}
		if share, b.pose.At = share+gain, next; b.mission.deadly(next) {
			break
		}
	}
	return share, false
}
