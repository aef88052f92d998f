package control

import (
	"math"

	"roadforce/mechanisms/series"
	"roadforce/sensors"
)

// wheelCheck notices a wheel sensor that has died, which would otherwise read as a need for
// full throttle. It acts only when the wheels are the slower: of two speeds that disagree,
// the higher is the safe one to believe.
type wheelCheck struct {
	doubted  bool
	contrary int            // fixes in a row that speak for a change
	unseen   sensors.Sample // the last ground speed, if the wheels have given none since
}

// slower leaves room for a wheel's scale, and for a receiver that lags under hard braking.
func slower(wheel, ground float64) bool { return ground > 1+1.15*wheel }

// resume takes a wheel speed. One that ends a silence gets no benefit of the doubt.
func (w *wheelCheck) resume(wheel, now float64) {
	const life = 0.25 // s, in which no stop changes a speed by much
	w.doubted, w.unseen = w.doubted || slower(math.Abs(wheel), w.unseen.Within(life, now).V), sensors.Sample{}
}

// compare takes a fix, and the distance that the wheels have given over time.
func (w *wheelCheck) compare(f *sensors.Fix, odometer *series.Trace) {
	if !f.Speed.Known {
		return
	}
	const window = 0.1 // s
	ground, wheel := f.Speed.V, math.Abs(odometer.At(f.Time+window/2)-odometer.At(f.Time-window/2))/window
	change, needed := slower(wheel, ground), 2
	if w.doubted {
		change, needed = ground > 0.5 && math.Abs(ground-wheel) < 0.2+0.1*ground, 5
	}
	if w.contrary++; !change {
		w.contrary = 0
	}
	if w.contrary == needed {
		w.doubted, w.contrary = !w.doubted, 0
	}
}
