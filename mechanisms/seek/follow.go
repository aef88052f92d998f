package seek

import (
	"errors"
	"fmt"
	"image"
	"math"
)

// Ways in which the agent gives up.
var (
	ErrLost  = errors.New("lost sight of the route")
	ErrStuck = errors.New("made no headway")
)

const (
	// stride is the metres from one search to the next. It leaves room in one step for a correction sideways.
	stride = 0.5
	// Scores, as measured in rig/mission. Three looks at the wrong place average about hopeless,
	// and one look among hundreds seldom reaches recognised.
	hopeless, vague, certain, recognised = 0.02, 0.045, 0.07, 0.15
	// While the view is recognised and needs little correction, so many strides go by with one look each.
	coast = 3
	// After so many strides with nothing better than a vague match, it casts about. A thicket hides about three.
	castAfter = 3
	// After so many, it gives up.
	giveUpAfter = 12
)

type agent struct {
	Driver
	route
	fieldOfView float64
	place       place
	// best is where the last search found the route, and which way it led.
	best Pose
	// side is 1 when the next search begins on the left, and -1 on the right. Each begins where the last one ended.
	side float64
}

// Follow takes a body along the route of a video, and returns nil once it believes that it is at the end.
// The body starts within about half a metre of the first frame. Both cameras have the same field of view,
// in radians from side to side; their heights, their resolutions and the light may differ.
func Follow(video []*image.Gray, body Body, fieldOfView float64) error {
	if len(video) == 0 {
		return errors.New("the video has no frames")
	}
	if !(0 < fieldOfView && fieldOfView < math.Pi) {
		return fmt.Errorf("a field of view of %g radians is not between 0 and π", fieldOfView)
	}
	a := agent{Driver: Driver{Body: body}, route: newRoute(video, fieldOfView), fieldOfView: fieldOfView, side: 1}
	a.place = newPlace(len(a.views), 0)
	var next Pose
	// doubts counts the vague matches in a row, and credit the strides that may go by without a sidestep.
	doubts, credit := 0, 0
	// At the fastest pace, a route needs less than a stride a frame.
	for range 2*len(a.views) + giveUpAfter {
		sidesteps := 1
		if credit > 0 {
			sidesteps = 0
		}
		score, err := a.search(next, sidesteps)
		if err != nil {
			return err
		}
		if score < recognised || !slight(next.To(a.best)) {
			credit = 0
		} else if credit--; credit < 0 {
			credit = coast
		}
		if doubts++; score > vague {
			doubts = 0
		}
		if doubts > 0 && doubts%castAfter == 0 {
			switch found, err := a.cast(); {
			case err != nil:
				return err
			case found:
				next, doubts = a.best, 0
				continue
			}
		}
		rest := a.place.metresLeft()
		switch ended := rest < stride/2; {
		case doubts >= giveUpAfter, ended && doubts >= castAfter:
			return ErrLost
		case ended && doubts == 0:
			return a.Reach(a.best.After(Step{Ahead: rest}))
		case ended:
			next = a.best
		default:
			next = a.onward()
		}
	}
	return ErrStuck
}

// slight says whether a correction, in metres and radians, is no more than noise would cause.
func slight(s Step) bool { return math.Hypot(s.Ahead, s.Left) < 0.1 && math.Abs(s.Turn) < 0.1 }

// onward is a stride on from the best view, along an arc that turns as the next frames do.
func (a *agent) onward() Pose {
	bend := a.place.after(stride).expected(a.headings) - a.place.expected(a.headings)
	return a.best.After(Step{Turn: bend / 2}).After(Step{Ahead: stride, Turn: bend / 2})
}
