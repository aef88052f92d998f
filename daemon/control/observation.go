package control

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// Observation is a screened reading as the map's mathematics takes it.
func Observation(r *sensors.Reading, c vehicle.Calibration) road.Observation {
	unknown := math.NaN()
	throttle := max(-1, min(1, r.Throttle.Or(unknown)))
	o := road.Observation{
		Time: r.Time, Epoch: r.Epoch.Or(unknown), WheelSpeed: r.WheelSpeed.Or(unknown),
		Throttle: max(throttle, 0), Brake: max(-throttle, 0),
		RPM: r.RPM.Or(unknown), Power: r.Power.Or(unknown),
		Calibration: c, HasFix: r.HasFix && !r.Fix.Suspect,
	}
	if r.BrakeHidden {
		o.Brake = unknown
	}
	if f := &r.Fix; r.HasFix {
		o.Fix = road.Fix{Time: f.Time, At: geo.LatLon{Lat: f.Lat, Lon: f.Lon}.Point(), Speed: f.Speed.Or(unknown), Accuracy: f.Accuracy.V}
	}
	return o
}

// Observer returns a function that sends a recorded drive's readings, in order, the way that a live
// vehicle's go. Fixes have an assumed accuracy unless they state one.
func Observer(assumed float64) func(sensors.Reading) road.Observation {
	const rate = 50 // it only sizes the screen's memory, and a log's fixes are never late
	screen := NewScreen(rate, assumed)
	return func(r sensors.Reading) road.Observation {
		screen.Apply(&r)
		return Observation(&r, vehicle.Nominal())
	}
}
