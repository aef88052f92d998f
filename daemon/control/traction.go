package control

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/sensors"
)

// Traction is what the vehicle knows of its own tyres.
type Traction struct {
	// Sliding says that they have lost their grip, and Force is what they pass on then, in m/s².
	Sliding bool
	Force   float64
	// Mistaken says that the last slide turned out to be a fault of the wheel sensor.
	Mistaken bool
}

// traction catches a slide. That takes two witnesses: the wheels run away as the force could not move
// the whole vehicle, which a lagging receiver does not show; and a fix disagrees with them, which a hill does not.
type traction struct {
	Traction
	way float64 // 1 if the wheels spin, and -1 if they lock
	// limit is the most force to ask for, in m/s².
	limit float64

	shadow  float64 // the wheel speed that the force alone explains
	outside float64 // the road and the air, over the last second or two
	ranAway float64 // when the wheels last left the shadow
	silent  float64 // when they last gave no speed, or a 0 that followed on none or came at once
	calm    vector  // the estimate, when they last kept to it
	held    float64 // and the effort

	first sensors.Sample // ground speed, in this slide
	share float64        // the slip over the ground speed, as the easing took hold
	eased float64        // seconds of it with too little force to keep it up
}

func newTraction() traction {
	return traction{limit: math.Inf(1), ranAway: math.Inf(-1), silent: math.Inf(-1)}
}

// accel is the vehicle's while it slides.
func (t *traction) accel() float64 { return t.outside + t.way*t.Force }

// step reports whether a slide has just begun. The estimate is still that of the last tick.
func (t *traction) step(r *sensors.Reading, wheels *wheelCheck, e *estimator) (began bool) {
	const (
		regained = 1.0 // s in which the limit doubles after a slide, to feel for a better road
		lightest = 0.2 // m/s²: no road gives less
		// A first guess at the tyres' force, as a share of what made them slide.
		guess = 0.6
	)
	dt, effort := r.Time-e.now, e.calibration().Accel(e.delivered)
	scale, compared := e.x[wheelScale], r.HasFix && r.WheelSpeed.Known && wheels.ground.Time == r.Fix.Time
	ground, slip := wheels.ground, wheels.wheel.V/scale-wheels.ground.V
	if t.Sliding {
		t.follow(r.Time, dt, effort, ground, slip, compared)
		t.shadow = r.WheelSpeed.Or(0) / scale
		return false
	}
	t.limit *= math.Exp2(dt / regained)

	t.shadow += (effort + t.outside) * dt
	miss := r.WheelSpeed.Or(scale*e.x[speed])/scale - t.shadow
	if t.shadow += series.Blend(dt, 0.7) * miss; e.resting && math.Abs(miss) < 0.3 {
		t.shadow, miss = 0, 0
	}
	if !r.WheelSpeed.Known || wheels.dropped != 0 || t.silent == e.now && r.WheelSpeed.V == 0 {
		t.silent = r.Time
	}
	switch {
	case t.silent == r.Time:
		t.ranAway = math.Inf(-1) // a sensor that has died, and easing the brake for it would be a runaway
	case miss*effort > 0 && math.Abs(miss) > 0.3 && math.Abs(effort) > lightest:
		if r.Time-t.ranAway > 1 {
			t.way, t.Force = math.Copysign(1, effort), max(lightest, guess*min(math.Abs(effort), t.held))
		}
		t.ranAway = r.Time
	case r.Time-t.ranAway > 1:
		t.outside += series.Blend(dt, 1.5) * (e.outside() - t.outside)
		if math.Abs(miss) < 0.1 {
			t.calm, t.held = e.x, math.Abs(effort)
		}
	}
	if compared && r.Time-t.ranAway < 1 && t.way*slip > 0.3+0.04*ground.V {
		t.Sliding, t.Mistaken, t.first, t.eased, t.limit = true, false, ground, 0, 0
	}
	return t.Sliding
}

// follow measures a slide by the fixes, until the wheels have rejoined them.
func (t *traction) follow(now, dt, effort float64, ground sensors.Sample, slip float64, compared bool) {
	const (
		briefest = 0.4 // s over which the fixes show an acceleration
		// Sliding tyres pass on the same force whatever is asked, so easing costs nothing.
		easing, usable = 0.3, 0.85
		recovery       = 3.0 // s
		least          = 0.2 // m/s²
	)
	if span := ground.Time - t.first.Time; compared && span >= briefest {
		t.Force = max(least, t.way*((ground.V-t.first.V)/span-t.outside))
	}
	if t.limit = easing * t.Force; t.way*effort < 2*t.limit {
		t.eased += dt
	}
	share := -slip / max(1, ground.V)
	if t.eased < 0.1 {
		t.share = share
	}
	switch {
	case t.eased > recovery+0.3*ground.V, t.eased > recovery/2 && ground.V > 1 && t.way < 0 && share > 0.8*t.share: // they have not even begun to turn
		t.Sliding, t.Mistaken, t.limit = false, true, math.Inf(1)
	case compared && t.way*slip < 0.15+0.02*ground.V, now-ground.Time > speedLife:
		t.Sliding, t.limit = false, usable*t.Force
	}
	if !t.Sliding {
		t.ranAway = math.Inf(-1)
	}
}
