package road

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
)

// Observation is what a vehicle knew in one tick. Unknown values are NaN.
type Observation struct {
	Time       float64
	Epoch      float64 // the Unix time at which Time was 0
	WheelSpeed float64 // at Time
	// Throttle and Brake, each from 0 to 1, were in force since the previous tick.
	Throttle, Brake float64
	RPM, Power      float64
	Calibration     vehicle.Calibration

	Fix    Fix
	HasFix bool
}

// Fix is where the vehicle was a little while ago.
type Fix struct {
	Time     float64
	At       geo.Point
	Speed    float64 // NaN if unknown
	Accuracy float64
}

const (
	// shortestSample is in seconds. No actuator can use finer detail, and a mean of one or two
	// ticks would hold the driver's answer to its own noise.
	shortestSample = 0.07
	longestSample  = 1.0 // s; a crawling vehicle's throttle still has to be followed
	longestHold    = 0.5 // s for which a wheel speed stands in for missing ones
	longestTick    = 6.0 // s; the slowest loggers write every 5 s
	// longestBlindness is the time without a fix across which a straight line is still a
	// fair guess at the way that the vehicle took, in seconds.
	longestBlindness = 12.0
)

// placed is a sample on the recorder's own clock.
type placed struct {
	Sample
	duration, odometer, accuracy float64
	// broken says that the sample does not follow on from the one before.
	broken bool
}

// sampler averages ticks into samples about a cell long, and places each between the
// fixes on either side of it. Fixes come late, so samples wait for them.
type sampler struct {
	cell     float64
	last     Observation
	running  bool
	measured float64 // when the wheel speed last was
	odometer series.Trace
	wheel    series.Trace

	open    placed // sums over time, until it is closed
	waiting []placed
	broken  bool

	fix     anchor
	hasFix  bool
	slipped float64 // anchor.slip at the end of the last sample placed
}

// anchor is a fix tied to the wheels.
type anchor struct {
	Fix
	odometer float64
	slip     float64 // the integral of ground speed less wheel speed
	sliding  bool    // the two disagree
}

func newSampler(cell float64) sampler {
	const remembered = 2048 // ticks: a fix 2 s late at 1 kHz
	return sampler{cell: cell, odometer: series.NewTrace(remembered), wheel: series.NewTrace(remembered)}
}

// add takes one tick, and passes on each sample that it lets be placed.
func (s *sampler) add(o Observation, emit func(placed)) {
	if !math.IsNaN(o.WheelSpeed) {
		s.measured = o.Time
	} else if s.running && math.Abs(o.Time-s.measured) <= longestHold {
		o.WheelSpeed = s.last.WheelSpeed
	}
	dt := o.Time - s.last.Time
	switch {
	case s.running && dt == 0:
		return
	case !(math.Abs(o.WheelSpeed) <= vehicle.MaxSpeed):
		s.running = false
		return
	case !s.running || !(dt > 0 && dt <= longestTick):
		s.restart(o)
	default:
		s.integrate(o, dt)
	}
	s.last = o
	s.wheel.Push(o.Time, o.WheelSpeed)
	if o.HasFix && o.Fix.Accuracy <= WorstAccuracy && (!s.hasFix || o.Fix.Time > s.fix.Time) {
		s.place(o.Fix, emit)
	}
	if len(s.waiting) > 0 && o.Time-s.waiting[0].Time > longestBlindness {
		s.waiting, s.hasFix, s.broken = s.waiting[:0], false, true
	}
}

func (s *sampler) restart(o Observation) {
	s.odometer.Reset()
	s.wheel.Reset()
	s.odometer.Push(o.Time, 0)
	s.running, s.hasFix, s.broken = true, false, true
	s.open, s.waiting = placed{}, s.waiting[:0]
}

