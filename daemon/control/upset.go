package control

import (
	"math"

	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// outside is the sum of the forces that are not the vehicle's own effort.
func (e *estimator) outside() float64 {
	return e.x[trust]*e.last.Road + e.x[unmapped] + e.x[gust] - e.x[dragGain]*e.spec.Drag(e.x[speed])
}

// recant takes back what was learnt from readings that the model could not explain, as it now turns out.
func (e *estimator) recant(before *vector, outside float64) {
	for _, i := range [...]int{driveGain, brakeGain, dragGain, delay, lag, wheelScale, mapShift, trust} {
		e.x[i] = before[i]
	}
	e.reset(gust, 0, gustSize)
	e.reset(trend, 0, 0)
	e.reset(unmapped, e.x[unmapped]+outside-e.outside(), 0.1)
	e.noise.drift = 0
}

// slide moves the estimate on while the wheels say nothing of the vehicle, and the effort nothing of the force.
func (e *estimator) slide(r *sensors.Reading, throttle, accel float64) {
	dt := r.Time - e.now
	e.commands.Add(r.Time, e.effort(r, throttle))
	e.lagged.Follow(e.delivered.Follow(e.commands.Mean(e.now-e.x[delay], dt), dt, e.x[lag]), dt, e.x[lag])
	next := max(0, e.x[speed]+accel*dt)
	driven := (e.x[speed] + next) / 2 * dt
	e.odometer.Push(r.Time, e.odometer.Last()+driven)
	e.gained.Push(r.Time, e.gained.Last()+next-e.x[speed])
	if r.HasFix && r.Fix.Speed.Known {
		next += (r.Fix.Speed.V + e.gained.Last() - e.gained.At(r.Fix.Time) - next) / 2
	}
	e.reset(speed, max(0, next), 0.1)
	e.x[along], e.now, e.resting = e.x[along]+driven, r.Time, false
	e.p[along][along] += 0.01 * dt
	e.cut.Restart(e.x[speed])
}

// watchDrive keeps a drive that has been cut from being learnt as a hill, which would be answered with
// a surge when it came back.
func (e *estimator) watchDrive(dt float64) {
	if e.resting || e.x[speed] <= 0 {
		e.cut.Restart(e.x[speed])
		return
	}
	was, drag := e.cut.Cut, e.x[dragGain]*e.spec.Drag(e.x[speed])
	drive, most := e.sound[driveGain]*e.delivered.Drive, e.sound[driveGain]*e.spec.Drive(1, e.aimed)
	e.cut.Step(dt, e.x[speed], drive, most, -e.x[brakeGain]*e.delivered.Brake-drag)
	if e.cut.Cut != was {
		e.recant(&e.sound, e.cut.Outside-drag)
	} else if e.cut.Since == 0 {
		e.sound = e.x
	}
}

// breakAway is for a vehicle that moves at last. What held it may have been a slope and its friction,
// or a chock that has now gone, so the first moments have to tell.
func (e *estimator) breakAway() {
	e.reset(unmapped, e.x[unmapped]+e.strain/2, 0.06*vehicle.Gravity+e.strain)
	e.strain = 0
}

// launching tells whether the vehicle has just moved off, on ground whose slope it hardly knows yet.
func (e *estimator) launching() bool {
	const just, hardly = 3.0, 0.2 // s, and m/s²
	return !e.resting && e.x[speed] > 0 && e.now-e.rested < just && e.p[unmapped][unmapped] > hardly*hardly
}

// overcome tells whether the vehicle rolls back ever faster, although it has all that its engine
// gives, or its tyres.
func (e *estimator) overcome(traction float64) bool {
	const rollingBack = 0.15 // m/s
	spent := e.delivered.Drive > 0.9*e.spec.Drive(1, e.aimed) || traction < -2*e.outside()
	return e.x[speed] < -rollingBack && e.accel < 0 && e.stood == 0 && spent
}

// signed gives a direction to a wheel speed from a sensor that may have none. A vehicle that slows
// to nothing while the forces on it point backward does not then go forward.
func (e *estimator) signed(wheel, accel float64) float64 {
	e.twoWay = e.twoWay || wheel < -3*e.noise.stillness()
	if !e.twoWay && e.stalling && e.x[speed] < 0 && (accel < -firmly || e.x[speed] < -e.noise.stillness()) {
		return -math.Abs(wheel)
	}
	e.stalling = !e.resting && e.x[speed] > 0 && (e.stalling || e.x[speed] > 10*e.noise.stillness())
	return wheel
}
