package trail

import (
	"fmt"
	"math"
)

// Flaw is a moment of a drive that no route can be made through.
type Flaw struct {
	Time  float64 // on the drive's clock
	Cause string
}

func (f *Flaw) Error() string { return f.Cause }

// Between two fixes, the line is known for the longer of these.
const (
	longestGap = 3.5 // s: a 1 Hz receiver may miss two fixes
	blindest   = 5.0 // m, in which no vehicle leaves its lane unnoticed
)

// checkFixes refuses a stretch whose line is not known, at the drive's ends too.
func (t *Trail) checkFixes() error {
	last := 0
	for i := range t.drive {
		a, b := &t.drive[last], &t.drive[i]
		if !b.HasFix && i < len(t.drive)-1 {
			continue
		}
		gap, moved := b.Time-a.Time, t.Odometer[i]-t.Odometer[last]
		if a.HasFix && b.HasFix {
			moved = max(moved, b.Fix.At.Distance(a.Fix.At)-t.Reach())
		}
		if gap > longestGap && moved > blindest {
			return &Flaw{a.Time, fmt.Sprintf("there is no usable fix for %.1f s, in which the vehicle moves %.0f m, and a route needs one every 3 s", gap, moved)}
		}
		last = i
	}
	return nil
}

// checkSpeeds refuses a moment at which the speed is unknown, or is not what the fixes show.
func (t *Trail) checkSpeeds() error {
	const span = 2.0 // s
	var fixes []int
	for i, o := range t.drive {
		if o.HasFix {
			fixes = append(fixes, i)
		}
	}
	scale, from := t.WheelScale(), 0
	for to, i := range fixes {
		for t.drive[i].Time-t.drive[fixes[from]].Time > span && from < to-1 {
			from++
		}
		a, middle, b := &t.drive[fixes[from]], &t.drive[fixes[(from+to)/2]], &t.drive[i]
		seen := a.Fix.At.Distance(middle.Fix.At) + middle.Fix.At.Distance(b.Fix.At)
		rolled := (t.Odometer[i] - t.Odometer[fixes[from]]) / scale
		if math.IsNaN(t.speeds[i]) && seen > t.Accuracy {
			return &Flaw{b.Time, "the vehicle moves, and its speed is not known"}
		}
		// A fix's time may be out by a good part of a second, and chords cut corners.
		if max(rolled-seen, a.Fix.At.Distance(b.Fix.At)-rolled) > 1+min(5*t.Accuracy, 5)+0.5*min(rolled, seen) {
			return &Flaw{a.Time, fmt.Sprintf("the speed adds up to %.0f m while the fixes move %.0f m", rolled, seen)}
		}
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
	// The smoothed line shows a long way back for certain, and the fixes themselves a short one.
	doublesBack := func(marks []Mark, s, leg float64) bool {
		return s-leg > marks[0].Odometer && s+leg < marks[len(marks)-1].Odometer &&
			at(marks, s-leg).Toward(at(marks, s)).Cos(at(marks, s).Toward(at(marks, s+leg))) < about
	}
	for i, s := range t.Odometer {
		if math.Abs(t.speeds[i]) < slow && (doublesBack(t.Marks, s, 2*t.Reach()) || doublesBack(t.pooled, s, max(2, t.Reach()/2))) {
			return &Flaw{t.drive[i].Time, "the vehicle reverses or turns on the spot, and a route only goes forward"}
		}
	}
	return nil
}
