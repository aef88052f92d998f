package identify

import (
	"errors"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/trail"
	"roadforce/mechanisms/vehicle"
)

const (
	// window is the time in seconds over which speed is averaged: long enough to quieten a wheel
	// sensor, and about as short as an actuator's lag.
	window = 0.2
	// longestTick, in seconds, is that of a 20 Hz log with some jitter. When within a tick a pedal
	// moved is unknown, and half a tick is all the error that a delay may have.
	longestTick = 0.06
	// slowest is the speed in m/s below which friction may be holding the vehicle.
	slowest = 0.3
	// settling is how long an actuator remembers a throttle that is not known, in seconds.
	settling = 1.5
	// shortestWay is the least time in each direction that can hold several pulses, in seconds.
	shortestWay = 10.0
)

// equation is the change in mean speed from the ticks in [from, middle) to those in [middle, to).
type equation struct {
	drive, from, middle, to int
	along                   float64 // the place on the road, m
	way                     float64 // 1 out, -1 back
}

// data is the part of some drives that went both ways along one road.
type data struct {
	spec      *vehicle.Spec
	drives    [][]road.Observation
	equations []equation
	scale     float64 // of the wheels
	accuracy  float64 // of the fixes, m
	metres    float64
	speed     float64 // the mean, m/s
}

func (d *data) seconds() float64 { return window * float64(len(d.equations)) }

func newData(spec *vehicle.Spec, drives [][]road.Observation) (*data, error) {
	d := &data{spec: spec}
	var trails []*trail.Trail
	var axis *geo.Path
	var failure error
	for _, drive := range drives {
		t, err := trail.New(drive)
		if err != nil { // a recording of a parked vehicle does no harm among others
			failure = err
			continue
		}
		if coarse(drive) {
			return nil, ErrCoarse
		}
		d.drives, trails = append(d.drives, drive), append(trails, t)
		if path := wayOut(t); path != nil && (axis == nil || path.Length() > axis.Length()) {
			axis, d.scale, d.accuracy = path, t.WheelScale(), t.Accuracy
		}
	}
	if axis == nil {
		return nil, errors.Join(failure, ErrOneWay)
	}
	for i, t := range trails {
		d.cut(i, t, axis)
	}
	err := d.keepBothWays()
	hidden := func(o road.Observation) bool { return o.Throttle == 0 && math.IsNaN(o.Brake) }
	if err != nil && slices.ContainsFunc(d.drives[0], hidden) {
		err = errors.Join(ErrNoBrake, err)
	}
	return d, err
}

// cover notes in a result the range that the equations span.
func (d *data) cover(r *Result) {
	r.Slowest = math.Inf(1)
	for _, e := range d.equations {
		o := &d.drives[e.drive][e.middle]
		throttle, _ := pedals(o)
		r.MostThrottle, r.MostBrake = max(r.MostThrottle, throttle), max(r.MostBrake, -throttle)
		r.Slowest, r.Fastest = min(r.Slowest, o.WheelSpeed/d.scale), max(r.Fastest, o.WheelSpeed/d.scale)
	}
}

// coarse tells whether most of a drive's time passes in long ticks.
func coarse(drive []road.Observation) bool {
	var long float64
	for i := 1; i < len(drive); i++ {
		if dt := drive[i].Time - drive[i-1].Time; dt > longestTick {
			long += dt
		}
	}
	return long > (drive[len(drive)-1].Time-drive[0].Time)/2
}

// wayOut is a trail from its start until it first comes about as far from that as it ever does.
func wayOut(t *trail.Trail) *geo.Path {
	start, farthest := t.Marks[0].At, 0.0
	for _, m := range t.Marks {
		farthest = max(farthest, m.At.Distance(start))
	}
	var points []geo.Point
	for _, m := range t.Marks {
		// Steps that are long beside the fixes' error keep it from adding to the length.
		if len(points) == 0 || m.At.Distance(points[len(points)-1]) > t.Reach() {
			points = append(points, m.At)
		}
		if m.At.Distance(start) > 0.97*farthest {
			break
		}
	}
	path, _, _ := geo.NewPath(points, false) // nil if it went nowhere
	return path
}

// cut adds the equations of a drive, wherever it rolls along the axis with a known throttle.
func (d *data) cut(index int, t *trail.Trail, axis *geo.Path) {
	const (
		width   = 8.0 // m: the other side of a road
		aligned = 0.8 // the cosine of 37°
	)
	drive, reach := d.drives[index], t.Reach()
	from, middle, unknown, fixed := 0, 0, drive[0].Time, math.Inf(-1)
	for i := 1; i < len(drive); i++ {
		o := &drive[i]
		if _, known := pedals(o); !known || math.IsNaN(o.WheelSpeed) || o.Time-drive[i-1].Time > window {
			unknown = o.Time
		}
		if o.HasFix {
			fixed = o.Time
		}
		if !(o.WheelSpeed >= slowest) || o.Time-unknown < settling || o.Time-fixed > 2*settling {
			from, middle = i+1, i+1
			continue
		}
		if o.Time-drive[middle].Time < window-1e-3 {
			continue
		}
		if s := t.Odometer[middle]; from < middle {
			heading, nearest := t.At(s-reach).Toward(t.At(s+reach)), math.Inf(1)
			e := equation{drive: index, from: from, middle: middle, to: i}
			axis.Approaches(t.At(s), width+reach, func(f geo.Foot) {
				if cos := heading.Cos(axis.Heading(f.Along, reach)); math.Abs(cos) > aligned && f.Offset < nearest {
					nearest, e.along, e.way = f.Offset, f.Along, math.Copysign(1, cos)
				}
			})
			if e.way != 0 {
				d.equations = append(d.equations, e)
			}
		}
		from, middle = middle, i
	}
}

// keepBothWays drops the road that was driven one way only, and counts places from what is left.
func (d *data) keepBothWays() error {
	extent := func(way float64) (low, high, seconds float64) {
		low, high = math.Inf(1), math.Inf(-1)
		for _, e := range d.equations {
			if e.way == way {
				low, high, seconds = min(low, e.along), max(high, e.along), seconds+window
			}
		}
		return low, high, seconds
	}
	outLow, outHigh, _ := extent(1)
	backLow, backHigh, _ := extent(-1)
	low, high := max(outLow, backLow), min(outHigh, backHigh)
	d.equations = slices.DeleteFunc(d.equations, func(e equation) bool { return e.along < low || e.along > high })
	for _, way := range []float64{1, -1} {
		if _, _, seconds := extent(way); seconds < shortestWay {
			return ErrOneWay
		}
	}
	d.metres = high - low
	for i := range d.equations {
		e := &d.equations[i]
		e.along -= low
		d.speed += d.drives[e.drive][e.middle].WheelSpeed / float64(len(d.equations))
	}
	return nil
}
