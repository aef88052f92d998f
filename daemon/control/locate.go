package control

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Cosines of the angle between the vehicle's heading and a path's.
const (
	joiningAngle = 0.5  // within 60°, it may join
	leavingAngle = -0.2 // beyond 100°, it is going the wrong way
)

// strayingTime is how long fixes must put a vehicle off its path before that is believed, in seconds.
const strayingTime = 0.5

// locator ties the estimator to a path: it finds the vehicle on it, keeps it there with
// each fix, and notices when it leaves.
type locator struct {
	path    *geo.Path
	profile *road.Profile // along path, or nil
	cell    float64

	located  bool
	aligned  bool        // it has been seen to face along the path; at rest, nothing shows which way it faces
	joins    int         // counts the times that the vehicle was placed afresh
	fixTime  float64     // of the last fix that agreed with the path
	heading  geo.Heading // of the path at that fix
	straying bool
	strayed  float64 // time of the first fix since then that did not
}

// width is how far from its path a vehicle may be, in metres: a lane or two, and the fix's error.
func (l *locator) width(accuracy float64) float64 { return clamp(4*l.cell, 1, 6) + 4*accuracy }

// follow switches to a new map. If that lies along another path, the vehicle's place is carried over.
func (l *locator) follow(profile *road.Profile, e *estimator, accuracy float64) {
	s := e.x[along]
	if profile.Path() != l.path && l.located {
		pose := road.Pose{At: l.path.At(s), Heading: l.path.Heading(s, l.cell), Accuracy: accuracy}
		s, l.located = l.find(profile.Path(), pose)
	}
	l.path, l.profile = profile.Path(), profile
	if !l.located {
		profile = nil
	}
	e.use(profile, s)
}

// sight takes a fix that was true at a time.
func (l *locator) sight(pose road.Pose, t float64, e *estimator) {
	if l.path == nil {
		return
	}
	since := e.since(t)
	if l.located {
		reach := l.width(pose.Accuracy) + 3*math.Sqrt(e.p[along][along])
		expected := e.x[along] - since
		foot := l.path.Project(pose.At, expected, reach)
		heading := l.path.Heading(foot.Along, l.reach(pose))
		angle := pose.Heading.Cos(heading)
		l.aligned = l.aligned || angle > joiningAngle
		wrongWay := angle < leavingAngle || (pose.Heading.Known() && !l.aligned)
		if foot.Offset <= l.width(pose.Accuracy) && math.Abs(foot.Along-expected) < reach && !wrongWay {
			e.corner(heading.Angle(l.heading), foot.Offset, pose.Accuracy)
			e.sight(foot.Along+since, pose.Accuracy, t-l.fixTime)
			l.fixTime, l.heading, l.straying = t, heading, false
			return
		}
		if !l.straying {
			l.straying, l.strayed = true, t
		}
		if t-l.strayed < strayingTime {
			return
		}
		e.use(nil, e.x[along])
	}
	var s float64
	if s, l.located = l.find(l.path, pose); l.located {
		e.place(l.profile, s+since, pose.Accuracy)
		l.fixTime, l.heading, l.straying = t, l.path.Heading(s, l.reach(pose)), false
		l.joins, l.aligned = l.joins+1, pose.Heading.Known()
	}
}

func (l *locator) reach(pose road.Pose) float64 { return max(l.cell, pose.Accuracy) }

// find returns where on a path a pose lies. Where the path comes by more than once, and the
// fix cannot tell which is meant, it takes the earliest.
func (l *locator) find(path *geo.Path, pose road.Pose) (s float64, found bool) {
	nearest := math.Inf(1)
	path.Approaches(pose.At, l.width(pose.Accuracy), func(f geo.Foot) {
		aligned := !pose.Heading.Known() || pose.Heading.Cos(path.Heading(f.Along, l.reach(pose))) > joiningAngle
		if aligned && f.Offset < nearest-2*pose.Accuracy {
			s, nearest, found = f.Along, f.Offset, true
		}
	})
	return s, found
}
