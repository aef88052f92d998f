package identify

import (
	"math"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// parameter names one unknown of an actuator.
type parameter int

const (
	driveGain parameter = iota
	brakeGain
	driveBand
	brakeBand
	delay
	lag
	parameters
)

type actuator [parameters]float64

// pedals returns a throttle from -1 to 1. A brake that is not measured is off while under power.
func pedals(o *road.Observation) (throttle float64, known bool) {
	if o.Throttle > 0 {
		return o.Throttle, true
	}
	if math.IsNaN(o.Throttle + o.Brake) {
		return 0, false
	}
	return -o.Brake, true
}

// past returns what is left of a pedal beyond its dead band. A band may be negative, so that
// a fit can settle about 0 from either side.
func past(pedal, band float64) float64 {
	if pedal <= 0 {
		return 0
	}
	return max(0, (pedal-band)/(1-band))
}

// road returns for each equation the acceleration that an actuator leaves for the road to explain.
func (d *data) road(a actuator) []float64 {
	coasting := make([][]float64, len(d.drives))
	for i, drive := range d.drives {
		coasting[i] = d.coasting(drive, a)
	}
	left := make([]float64, len(d.equations))
	for i, e := range d.equations {
		mean := func(from, to int) (speed, time float64) {
			for j := from; j < to; j++ {
				speed, time = speed+coasting[e.drive][j], time+d.drives[e.drive][j].Time-d.drives[e.drive][e.from].Time
			}
			return speed / float64(to-from), time / float64(to-from)
		}
		v0, t0 := mean(e.from, e.middle)
		v1, t1 := mean(e.middle, e.to)
		left[i] = (v1 - v0) / (t1 - t0)
	}
	return left
}

// coasting returns the speed at each tick, less all that the vehicle itself has added so far.
func (d *data) coasting(drive []road.Observation, a actuator) []float64 {
	speeds := make([]float64, len(drive))
	var effort vehicle.Effort
	var added float64
	for i, asked := 1, 1; i < len(drive); i++ {
		o := &drive[i]
		at := vehicle.Operating{Speed: (o.WheelSpeed + drive[i-1].WheelSpeed) / 2 / d.scale, RPM: o.RPM}
		// One dead time ago, this tick may have spanned several throttles.
		from, until := drive[i-1].Time-a[delay], o.Time-a[delay]
		for from < until && !math.IsNaN(at.Speed) {
			for asked < len(drive)-1 && drive[asked].Time <= from {
				asked++
			}
			to := until
			if asked < len(drive)-1 {
				to = min(to, drive[asked].Time)
			}
			throttle, _ := pedals(&drive[asked])
			mean := effort.Follow(d.spec.Effort(past(throttle, a[driveBand])-past(-throttle, a[brakeBand]), at), to-from, a[lag])
			added += (to - from) * (a[driveGain]*mean.Drive - a[brakeGain]*mean.Brake - d.spec.Drag(at.Speed))
			from = to
		}
		speeds[i] = o.WheelSpeed/d.scale - added
	}
	return speeds
}
