package road

import "roadforce/mechanisms/vehicle"

// voidStalls finds where the throttle did not move the vehicle, because the drive was cut or the
// wheels were blocked. Either would pass for a steep hill.
func (t *track) voidStalls() {
	if t.newest.Spec.Engine.Meter != nil {
		return // measured power was delivered
	}
	// void works back from a sample for some seconds, or for as long as the vehicle was slowing.
	void := func(last int, seconds float64, slowing bool) {
		for i := last; i >= 0 && t.samples[last].Time-t.samples[i].Time <= seconds; i-- {
			if t.motion[i].telling = false; slowing && i < last && i > 0 && t.motion[i-1].speed <= t.motion[i].speed {
				return
			}
		}
	}
	const (
		longestStall = 4.0 // s from being blocked to standing
		onset        = 1.0 // s for which a vehicle may coast before the watch sees that it does
	)
	var watch vehicle.CutWatch
	for i := 1; i < len(t.motion); i++ {
		a, b, s := &t.motion[i-1], &t.motion[i], &t.samples[i]
		if b.speed < standing && a.speed >= standing && s.Throttle > 0.1 {
			void(i, longestStall, true)
		}
		if !b.telling && !watch.Cut || b.speed < standing {
			watch.Restart(b.speed)
			continue
		}
		dt, was := (a.duration+b.duration)/2, watch.Cut
		most := t.newest.Spec.Drive(1, vehicle.Operating{Speed: b.speed, RPM: s.RPM, Power: s.Power})
		watch.Step(dt, b.speed, (a.drive.rise+b.drive.fall)/dt, most, -(a.brake.rise+b.brake.fall+a.drag.rise+b.drag.fall)/dt)
		if watch.Cut && !was {
			void(i, watch.Since+onset, false)
		}
		b.telling = b.telling && !watch.Cut && !was
	}
}
