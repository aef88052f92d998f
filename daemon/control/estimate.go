package control

import (
	"math"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

const (
	// latestFix is how late a fix may be, in seconds, and still be placed.
	latestFix = 2.0
	// fixMemory is how long a receiver's error persists, in seconds.
	fixMemory = 30.0
	// groundSpeedNoise is that of a satellite receiver's Doppler speed, in m/s.
	groundSpeedNoise = 0.05
)

// estimator is an extended Kalman filter over the vehicle's motion, its calibration and its
// place in the map. It obeys
//
//	speed' = driveGain·drive − brakeGain·brake − dragGain·drag
//	         + trust·map(along + mapShift) + unmapped + gust
//
// where drive and brake are the throttle's effort, delayed and lagged.
type estimator struct {
	kalman
	spec *vehicle.Spec
	cell float64
	now  float64

	commands  vehicle.Commands
	aimed     vehicle.Operating // where the engine will be when the next command reaches it
	delivered vehicle.Effort
	lagged    vehicle.Effort // delivered, lagged once more: its change is the gradient by lag

	// Integrals of the estimated speed and acceleration, to carry a late fix to the present.
	odometer, gained series.Trace

	profile *road.Profile // nil unless the vehicle is located on its path
	last    road.Cell     // what the map said of the last place
	felt    bool          // the vehicle has moved, so unmapped is measured and not assumed

	noise   noise
	resting bool
	rested  float64 // when it last did
	stood   float64 // seconds for which the wheels have read as still
	stuck   float64 // seconds for which it has rested although it should have moved
	strain  float64 // how much force it has added to unmapped since

	cut   vehicle.CutWatch
	sound vector  // the estimate, when the drive was last seen to work
	accel float64 // by the model, in the last step

	twoWay   bool // the wheel sensor has been seen to give a direction
	stalling bool // the vehicle has been under way, and has not rested since
}

// remembered is how many ticks span some seconds, with room for a rig that runs above its rate.
func remembered(seconds, rate float64) int { return int(4*seconds*rate) + 8 }

func newEstimator(spec *vehicle.Spec, cell, rate float64) estimator {
	e := estimator{
		spec:     spec,
		cell:     cell,
		commands: vehicle.NewCommands(remembered(2*spec.Delay, rate), 0),
		odometer: series.NewTrace(remembered(latestFix, rate)),
		gained:   series.NewTrace(remembered(latestFix, rate)),
		noise:    newNoise(),
	}
	// How far a real vehicle is from its data sheet, with a payload and some wear.
	e.reset(driveGain, 1, gainDoubt)
	e.reset(brakeGain, 1, gainDoubt)
	e.reset(dragGain, 1, 0.2)
	e.reset(delay, spec.Delay, 0.1*spec.Delay)
	e.reset(lag, spec.Lag, 0.1*spec.Lag)
	e.reset(wheelScale, 1, 0.03)
	e.reset(trust, 1, 0.05)
	e.sound = e.x
	return e
}

// begin takes the first reading.
func (e *estimator) begin(r *sensors.Reading, throttle float64) {
	e.now = r.Time
	e.commands.Restart(r.Time)
	e.odometer.Push(r.Time, 0)
	e.gained.Push(r.Time, 0)
	e.reset(speed, r.WheelSpeed.Or(0), 1)
	e.aimed = vehicle.At(e.x[speed])
	e.delivered = e.effort(r, throttle)
	e.lagged = e.delivered
	e.resting = math.Abs(e.x[speed]) < e.noise.stillness()
	e.use(nil, 0)
}

// doubtMotion discards what is known of the present speed and force, when the readings that
// gave them were wrong or missing for some seconds.
func (e *estimator) doubtMotion(seconds, speedNow float64) {
	const farthest = 50 // m; beyond that, the vehicle has to be found anew
	strayed := min(farthest, seconds*max(math.Abs(e.x[speed]), speedNow))
	e.p[along][along] += strayed * strayed
	e.reset(speed, speedNow, 1)
	e.reset(gust, 0, gustSize)
	e.reset(trend, 0, 0)
	e.felt = false
	e.rebase(e.last)
}

// effort is what a throttle asks for. The tracker chooses throttles at the same operating point,
// or the two would disagree a little on every tick, and that would add up.
func (e *estimator) effort(r *sensors.Reading, throttle float64) vehicle.Effort {
	at := e.aimed
	at.Power = r.Power.Or(0)
	asked := e.spec.Effort(throttle, at)
	if !(math.Abs(asked.Drive) <= vehicle.MaxAccel) {
		asked.Drive = 0 // measured power says nothing near rest
	}
	return asked
}

func (e *estimator) calibration() vehicle.Calibration {
	return vehicle.Calibration{DriveGain: e.x[driveGain], BrakeGain: e.x[brakeGain], WheelScale: e.x[wheelScale]}
}

// step moves the estimate on to a reading, given the throttle that was in force until then.
func (e *estimator) step(r *sensors.Reading, throttle float64) {
	dt := r.Time - e.now
	e.commands.Add(r.Time, e.effort(r, throttle))
	e.predict(dt, r.WheelSpeed)
	e.now = r.Time

	if r.WheelSpeed.Known && !e.resting {
		if r.WheelAge > 0 {
			r.WheelSpeed.V, r.WheelAge = r.WheelSpeed.V+e.gained.Last()-e.gained.At(r.Time-r.WheelAge), 0
		}
		r.WheelSpeed.V = e.signed(r.WheelSpeed.V, e.accel)
		miss := r.WheelSpeed.V - e.x[wheelScale]*e.x[speed]
		h := vector{speed: e.x[wheelScale], wheelScale: e.x[speed]}
		e.noise.observe(r.WheelSpeed.V, e.update(&h, miss, e.noise.wheelVariance, 5), dt, e.last.Known())
	}
	// A receiver's speed is a magnitude, so its noise biases it near rest. There it is used
	// only if there is nothing better.
	if ground := r.Fix.Speed; r.HasFix && ground.Known && (ground.V > 10*groundSpeedNoise || !r.WheelSpeed.Known) {
		then := e.x[speed] - (e.gained.Last() - e.gained.At(r.Fix.Time))
		e.update(&vector{speed: 1}, math.Copysign(ground.V, then)-then, groundSpeedNoise*groundSpeedNoise, 3)
	}
	e.bound()
	e.watchDrive(dt)
}

// bound keeps the estimate to what a working vehicle can be, whatever its sensors said.
func (e *estimator) bound() {
	x := &e.x
	x[speed] = clamp(x[speed], -vehicle.MaxSpeed, vehicle.MaxSpeed)
	x[driveGain], x[brakeGain] = clamp(x[driveGain], 0.3, 2.5), clamp(x[brakeGain], 0.3, 2.5)
	x[dragGain] = clamp(x[dragGain], 0, 3)
	x[delay] = clamp(x[delay], e.spec.Delay/2, 2*e.spec.Delay)
	x[lag] = clamp(x[lag], e.spec.Lag/2, 2*e.spec.Lag)
	x[wheelScale] = clamp(x[wheelScale], 0.7, 1.4)
	x[trust] = clamp(x[trust], 0, 1.5)
	x[unmapped] = clamp(x[unmapped], -road.SteepestRoad, road.SteepestRoad)
}

// place puts the vehicle on a path by one fix.
func (e *estimator) place(profile *road.Profile, s, accuracy float64) {
	// The map was placed by a few passes' fixes, averaged.
	e.reset(mapShift, 0, 0.3*accuracy)
	e.reset(along, e.x[along], 10*accuracy)
	e.reset(fixBias, 0, accuracy)
	e.use(profile, s)
	e.sight(s, accuracy, 0)
}

// since returns how far the vehicle has come since a time.
func (e *estimator) since(t float64) float64 { return e.odometer.Last() - e.odometer.At(t) }

// sight takes the distance along the path at which a fix puts the vehicle now,
// dt seconds after the last fix.
func (e *estimator) sight(s, accuracy, dt float64) {
	e.wander(fixBias, math.Exp(-dt/fixMemory), accuracy)
	jitter := 0.3 * accuracy
	e.update(&vector{along: 1, fixBias: 1}, s-e.x[along]-e.x[fixBias], jitter*jitter, 3)
}

// corner allows for a turn of some radians that a fix puts the vehicle beside. The inside of a
// bend is shorter than the path, and the outside longer.
func (e *estimator) corner(turn, beside, accuracy float64) {
	const chance = 6 // a fix's own squared error seldom exceeds this many variances
	e.p[along][along] += turn * max(0, beside*beside-chance*accuracy*accuracy)
	e.wander(fixBias, math.Cos(turn), accuracy) // the fixes' error does not turn with the path
}

// mapAt returns the map under a distance along the path.
func (e *estimator) mapAt(s float64) road.Cell { return e.profile.At(s + e.x[mapShift]) }

// use switches to another map, or to another place in it, without a jolt.
func (e *estimator) use(profile *road.Profile, s float64) {
	e.last = e.mapAt(e.x[along])
	e.profile, e.x[along] = profile, s
	e.rebase(e.mapAt(s))
}

// rebase follows a jump in what the map says of the present place. The road has not changed,
// so whatever the map now explains is taken out of unmapped, and no hill counts twice.
func (e *estimator) rebase(here road.Cell) {
	switch {
	case e.felt:
		jump := e.last.Road - here.Road
		e.advance(unmapped, e.x[trust]*jump, &vector{trust: jump})
	case here.Known():
		e.reset(unmapped, 0, 0.1+here.Sigma)
	default:
		e.reset(unmapped, vehicle.FlatRoad, 0.15*vehicle.Gravity)
	}
	e.last = here
}
