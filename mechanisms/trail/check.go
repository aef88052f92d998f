package trail

import (
	"fmt"
	"math"

	"roadforce/mechanisms/road"
)

// Flaw is a moment of a drive that no route can be made through.
type Flaw struct {
	Time  float64 // on the drive's clock
	Cause string
}

func (f *Flaw) Error() string { return f.Cause }

// checkFixes refuses a stretch whose line is not known.
func (t *Trail) checkFixes() error {
	const (
		longestGap = 3.0 // s: a 1 Hz receiver may miss two fixes
		blindest   = 5.0 // m, in which no vehicle leaves its lane unnoticed
	)
	var last *road.Observation
	var odometer float64
	for i := range t.drive {
		o := &t.drive[i]
		if !o.HasFix {
			continue
		}
		if last != nil {
			gap, moved := o.Time-last.Time, max(t.Odometer[i]-odometer, o.Fix.At.Distance(last.Fix.At)-t.reach())
			if gap > longestGap && moved > blindest {
				return &Flaw{last.Time, fmt.Sprintf("there is no usable fix for %.1f s, in which the vehicle moves %.0f m", gap, moved)}
			}
		}
		last, odometer = o, t.Odometer[i]
	}
	return nil
}

// checkForward refuses reversing. Where the speed has no sign, that shows as a line that
// doubles back at a standstill.
func (t *Trail) checkForward() error {
	const (
		rollback = 0.5  // m that a hill start may lose
		slow     = 0.5  // m/s, which even a 1 Hz log shows on the way from forward to reverse
		about    = -0.9 // the cosine of 154°
	)
	var lost, began float64
	for i := 1; i < len(t.drive); i++ {
		o := &t.drive[i]
		if lost == 0 {
			began = o.Time
		}
		if math.Abs(o.WheelSpeed) >= standing {
			lost = max(0, lost-o.WheelSpeed*(o.Time-t.drive[i-1].Time))
		}
		if lost > rollback {
			return &Flaw{began, "the vehicle reverses, and a route only goes forward"}
		}
	}
	for i, o := range t.drive {
		s, reach := t.Odometer[i], 2*t.reach()
		if math.Abs(o.WheelSpeed) < slow && s > t.Marks[0].Odometer+reach && s < t.Marks[len(t.Marks)-1].Odometer-reach &&
			t.At(s-reach).Toward(t.At(s)).Cos(t.At(s).Toward(t.At(s+reach))) < about {
			return &Flaw{o.Time, "the vehicle reverses or turns on the spot, and a route only goes forward"}
		}
	}
	return nil
}
