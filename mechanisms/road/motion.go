package road

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
)

// motion is a sample as read through its vehicle's spec.
type motion struct {
	duration float64
	speed    float64 // the mean, with the wheel's scale taken out
	odometer float64 // at the end

	// What the data sheet says was delivered.
	drive, brake, drag moments
	// The means of the net effort, and of the same lagged once more. Their changes show
	// what an error in the dead time and in the lag would do.
	effort, lagged float64

	// telling says that all of the vehicle's own forces are known, so the rest is the road.
	telling bool
}

// moments are integrals of an acceleration over a sample, under a weight that rises from 0
// to 1 and one that falls. The mean speed changes from one sample to the next by exactly the
// first one's rise plus the second one's fall, so force and speed share one window.
type moments struct{ rise, fall float64 }

func (m *moments) add(impulse, progress float64) {
	m.rise += impulse * progress
	m.fall += impulse * (1 - progress)
}

// read works out the track's motion, once.
func (t *track) read() {
	if t.motion != nil {
		return
	}
	scale := t.wheelScale()
	t.motion = make([]motion, len(t.samples))
	var clock, odometer float64
	for i, s := range t.samples {
		m := &t.motion[i]
		m.duration, m.speed = s.Time-clock, s.WheelSpeed/scale
		clock, odometer = s.Time, odometer+m.speed*m.duration
		m.odometer = odometer
	}
	t.deliver()
	for i := range t.motion {
		m := &t.motion[i]
		for j := max(i-1, 0); j <= min(i+1, len(t.motion)-1); j++ {
			// A sample much slower than its neighbour holds a start or a stop, where friction
			// takes whatever value it needs to. One beside a slip holds the start or end of that.
			rolling := m.speed > max(2*standing, 0.55*t.motion[j].speed)
			m.telling = m.telling && rolling && !disagree(t.motion[j].speed, t.samples[j].GroundSpeed)
		}
	}
	t.findSlides()
	t.voidStalls()
	t.speedNoise = t.measureSpeedNoise()
}

// disagree tells whether wheel and ground speed differ by more than a receiver's noise and
// a tyre's creep explain. An unknown ground speed agrees.
func disagree(wheel, ground float64) bool {
	return math.Abs(wheel-ground) > 0.3+0.08*math.Abs(ground)
}

// wheelScale compares the wheels with the fixes, and falls back on the carried calibration.
func (t *track) wheelScale() float64 {
	const (
		slowest = 0.5 // m/s; a receiver's speed is a magnitude, so its noise biases it near rest
		fewest  = 20  // samples
	)
	ratios := make([]float64, 0, len(t.samples))
	for _, s := range t.samples {
		if s.GroundSpeed > slowest && s.WheelSpeed > 0 {
			ratios = append(ratios, s.WheelSpeed/s.GroundSpeed)
		}
	}
	// The median ignores slips. The sums then give the precision that it lacks.
	usual := series.Median(ratios)
	var wheel, ground, clock float64
	for _, s := range t.samples {
		if s.GroundSpeed > slowest && !disagree(s.WheelSpeed/usual, s.GroundSpeed) {
			wheel, ground = wheel+s.WheelSpeed*(s.Time-clock), ground+s.GroundSpeed*(s.Time-clock)
		}
		clock = s.Time
	}
	if t.scaled = len(ratios) >= fewest && wheel > ground/2 && wheel < 2*ground; !t.scaled {
		return t.newest.Calibration.WheelScale
	}
	return wheel / ground
}

// deliver passes each sample's throttle and brake through the vehicle's engine, dead time and lag.
func (t *track) deliver() {
	spec := &t.newest.Spec
	delay, lag := spec.Delay, spec.Lag
	if spec.Engine.Meter != nil {
		delay, lag = 0, 0 // power is measured after both
	}
	settling := delay + 3*lag

	commands := vehicle.NewCommands(len(t.samples), 0)
	var delivered, lagged vehicle.Effort
	doubtUntil := settling // nothing is known of what was asked before the track began
	for i, s := range t.samples {
		m := &t.motion[i]
		asked, known := effort(spec, s, m.speed)
		if !known {
			doubtUntil = s.Time + settling
		}
		if i == 0 {
			delivered, lagged = asked, asked
		}
		commands.Add(s.Time, asked)

		const steps = 4
		begin, dt := s.Time-m.duration, m.duration/steps
		m.telling = known && begin >= doubtUntil-m.duration/2
		for step := range steps {
			progress := (float64(step) + 0.5) / steps
			mean := delivered.Follow(commands.Mean(begin+float64(step)*dt-delay, dt), dt, lag)
			m.drive.add(mean.Drive*dt, progress)
			m.brake.add(mean.Brake*dt, progress)
			m.drag.add(spec.Drag(m.speed)*dt, progress)
			m.effort += vehicle.Nominal().Accel(mean) / steps
			m.lagged += vehicle.Nominal().Accel(lagged.Follow(mean, dt, lag)) / steps
		}
	}
}

// effort returns what a sample asked of its vehicle, and whether that is the whole of it.
func effort(spec *vehicle.Spec, s Sample, speed float64) (asked vehicle.Effort, known bool) {
	asked.Drive = spec.Drive(s.Throttle, vehicle.Operating{Speed: speed, RPM: s.RPM, Power: s.Power})
	if !(math.Abs(asked.Drive) <= vehicle.MaxAccel) {
		return vehicle.Effort{}, false
	}
	switch {
	case math.IsNaN(s.Brake):
		// Drivers do not brake under power, but may at any other time.
		const lightestThrottle = 0.01
		return asked, s.Throttle > lightestThrottle || s.Power > 0
	case s.Brake > 0:
		asked.Brake = spec.Brake(s.Brake, speed)
		return asked, spec.Brake(1, speed) > 0
	default:
		return asked, true
	}
}

// measureSpeedNoise takes the noise from how roughly the unexplained acceleration changes.
func (t *track) measureSpeedNoise() float64 {
	const quietest = 5e-4 // the stored resolution, and what averaging a throttle loses
	bends := make([]float64, 0, len(t.motion))
	for i := 2; i < len(t.motion); i++ {
		a, b, c := &t.motion[i-2], &t.motion[i-1], &t.motion[i]
		if a.telling && b.telling && c.telling {
			bend := (unexplained(b, c) - unexplained(a, b)) * b.duration
			bends = append(bends, bend*math.Sqrt(b.duration/6)) // a second difference has 6 times the variance
		}
	}
	return max(quietest, spread(bends))
}

// unexplained is the acceleration between two samples that the data sheet does not account for.
func unexplained(a, b *motion) float64 {
	own := a.drive.rise + b.drive.fall - a.brake.rise - b.brake.fall - a.drag.rise - b.drag.fall
	return (b.speed - a.speed - own) / ((a.duration + b.duration) / 2)
}