func (s *sampler) integrate(o Observation, dt float64) {
	sum := &s.open
	// A mean would smear a stamp on a pedal over the whole sample, so that starts a new one.
	const stamp = 0.25
	if sum.duration >= shortestSample && math.Abs(o.Throttle-sum.Throttle/sum.duration)+math.Abs(o.Brake-sum.Brake/sum.duration) > stamp {
		s.close(s.last.Time)
	}

	stride := dt * (o.WheelSpeed + s.last.WheelSpeed) / 2
	s.odometer.Push(o.Time, s.odometer.Last()+stride)
	sum.duration += dt
	sum.WheelSpeed += stride
	sum.Throttle += dt * o.Throttle
	sum.Brake += dt * o.Brake
	if math.IsNaN(o.Brake) && !math.IsNaN(s.last.Brake) {
		sum.Throttle = math.NaN() // or the power before a brake came on would vouch for the whole sample
	}
	sum.RPM += dt * o.RPM
	sum.Power += dt * o.Power
	// Close on the tick that comes nearest to a whole cell.
	full := math.Abs(sum.WheelSpeed)+math.Abs(stride)/2 >= s.cell || sum.duration+dt/2 >= longestSample
	if full && sum.duration >= shortestSample {
		s.close(o.Time)
	}
}

func (s *sampler) close(t float64) {
	sum := s.open
	for _, mean := range []*float64{&sum.WheelSpeed, &sum.Throttle, &sum.Brake, &sum.RPM, &sum.Power} {
		*mean /= sum.duration
	}
	sum.Time, sum.odometer = t, s.odometer.Last()
	s.open, s.waiting = placed{}, append(s.waiting, sum)
}

func (s *sampler) place(fix Fix, emit func(placed)) {
	from, to := s.fix, anchor{Fix: fix, odometer: s.odometer.At(fix.Time)}
	// No line is drawn to a fix that the vehicle cannot have reached, even on locked wheels.
	reached := math.Abs(to.odometer - from.odometer)
	if slid := min(from.Speed, to.Speed) * (to.Time - from.Time); slid > reached {
		reached = slid
	}
	if !s.hasFix || from.At.Distance(to.At) > 2*reached+10*to.Accuracy+s.cell {
		from, s.slipped, s.hasFix, s.broken = to, 0, false, true
	}
	wheel := s.wheel.At(fix.Time)
	slipRate := math.Copysign(fix.Speed, wheel+4*standing) - wheel // the noise of locked wheels is no reversing
	to.sliding = disagree(wheel, wheel+slipRate)
	// The wheels give the shape of the speed between two fixes, unless they have left the ground's.
	slipAt := func(t, odometer float64) float64 {
		switch since, change := max(0, t-from.Time), to.Speed-from.Speed; {
		case math.IsNaN(slipRate) || since == 0:
			return from.slip
		case (from.sliding || to.sliding) && !math.IsNaN(change) && wheel+slipRate >= 0:
			return from.slip + since*(from.Speed+change*since/(to.Time-from.Time)/2) - (odometer - from.odometer)
		default:
			return from.slip + since*slipRate
		}
	}
	to.slip = slipAt(to.Time, to.odometer)

	ready := 0
	for ; ready < len(s.waiting) && s.waiting[ready].Time <= fix.Time; ready++ {
		p := s.waiting[ready]
		if !s.hasFix {
			continue
		}
		byTime := max(0, (p.Time-from.Time)/(to.Time-from.Time))
		byDistance := byTime
		if gap := to.odometer - from.odometer; math.Abs(gap) > 1e-3 && !to.sliding {
			byDistance = max(0, min(1, (p.odometer-from.odometer)/gap))
		}
		slip := slipAt(p.Time, p.odometer)
		p.At, p.accuracy = from.At.Between(to.At, byDistance), max(from.Accuracy, to.Accuracy)
		p.GroundSpeed = p.WheelSpeed + (slip-s.slipped)/p.duration
		if math.IsNaN(slipRate) {
			p.GroundSpeed = math.NaN()
		}
		p.broken, s.broken, s.slipped = s.broken, false, slip
		emit(p)
	}
	s.waiting = append(s.waiting[:0], s.waiting[ready:]...)
	s.fix, s.hasFix = to, true
}
