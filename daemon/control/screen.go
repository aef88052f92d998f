package control

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// AssumedAccuracy stands in, in metres, where a fix states none. A receiver with no corrections
// is good to about 2 m, and whoever keeps finer cells than that has something better.
func AssumedAccuracy(cell float64) float64 { return min(2, 2*cell) }

// Silence is how many seconds a receiver must have given no usable fix before a camera stands in.
const Silence = 1.5

// Screen drops impossible values, and fixes that the vehicle cannot have reached. It keeps the heading.
// It needs no map and no model, so logs pass through it too.
type Screen struct {
	assumed    float64 // accuracy
	wheel      wheelCheck
	step       fixStep
	odometer   series.Trace
	now, speed float64 // at the last reading; speed is the last that the wheels gave
	started    bool

	pose     road.Pose // at the last good fix
	poseTime float64
	hasPose  bool
	byCamera bool
	received sensors.Sample // when a receiver last gave a fix

	// Dead reckoning from the last good fix to the last fix of any kind.
	expected    geo.Point
	course      geo.Heading
	fixTime     float64
	fixOdometer float64
	doubt       float64 // how far expected may have strayed, m

	// Where the heading was last taken from positions.
	mark         geo.Point
	markOdometer float64
}

// NewScreen returns a screen for readings that come at up to rate a second, and whose fixes have
// an assumed accuracy unless they state one.
func NewScreen(rate, assumed float64) Screen {
	return Screen{assumed: assumed, odometer: series.NewTrace(remembered(latestFix, rate))}
}

// Pose returns the last good fix, with the vehicle's heading once it has moved.
func (s *Screen) Pose() (pose road.Pose, ok bool) { return s.pose, s.hasPose }

// Apply takes the next reading, and removes whatever is not to be believed.
func (s *Screen) Apply(r *sensors.Reading) {
	// Beyond these, a value is a sensor's error code.
	within(&r.WheelSpeed, -vehicle.MaxSpeed, vehicle.MaxSpeed)
	within(&r.TargetSpeed, -vehicle.MaxSpeed, vehicle.MaxSpeed)
	within(&r.Throttle, -1.1, 1.1)
	within(&r.RPM, 0, vehicle.MaxRPM)
	within(&r.Power, -vehicle.MaxPower, vehicle.MaxPower)
	within(&r.Fix.Speed, 0, vehicle.MaxSpeed)
	within(&r.Fix.Course, -720, 720)

	speed := r.WheelSpeed.Or(s.speed)
	if dt := r.Time - s.now; !s.started || dt < 0 {
		s.odometer.Reset()
		s.odometer.Push(r.Time, 0)
		s.started, s.hasPose, s.received = true, false, sensors.Sample{}
	} else if dt > 0 {
		s.odometer.Push(r.Time, s.odometer.Last()+dt*(speed+s.speed)/2)
	}
	s.now, s.speed = r.Time, speed
	switch r.HasFix = r.HasFix && s.usable(r); {
	case r.WheelSpeed.Known:
		if s.wheel.take(speed, r.Time); r.HasFix {
			s.wheel.compare(&r.Fix, &s.odometer, r.Throttle.V < 0 || r.BrakeHidden && r.Throttle.V == 0)
		}
	case r.HasFix && r.Fix.Speed.Known:
		s.wheel.unseen = sensors.Sample{V: r.Fix.Speed.V, Time: r.Time}
	}
	if s.wheel.dead {
		r.WheelSpeed = sensors.Value{}
	}
	r.HasFix = r.HasFix && s.follows(r)
}

// believeNext makes the next fix count, wherever it lies.
func (s *Screen) believeNext() { s.poseTime = math.Inf(-1) }

// forgetHeading is for a vehicle that may have been turned by hand.
func (s *Screen) forgetHeading() { s.pose.Heading = geo.Heading{} }

func within(v *sensors.Value, low, high float64) {
	if !(v.V >= low && v.V <= high) {
		*v = sensors.Value{}
	}
}

func (s *Screen) usable(r *sensors.Reading) bool {
	const clockSkew = 0.5 // s by which a receiver's clock may lead ours
	f := &r.Fix
	age, accuracy := r.Time-f.Time, f.Accuracy.Or(s.assumed)
	sound := geo.LatLon{Lat: f.Lat, Lon: f.Lon}.Valid() && (f.Lat != 0 || f.Lon != 0 || s.nearOrigin()) &&
		age > -clockSkew && age <= latestFix && accuracy >= 0 && accuracy <= road.WorstAccuracy
	// A receiver's fix may be later to arrive than a camera's, and would then never be the newest.
	if sound && !f.ByCamera {
		s.received = sensors.Sample{Time: r.Time}
	}
	return sound && (!s.hasPose || f.Time > s.fixTime) && !(f.ByCamera && s.received.Within(Silence, r.Time).Known)
}

