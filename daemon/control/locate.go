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

// longestSlip is how far, in metres, the wheels may have misled the vehicle along its path.
const longestSlip = 50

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
	if !l.located {
		if s, found := l.find(l.path, pose); found {
			l.aligned = pose.Heading.Known()
			l.joins++
			l.place(pose, s, t, e)
		}
		return
	}

	expected := e.x[along] - since
	if foot, ok := l.check(pose, expected, l.width(pose.Accuracy)+3*math.Sqrt(e.p[along][along])); ok {
		if l.straying = false; !l.doublesBack(expected, pose) {
			heading := l.path.Heading(foot.Along, l.reach(pose))
			e.corner(heading.Angle(l.heading), foot.Offset, pose.Accuracy)
			e.sight(foot.Along+since, pose.Accuracy, t-l.fixTime)
			l.fixTime, l.heading = t, heading
		}
		return
	}
	if !l.straying {
		l.straying, l.strayed = true, t
	}
	if t-l.strayed < strayingTime {
		return
	}
	// Wheels that slipped leave the vehicle on its path, but not where they say.
	if foot, ok := l.check(pose, expected, longestSlip); ok {
		l.place(pose, foot.Along, t, e)
		return
	}
	if l.lose(e); !l.aligned { // it was only a guess which pass of the path the vehicle stood on
		l.sight(pose, t, e)
	}
}

func (l *locator) lose(e *estimator) {
	l.located = false
	e.use(nil, e.x[along])
}

// doublesBack tells whether the path turns round so near s that a fix could be on either leg.
// The wheels alone carry the vehicle through there.
func (l *locator) doublesBack(s float64, pose road.Pose) bool {
	near := 3*pose.Accuracy + l.cell/2
	return l.path.Heading(s-near, l.cell/2).Cos(l.path.Heading(s+near, l.cell/2)) < -0.5
}

// place starts afresh from a fix that was at s.
func (l *locator) place(pose road.Pose, s, t float64, e *estimator) {
	e.place(l.profile, s+e.since(t), pose.Accuracy)
	l.located, l.straying, l.fixTime, l.heading = true, false, t, l.path.Heading(s, l.reach(pose))
}

// check tells whether a pose is on the path within reach of where it is expected, and faces along it.
func (l *locator) check(pose road.Pose, expected, reach float64) (foot geo.Foot, ok bool) {
	foot = l.path.Project(pose.At, expected, reach)
	// Round a tight turn, the heading and the place may each be on the other side of it.
	angle, slack := -1.0, l.width(pose.Accuracy)/2
	for _, off := range [...]float64{-2 * slack, -slack, 0, slack} {
		angle = max(angle, pose.Heading.Cos(l.path.Heading(foot.Along+off, l.reach(pose))))
	}
	l.aligned = pose.Heading.Known() && (l.aligned || angle > joiningAngle)
	facing := !pose.Heading.Known() || (l.aligned && (angle > leavingAngle || l.doublesBack(expected, pose)))
	return foot, facing && foot.Offset <= l.width(pose.Accuracy) && math.Abs(foot.Along-expected) < reach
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
