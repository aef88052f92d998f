package control

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/sensors"
)

// wheelCheck notices wheels that read far too slow, which would otherwise be a need for full throttle.
// Under the brake they may have locked; if they stay so without it, their sensor has died.
type wheelCheck struct {
	doubted, dead bool
	// At the last fix: its speed, and the wheels' at the same time.
	ground, wheel sensors.Sample

	contrary int            // fixes in a row that speak for a change
	unbraked float64        // seconds of doubt with no brake
	unseen   sensors.Sample // the last ground speed, if the wheels have given none since
	last     sensors.Sample // the last wheel speed
	since    float64        // when the doubt began; earlier fixes say nothing of it
	dropped  float64        // when it fell to nothing at once, until a fix has said why
}

// slower leaves room for a wheel's scale, and for a receiver that lags under hard braking.
func slower(wheel, ground float64) bool { return ground > 1+1.15*wheel }

// take takes a wheel speed. One that ends a silence gets no benefit of the doubt.
func (w *wheelCheck) take(wheel, now float64) {
	const (
		recent   = 0.25 // s, in which no stop changes a speed by much
		hardest  = 30   // m/s²
		patience = 3    // s; by then a vehicle with no other speed has been stopped
	)
	switch {
	case wheel == 0 && w.last.Within(recent, now).V > 0.5+hardest*(now-w.last.Time):
		w.doubted, w.dropped, w.since = true, now, now // a cut wire, or a wall
	case w.dropped != 0 && (wheel != 0 || now-w.dropped > patience):
		w.doubted, w.dropped = false, 0
	case slower(math.Abs(wheel), w.unseen.Within(speedLife, now).V):
		w.doubted, w.since = true, now
	}
	w.last, w.unseen = sensors.Sample{V: wheel, Time: now}, sensors.Sample{}
}

// compare takes a fix, and the distance that the wheels have given over time.
func (w *wheelCheck) compare(f *sensors.Fix, odometer *series.Trace, braking bool) {
	if !f.Speed.Known {
		return
	}
	const (
		window = 0.04 // s
		still  = 0.3  // m/s
		// Locked wheels are rolling again within this many seconds of the brake's release.
		recovery = 2.0
	)
	ground, wheel := f.Speed.V, math.Abs(odometer.At(f.Time+window/2)-odometer.At(f.Time-window/2))/window
	if w.doubted && slower(wheel, ground) {
		if w.dropped = 0; !braking {
			w.unbraked += min(recovery, f.Time-w.ground.Time)
		}
	}
	w.ground, w.wheel = sensors.Sample{V: ground, Time: f.Time}, sensors.Sample{V: wheel, Time: f.Time}

	change, needed := slower(wheel, ground), 2
	switch agree := math.Abs(ground-wheel) < 0.2+0.1*ground; {
	case w.dead:
		change, needed = ground > 0.5 && agree, 5
	case w.doubted:
		change, needed = agree && f.Time > w.since+window && (wheel > 0 || ground < still), 1
	}
	if w.contrary++; !change {
		w.contrary = 0
	}
	if w.contrary >= needed {
		w.doubted, w.contrary, w.unbraked, w.dropped = !w.doubted, 0, 0, 0
	}
	w.dead = w.doubted && w.unbraked > recovery
}