// nearOrigin tells whether the vehicle could really be at 0°, 0°, which is otherwise how a
// receiver says that it has no fix. Simulators like to start there.
func (s *Screen) nearOrigin() bool {
	return s.hasPose && s.pose.At.Distance(geo.LatLon{}.Point()) < 100
}

// follows tells whether a fix lies where the last good one and the wheels put the vehicle.
func (s *Screen) follows(r *sensors.Reading) bool {
	const (
		// A reflection passes. Fixes that stay away for this many seconds are the truth.
		patience = 8
		// finestAccuracy covers the resolution of a position, in metres.
		finestAccuracy = 0.01
		// slowestCourse is the speed in m/s below which a receiver's course is noise.
		slowestCourse = 0.5
	)
	f := &r.Fix
	place := geo.LatLon{Lat: f.Lat, Lon: f.Lon}
	at, accuracy := place.Point(), max(finestAccuracy, f.Accuracy.Or(s.assumed))
	f.Accuracy = sensors.Measured(accuracy)
	var course geo.Heading
	if f.Course.Known && f.Speed.Or(math.Abs(s.speed)) > slowestCourse {
		course = place.Heading(f.Course.V)
	}

	// The two have different errors, which is no step of either. And a camera must never vouch for itself against a receiver.
	if f.ByCamera != s.byCamera {
		s.byCamera, s.step, s.doubt = f.ByCamera, fixStep{}, s.doubt+2*s.pose.Accuracy
		s.believeNext()
	}
	odometer := s.odometer.At(f.Time)
	step := math.Abs(odometer - s.fixOdometer)
	if course.Known() && s.course.Known() && f.Time-s.fixTime <= latestFix {
		s.expected, s.doubt = s.expected.Move(course.Bisect(s.course), step), s.doubt+0.2*step
	} else {
		s.doubt += 1.5 * step
	}
	s.course, s.fixTime, s.fixOdometer = course, f.Time, odometer

	// Wheels that slip cannot say where the vehicle should be.
	reckoned := s.hasPose && !s.wheel.doubted && math.Abs(s.wheel.wheel.V-s.wheel.ground.V) < 0.3+0.08*s.wheel.ground.V && r.Time-s.wheel.last.Time < 0.5
	if reckoned && math.Abs(s.speed) > slowestCourse {
		at = s.step.correct(at, s.expected, step, s.doubt, accuracy, f.Time)
	} else {
		at = at.Shift(s.step.from, s.step.to)
	}
	if f.Suspect = f.Time < s.step.suspectUntil; s.step.from != s.step.to {
		place = at.LatLon()
		f.Lat, f.Lon = place.Lat, place.Lon
	}

	jumped := at.Distance(s.expected) > s.doubt+5*math.Hypot(accuracy, s.pose.Accuracy)+0.1
	if jumped && s.hasPose && !s.wheel.doubted && r.Time-s.wheel.last.Time < 0.5 && f.Time-s.poseTime < patience {
		return false
	}
	if !s.hasPose || jumped {
		s.mark, s.markOdometer, s.step = at, odometer, fixStep{}
		s.forgetHeading()
	}
	s.pose.At, s.pose.Accuracy, s.poseTime, s.hasPose = at, accuracy, f.Time, true
	s.expected, s.doubt = at, 0
	s.orient(course, odometer, s.speed < 0)
	return true
}

// orient takes the heading from the receiver's course, or else from the ground covered.
func (s *Screen) orient(course geo.Heading, odometer float64, reversing bool) {
	if !course.Known() {
		// Fixes wander at rest, and wheels may spin there.
		if least := 3*s.pose.Accuracy + 0.1; math.Abs(odometer-s.markOdometer) < least || s.mark.Distance(s.pose.At) < least*2/3 {
			return
		}
		course, reversing = s.mark.Toward(s.pose.At), odometer < s.markOdometer
	}
	if reversing {
		course = course.Reversed()
	}
	s.pose.Heading, s.mark, s.markOdometer = course, s.pose.At, odometer
}
