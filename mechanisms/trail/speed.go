package trail

import (
	"math"

	"roadforce/mechanisms/road"
)

const (
	// standing is the mean speed in m/s, over a second, that a sensor's noise can show at rest.
	standing = 0.15
	// speedLife is how long a speed holds, in seconds: a 1 Hz signal may come a little late.
	speedLife = 1.5
)

// speeds returns the signed speed at each observation: the wheels', or the fixes' where the wheels
// are silent, and NaN where both are.
func speeds(drive []road.Observation) []float64 {
	out := make([]float64, len(drive))
	speed, heard, wheels := math.NaN(), math.Inf(-1), math.Inf(-1)
	for i, o := range drive {
		const late = 0.25 // s of silence from the wheels
		switch {
		case !math.IsNaN(o.WheelSpeed):
			speed, heard, wheels = o.WheelSpeed, o.Time, o.Time
		case o.HasFix && !math.IsNaN(o.Fix.Speed) && o.Time-wheels > late:
			speed, heard = o.Fix.Speed, o.Time
		case o.Time-heard > speedLife:
			speed = math.NaN()
		}
		out[i] = speed
	}
	return out
}

// odometer returns how far the vehicle had rolled, either way, at each observation. Whether it
// stands is judged over a second, so one noisy sample neither moves it nor ends a stop.
func odometer(drive []road.Observation, speeds []float64) []float64 {
	sums := make([]float64, len(drive)+1)
	for i, v := range speeds {
		if sums[i+1] = sums[i]; !math.IsNaN(v) {
			sums[i+1] += v
		}
	}
	out := make([]float64, len(drive))
	for i, from, to := 1, 0, 0; i < len(drive); i++ {
		for drive[from].Time < drive[i].Time-0.5 {
			from++
		}
		for to < len(drive) && drive[to].Time <= drive[i].Time+0.5 {
			to++
		}
		if out[i] = out[i-1]; math.Abs(sums[to]-sums[from]) >= standing*float64(to-from) {
			out[i] += math.Abs(sums[i+1]-sums[i]) * (drive[i].Time - drive[i-1].Time)
		}
	}
	return out
}

// level cuts off every peak of speed that lasts under two seconds, such as a spinning wheel's, and
// raises no speed. It is a morphological opening, which leaves ramps as they are.
func level(points []Waypoint) {
	const half = 1.0 // s
	sweep := func(pick func(a, b float64) float64) {
		out := make([]float64, len(points))
		for i, p := range points {
			out[i] = p.Speed
			for j := i - 1; j >= 0 && p.time-points[j].time <= half; j-- {
				out[i] = pick(out[i], points[j].Speed)
			}
			for j := i + 1; j < len(points) && points[j].time-p.time <= half; j++ {
				out[i] = pick(out[i], points[j].Speed)
			}
		}
		for i := range points {
			points[i].Speed = out[i]
		}
	}
	sweep(math.Min)
	sweep(math.Max)
}
