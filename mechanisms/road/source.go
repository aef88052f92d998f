package road

import (
	"cmp"
	"slices"
)

// Source is a vehicle whose passes a map was fitted from.
type Source struct {
	Vehicle string
	Passes  int
	// Newest is the Unix time of the latest, or 0 if none is dated.
	Newest float64
	// DriveGain is the mean over those passes of its real engine over its data sheet's, as the fit found it.
	DriveGain float64
}

// credit is a pass that a section was fitted from, between two distances along its stretch.
type credit struct {
	vehicle              string
	time, from, to, gain float64
}

func (f *fit) credit(w *witness) credit {
	return credit{w.newest.Vehicle(), w.timeOf(w.first), w.from(), w.to(), 1 + f.calibration(w)[driveGain]}
}

// Sources returns who the map between two distances was fitted from, in the order of their ids.
func (p *Profile) Sources(from, to float64) (sources []Source) {
	s, laps := p.held(p.index(from))
	if s == nil {
		return nil
	}
	for _, c := range s.credits {
		if s.from+c.to < from-laps || s.from+c.from > to-laps {
			continue
		}
		i, known := slices.BinarySearchFunc(sources, c.vehicle, func(s Source, id string) int { return cmp.Compare(s.Vehicle, id) })
		if !known {
			sources = slices.Insert(sources, i, Source{Vehicle: c.vehicle})
		}
		sources[i].Passes++
		sources[i].DriveGain += (c.gain - sources[i].DriveGain) / float64(sources[i].Passes)
		sources[i].Newest = max(sources[i].Newest, c.time)
	}
	return sources
}
