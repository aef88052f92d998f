package control

import (
	"math"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// forecast is the estimator's model, run on into the future.
type forecast struct {
	*estimator
	along, speed          float64
	delivered             vehicle.Effort
	gust, unmapped, trend float64

	// road is the map's part of the force. It moves only where the map is known, so that it
	// does not jump at the edge of what is.
	road float64
	last road.Cell
}

// forecast returns the state in which a command given now will find the vehicle: the
// commands already on their way decide everything until the dead time is over.
func (e *estimator) forecast(r *sensors.Reading, tick float64) forecast {
	here := e.mapAt(e.x[along])
	f := forecast{
		estimator: e, along: e.x[along], speed: e.x[speed], delivered: e.delivered,
		gust: e.x[gust], unmapped: e.x[unmapped], trend: e.x[trend], road: e.x[trust] * e.last.Road, last: e.last,
	}
	f.read(here)
	// The newest command has a step of its own, since the next one builds on it.
	const steps = 5
	c, t, last := e.calibration(), e.now-e.x[delay], min(tick, e.x[delay])
	run := func(dt float64) {
		if dt > 1e-6 {
			effort := f.delivered.Follow(e.commands.Mean(t, dt), dt, e.x[lag])
			f.move(c.Accel(effort)+f.outside(dt, fadingIn(dt)), dt)
			t += dt
		}
	}
	for range steps {
		run((e.x[delay] - last) / steps)
	}
	run(last)

	// The gear is taken to stay.
	rpm := r.RPM.Or(math.NaN()) * max(f.speed, creep) / max(e.x[speed], creep)
	e.aimed = vehicle.Operating{Speed: f.speed, RPM: rpm}
	return f
}

// fading holds what is left of the gust and of the trend after a step.
type fading struct{ gust, trend float64 }

func fadingIn(dt float64) fading {
	return fading{1 - series.Blend(dt, gustMemory), 1 - series.Blend(dt, trendMemory)}
}

func (f *forecast) read(here road.Cell) {
	if here.Known() && f.last.Known() {
		f.road += f.x[trust] * (here.Road - f.last.Road)
	}
	f.last = here
}

// outside steps the forces other than the actuator's, and returns their mean over the next dt seconds.
func (f *forecast) outside(dt float64, fade fading) float64 {
	f.read(f.mapAt(f.along + f.speed*dt/2))
	before := f.gust + f.unmapped
	f.unmapped += f.trend * dt * (1 + fade.trend) / 2
	f.gust, f.trend = f.gust*fade.gust, f.trend*fade.trend
	return f.road + (before+f.gust+f.unmapped)/2 - f.drag()
}

func (f *forecast) drag() float64 { return f.x[dragGain] * f.spec.Drag(f.speed) }

// move steps the motion. A vehicle that slows to rest stays there.
func (f *forecast) move(accel, dt float64) {
	next := f.speed + accel*dt
	if f.speed >= 0 {
		next = max(next, 0)
	}
	f.along += (f.speed + next) / 2 * dt
	f.speed = next
}
