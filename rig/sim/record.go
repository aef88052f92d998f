package sim

import "math"

// Moment is the truth at one tick.
type Moment struct{ Time, Along, Speed, Target, Effort, Slip float64 }

// Record is the truth of a whole trip.
type Record []Moment

// Add notes where a trip is now, and what its target was.
func (r *Record) Add(t *Trip, target float64) {
	*r = append(*r, Moment{t.Time, t.Along, t.Speed, target, t.Effort, t.Slip})
}

// Between returns the moments between two distances.
func (r Record) Between(from, to float64) (part Record) {
	for _, m := range r {
		if m.Along >= from && m.Along <= to {
			part = append(part, m)
		}
	}
	return part
}

// Miss returns the root mean square of the speed error, and its largest size, in m/s.
func (r Record) Miss() (rms, worst float64) {
	for _, m := range r {
		miss := m.Speed - m.Target
		rms, worst = rms+miss*miss/float64(len(r)), max(worst, math.Abs(miss))
	}
	return math.Sqrt(rms), worst
}

// Work is the root mean square rate of change of the actuator's effort, in m/s³.
func (r Record) Work() (rms float64) {
	for i := 1; i < len(r); i++ {
		jerk := (r[i].Effort - r[i-1].Effort) / (r[i].Time - r[i-1].Time)
		rms += jerk * jerk / float64(len(r)-1)
	}
	return math.Sqrt(rms)
}

// Sliding is for how many seconds the wheels had no grip while the vehicle moved.
func (r Record) Sliding() (seconds float64) {
	for i := 1; i < len(r); i++ {
		if r[i].Slip != 0 && r[i].Speed != 0 {
			seconds += r[i].Time - r[i-1].Time
		}
	}
	return seconds
}

// Rollback is the most ground that the vehicle ever lost, in metres.
func (r Record) Rollback() (metres float64) {
	farthest := math.Inf(-1)
	for _, m := range r {
		farthest = max(farthest, m.Along)
		metres = max(metres, farthest-m.Along)
	}
	return metres
}
