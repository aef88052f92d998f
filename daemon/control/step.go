package control

import (
	"roadforce/mechanisms/geo"
)

// fixStep takes out a step that fixes have made under a moving vehicle, as when a receiver changes
// satellites. Nothing says whether they were right before or after, so the vehicle drifts over to them.
type fixStep struct {
	from, to geo.Point // the correction moves a fix as from one to the other
	jitter   float64   // how far a fix usually lies from where the last one puts it, m
	// suspectUntil is the time until which fixes are not fit to place anything in the map.
	suspectUntil float64
}

// correct takes a fix, where it should have been, the metres driven since the last one, and how far
// those may have strayed.
func (s *fixStep) correct(at, expected geo.Point, driven, doubt, accuracy, now float64) geo.Point {
	const (
		drift   = 0.01 // of the distance driven
		suspect = 600  // s
		largest = 15   // m; more is a reflection, or the truth
		sure    = 1.5  // m of doubt, beyond which a step cannot be measured
	)
	if left := s.from.Distance(s.to); left > 0 {
		s.to = s.to.Between(s.from, min(1, drift*driven/left))
	}
	corrected, gate := at.Shift(s.from, s.to), doubt+max(6*s.jitter, min(1, 3*accuracy))
	miss := corrected.Distance(expected)
	switch raw := at.Distance(expected); {
	case miss <= gate || s.jitter == 0:
		s.jitter = max(s.jitter+(miss-s.jitter)/20, accuracy/100)
		return corrected
	case raw <= gate: // they have stepped back
		s.from, s.to, s.suspectUntil = at, at, 0
		s.jitter *= 1.1 // or it was noise, and the gate is too tight
	case raw < largest && doubt < sure && driven > 0:
		if s.from, s.to = at, expected; raw > 3*accuracy {
			s.suspectUntil = now + suspect
		}
		s.jitter *= 1.1
	}
	return at.Shift(s.from, s.to)
}
