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
	contrary int // fixes in a row that speak for a change
}

// compare takes a fix, and the distance that the wheels have given over time.
func (w *wheelCheck) compare(f *sensors.Fix, odometer *series.Trace) {
	if !f.Speed.Known {
		return
	}
	const window = 0.1 // s
	ground, wheel := f.Speed.V, math.Abs(odometer.At(f.Time+window/2)-odometer.At(f.Time-window/2))/window
	// The margins leave room for a wheel's scale, and for a receiver that lags under hard braking.
	change, needed := ground > 1+1.15*wheel, 2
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
