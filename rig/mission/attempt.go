package mission

import (
	"fmt"
	"image"

	"roadforce/mechanisms/seek"
	"roadforce/rig/world"
)

// goalRadius is how near the video's last place counts as there, in metres.
const goalRadius = 1

// Attempt is how one searcher fared.
type Attempt struct {
	// Track is where it started, and where each step ended.
	Track []world.Point
	// Failure is nil if it finished.
	Failure error
}

// Steps counts every move and turn, including those made only to look.
func (a Attempt) Steps() int { return len(a.Track) - 1 }

// Follow runs the agent on a video. To finish, it must itself stop at the goal and say so.
func (m *Mission) Follow(video []*image.Gray) Attempt {
	b := m.newBody()
	return b.judge(seek.Follow(video, b, eye.FieldOfView))
}

func (b *body) judge(err error) Attempt {
	if err == nil && !b.arrived() {
		err = fmt.Errorf("stopped %.1f m from the goal", b.pose.At.Distance(b.mission.goal()))
	}
	return Attempt{b.track, err}
}

func (b *body) arrived() bool { return b.pose.At.Distance(b.mission.goal()) <= goalRadius }
