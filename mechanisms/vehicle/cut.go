package vehicle

import (
	"math"

	"roadforce/mechanisms/series"
)

// CutWatch notices a drive that has been cut. That feels like a hill that steepens just as fast as the
// throttle opens, so the sign of it is a vehicle that coasts on exactly as it would have, however
// much drive it is given. The zero CutWatch is ready.
type CutWatch struct {
	// Cut says that the drive does nothing, and Since for how many seconds the vehicle has been coasting.
	Cut   bool
	Since float64
	// Outside is the road's force, as it was before that.
	Outside float64

	speed, felt       float64 // the last speed, and the road's force if the drive works
	usual             float64 // felt, over a longer time
	steady            bool    // the two agreed, so Outside is no passing value at the foot of a hill
	from              float64 // the speed as the coasting began
	coasting, impulse float64 // the speed with no drive, and what the drive should have added to that
}

// Step takes the speed after dt seconds, the drive that should have been delivered and the most that
// there is, and the vehicle's other forces of its own. Forces are in m/s².
func (w *CutWatch) Step(dt, speed, drive, most, others float64) {
	const (
		memory   = 1.0 // s
		noise    = 0.12
		gainSlop = 0.1 // of the impulse
		// More than a speed controller answers any ordinary hill with, and then for long enough to tell.
		wound, enough = 1.8, 1.2
		// A vehicle that meets a hill with just the throttle that it needs loses no speed.
		lost = 2 * noise
		// A speed controller that gets no answer has opened the throttle within these seconds.
		quickly = 3.0
	)
	gained, blend := speed-w.speed, series.Blend(dt, memory)
	w.speed, w.Since, w.impulse = speed, w.Since+dt, w.impulse+drive*dt
	w.coasting += (w.Outside + others) * dt
	miss := speed - w.coasting
	if w.Cut {
		w.Outside += blend * (gained/dt - others - w.Outside)
		w.coasting, w.felt, w.usual = w.coasting+blend*miss, w.Outside, w.Outside
		if w.Cut = math.Abs(miss) < noise/2+0.1*drive && drive > min(wound, most)/2; !w.Cut {
			w.Restart(speed)
		}
		return
	}
	w.felt += blend * (gained/dt - drive - others - w.felt)
	w.usual += series.Blend(dt, 3*memory) * (w.felt - w.usual)
	if math.Abs(miss) > noise+gainSlop*min(w.impulse, enough) || drive <= 0 {
		w.Restart(speed)
		return
	}
	if w.Cut = w.steady && w.Since < quickly && w.impulse > enough && drive > min(wound, 0.9*most) && w.from-speed > lost; w.Cut {
		w.coasting = speed
	}
}

// Restart is for a vehicle whose last moments say nothing, as when it has stood.
func (w *CutWatch) Restart(speed float64) {
	w.Cut, w.Since, w.Outside, w.impulse = false, 0, w.felt, 0
	w.from, w.speed, w.coasting, w.steady = speed, speed, speed, math.Abs(w.felt-w.usual) < 0.3
}
