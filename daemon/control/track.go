package control

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
)

// correction is the most acceleration, in m/s², that is spent on catching up with the aim, on
// top of the aim's own. It is a brisk start or a firm stop, and within any dry road's grip.
const correction = 2.5

// The preview reaches to where its weight has run out, in this many steps.
const (
	previewSteps = 16
	previewReach = 1.5 * math.Pi
)

// tracker is the control law. Past the dead time, and with the lag inverted, a vehicle is
//
//	speed' = effort + outside,   effort' = jerk.
//
// The jerk that minimises ∫ error² + (jerk/ω²)² dt, knowing the road and the aim ahead, is
//
//	jerk = √2·ω·(wanted − effort),   wanted = ⟨aim's acceleration − outside⟩ − ω/√2·error,
//
// where ⟨⟩ is the mean over the future under the weight e⁻ˣ(cos x + sin x), x = ω·t/√2.
type tracker struct {
	limits   Limits
	tick     float64
	response float64 // s from a reading to most of the force that answers it
	steady   float64 // the usual ω
	omega    float64 // rad/s
	jerk     float64 // the limit that holds now
	weights  [previewSteps]float64
}

func newTracker(spec *vehicle.Spec, limits Limits, rate float64) tracker {
	t := tracker{limits: limits, tick: 1 / rate, response: spec.Delay + spec.Lag + 2/rate}
	// A slow actuator must be driven harder to be made quick, and its timing is known less well.
	// In simulation, from model cars to quarry trucks, this and the factors in adapt work it about
	// as hard as a tuned PID does.
	t.steady = 3.1 / math.Pow(t.response, 0.75)
	beyond := func(x float64) float64 { return math.Exp(-x) * math.Cos(x) }
	for i := range t.weights {
		t.weights[i] = beyond(float64(i)*previewReach/previewSteps) - beyond(float64(i+1)*previewReach/previewSteps)
	}
	return t
}

// adapt sets ω by how the estimate behaves. Feeling for the road makes it restless, the more so
// the quicker it has to be. Where the map explains the road, the same actuator work buys over
// twice the ω.
func (t *tracker) adapt(n *noise, onMap, moving bool) {
	feeling := clamp(5.8/(t.response*math.Sqrt(n.quickness(t.tick))), 0.7*t.steady, 1.6*t.steady)
	omega := feeling + n.explained(onMap)*(2.25*t.steady-feeling)
	// Nobody feels a jerk at rest, and on a hill the brake must hand over quickly.
	if t.jerk = t.limits.Jerk; !moving {
		t.jerk = math.Inf(1)
	}
	// Under a limit on jerk, a whole correction must take about as long as that limit asks.
	gentlest := t.jerk / min(correction, max(t.limits.Accel, t.limits.Decel))
	t.omega = min(omega, gentlest)
}

// Parts are the terms of the acceleration that the controller wants of the actuator, in m/s².
type Parts struct {
	Aim      float64 // the route's or the target's own acceleration
	Map      float64 // against the road, as the map has it
	Drag     float64 // against the air
	Feedback float64 // against the speed error, and whatever else the vehicle feels
}

func (p Parts) sum() float64 { return p.Aim + p.Map + p.Drag + p.Feedback }

// preview averages the forces ahead of f. aimAt gives the aim at a distance and at some seconds on.
func (t *tracker) preview(f forecast, aimAt func(along, ahead float64) aim) (p Parts) {
	dt := previewReach / previewSteps * math.Sqrt2 / t.omega
	fade := fadingIn(dt)
	f.along += f.speed * t.tick / 2 // a command holds for a whole tick
	for i, weight := range t.weights {
		outside := f.outside(dt, fade)
		accel := aimAt(f.along+f.speed*dt/2, (float64(i)+0.5)*dt).accel
		accel = clamp(accel, -vehicle.MaxAccel, vehicle.MaxAccel)
		p.Aim += weight * accel
		p.Map -= weight * f.road
		p.Drag += weight * f.drag()
		p.Feedback -= weight * (outside - f.road + f.drag())
		f.move(accel, dt)
	}
	return p
}

// follow returns the parts that bring f to the aim. It may brake at up to urgent m/s², where
// that is more than the usual correction.
func (t *tracker) follow(f forecast, urgent float64, aimAt func(along, ahead float64) aim) Parts {
	p := t.preview(f, aimAt)
	now := aimAt(f.along, 0)
	if p.Aim < 0 && f.speed < now.speed {
		// A vehicle that is behind its aim meets the slowing later.
		p.Aim *= max(0, f.speed) / now.speed
	}
	catchUp := clamp((now.speed-f.speed)*t.omega/math.Sqrt2, -max(correction, urgent), correction)
	if f.launching() && catchUp > 0 {
		// The ground may fall away, and then whatever is asked for now comes on top of the slope.
		catchUp = min(catchUp, (now.speed-f.speed)/(2*t.response))
	}
	p.Feedback += clamp(p.Aim+catchUp, -t.limits.Decel, t.limits.Accel) - p.Aim
	return p
}

// brake returns the parts that slow f at a steady rate.
func (t *tracker) brake(f forecast, decel float64) Parts {
	return t.preview(f, func(float64, float64) aim { return aim{accel: -decel} })
}

// throttle returns the command that moves the delivered effort toward the wanted one.
func (t *tracker) throttle(f *forecast, wanted float64) float64 {
	c := f.calibration()
	effort := c.Accel(f.delivered)
	change := (wanted - effort) * series.Blend(t.tick, 1/(math.Sqrt2*t.omega))
	change = clamp(change, -t.jerk*t.tick, t.jerk*t.tick)
	return f.spec.Throttle(effort+change/series.Blend(t.tick, f.x[lag]), f.aimed, c)
}
