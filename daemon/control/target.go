package control

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/sensors"
)

// TargetLife is how long a live target holds without being repeated, in seconds.
const TargetLife = 1.0

// target follows a live target speed.
type target struct {
	history series.Trace
	since   float64 // when the unbroken history began
	heard   float64
	live    bool
}

func newTarget(rate float64) target {
	return target{history: series.NewTrace(remembered(TargetLife, rate))}
}

func (t *target) step(now float64, asked sensors.Value) {
	if asked.Known {
		if !t.live {
			t.history.Reset()
			t.since = now
		}
		t.heard, t.live = now, true
		t.history.Push(now, max(asked.V, 0))
		return
	}
	t.live = t.live && now-t.heard <= TargetLife
}

// aim returns the target some seconds ahead. A ramp is taken to go on, so the vehicle does
// not trail it. A step is no ramp: the target must have moved the same way twice in a row.
func (t *target) aim(now, ahead, maxSpeed float64) aim {
	const window = 0.2 // s; it holds a whole number of updates at the usual rates
	v := t.history.Last()
	var rate float64
	if t.heard-t.since >= 2*window {
		before, earlier := t.history.At(t.heard-window), t.history.At(t.heard-2*window)
		if a, b := v-before, before-earlier; a*b > 0 {
			rate = math.Copysign(min(math.Abs(a), math.Abs(b)), a) / window
		}
	}
	switch v += rate * (min(now-t.heard, window) + ahead); {
	case v >= maxSpeed:
		return aim{speed: maxSpeed}
	case v <= 0:
		return aim{}
	}
	return aim{speed: v, accel: rate}
}
