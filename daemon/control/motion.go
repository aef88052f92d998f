package control

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/sensors"
)

// What changes unseen. These are orders of magnitude: in simulation, halving or doubling one
// moves the speed error by a few percent at most. What does matter is measured, by noise.
const (
	gustSize    = 0.025 // m/s²: a breeze on a van
	gustMemory  = 2.0   // s
	trendMemory = 0.4   // s: about how long a wheelbase takes to cross an edge
	trendShare  = 3.0   // the trend's variance, for each unit of the unmapped force's change

	// Variances gained in a second.
	speedDrift         = 1e-6
	gainDrift          = 1e-6     // 6% in an hour
	gainDoubt, loading = 0.12, 10 // how far a payload moves a gain, and how many seconds it takes to change
	scaleDrift         = 1e-10    // tyres warm slowly
	// jerkDoubt stands for all that a dead time and one lag leave out of a real actuator.
	jerkDoubt = 3e-5
	// distrust turns what the map fails to explain into doubt of the map.
	distrust = 0.05

	// firmly is a force in m/s² that no rolling resistance on a road reaches.
	firmly = 0.3

	// placeDrift is the variance gained in a metre, in cells: 10 cm over a kilometre of 1 m cells.
	placeDrift = 1e-5
)

// predict runs the equation of motion for dt seconds.
func (e *estimator) predict(dt float64, wheel sensors.Value) {
	x, c := &e.x, e.calibration()
	was, wasLagged := c.Accel(e.delivered), c.Accel(e.lagged)
	effort := e.delivered.Follow(e.commands.Mean(e.now-x[delay], dt), dt, x[lag])
	e.lagged.Follow(effort, dt, x[lag])
	change := c.Accel(e.delivered) - was
	lagging := wasLagged - c.Accel(e.lagged)
	if e.cut.Cut {
		effort.Drive, change, lagging = 0, 0, 0
	}

	place := x[along] + x[speed]*dt/2
	here := e.mapAt(place)
	if here.Known() != e.last.Known() {
		e.rebase(here)
	}
	e.last = here

	// The brake opposes the motion, whichever way that is.
	brake, drag := math.Copysign(effort.Brake, x[speed]), e.spec.Drag(x[speed])
	push := x[driveGain]*effort.Drive - x[dragGain]*drag + x[trust]*here.Road + x[unmapped] + x[gust]
	accel := push - x[brakeGain]*brake

	if e.rest(wheel, accel, push, x[brakeGain]*effort.Brake, dt) {
		accel = 0
	} else {
		slope := x[trust] * e.mapSlope(place)
		e.advance(along, (x[speed]+accel*dt/2)*dt, &vector{speed: dt})
		e.advance(speed, accel*dt, &vector{
			along: slope * dt, mapShift: slope * dt, trust: here.Road * dt, gust: dt, unmapped: dt,
			driveGain: effort.Drive * dt, brakeGain: -brake * dt, dragGain: -drag * dt,
			delay: -change, lag: lagging,
		})
		e.advance(unmapped, x[trend]*dt, &vector{trend: dt})
		e.diffuse(dt, change/dt)
	}
	e.accel = accel
	e.odometer.Push(e.now+dt, e.odometer.Last()+(x[speed]-accel*dt/2)*dt)
	e.gained.Push(e.now+dt, e.gained.Last()+accel*dt)
}

// mapSlope is how the map changes per metre around a place, or 0 at the edge of what it knows.
func (e *estimator) mapSlope(s float64) float64 {
	behind, ahead := e.mapAt(s-e.cell), e.mapAt(s+e.cell)
	if !behind.Known() || !ahead.Known() {
		return 0
	}
	return (ahead.Road - behind.Road) / (2 * e.cell)
}

// rest decides whether friction holds the vehicle still. The equation of motion then says
// nothing, and nothing is learnt, unless the vehicle is pushed forward and still will not move.
func (e *estimator) rest(wheel sensors.Value, accel, push, brake, dt float64) bool {
	const patience = 0.4 // s
	forward := push - brake
	still := e.noise.stillness()
	stopping := math.Abs(e.x[speed]) < still+math.Abs(accel)*dt
	// A vehicle that stalls on a climb passes through rest.
	if e.stood += dt; !wheel.Known || math.Abs(wheel.V) >= still {
		e.stood = 0
	}
	blocked := e.stood > dt+4*still/max(firmly, math.Abs(accel)) // the wheels would have shown that by now
	stopping, rollsBack := stopping || blocked, e.stalling && push < -brake-firmly && !blocked
	e.resting = stopping && !rollsBack && (wheel.Known && math.Abs(wheel.V) < still || !wheel.Known && forward <= 0)
	if !e.resting {
		if e.strain > 0 {
			e.breakAway()
		}
		e.stuck, e.felt = 0, true
		return false
	}
	e.reset(speed, 0, still)
	e.reset(trend, 0, 0)
	if e.stuck += dt; forward <= 0 {
		e.stuck = 0
	}
	if e.stuck > patience {
		more := forward * series.Blend(dt, patience+2*(e.x[delay]+e.x[lag]))
		e.x[unmapped], e.strain = e.x[unmapped]-more, e.strain+more
	}
	// A vehicle is loaded and unloaded while it stands.
	for _, gain := range [...]int{driveGain, brakeGain} {
		e.p[gain][gain] += max(0, gainDoubt*gainDoubt-e.p[gain][gain]) * series.Blend(dt, loading)
	}
	e.stalling, e.rested = false, e.now
	return true
}

// diffuse adds what may have changed unseen in dt seconds of motion.
func (e *estimator) diffuse(dt, jerk float64) {
	driven := e.cell * math.Abs(e.x[speed]) * dt
	e.p[along][along] += placeDrift * driven
	e.p[speed][speed] += (speedDrift + jerkDoubt*jerk*jerk) * dt

	change := e.noise.roadChange(e.last.Known())
	e.p[unmapped][unmapped] += change * dt
	e.wander(trend, math.Exp(-dt/trendMemory), math.Sqrt(trendShare*change))
	e.wander(gust, math.Exp(-dt/gustMemory), gustSize)

	e.p[driveGain][driveGain] += gainDrift * dt
	e.p[brakeGain][brakeGain] += gainDrift * dt
	e.p[wheelScale][wheelScale] += scaleDrift * dt
	if e.last.Known() {
		e.p[trust][trust] += (gainDrift + distrust*change) * dt
		e.p[mapShift][mapShift] += placeDrift * driven
	}
}
