package road

import (
	"iter"
	"math"
	"slices"
	"sort"

	"roadforce/mechanisms/geo"
)

// Drive is one pass along a path.
type Drive struct {
	Vehicle string
	// Time is when it began, in Unix time, or 0.
	Time float64
	// Header is that of the experience in which its trip last showed there. Automatic is true if any part's is.
	Header Header
	Use    Use
	// Along is the middle of each sample, and Speed and Seconds are its mean over the ground and its length.
	Along, Speed, Seconds []float64
	// Effort is what the engine less the brake gave in each, in m/s², or NaN where that is not known.
	Effort []float64

	pass *pass
}

// Drives returns the passes along a path, from the oldest to the newest.
func Drives(path *geo.Path, cell float64, library Library) []Drive {
	var experiences []*Experience
	for _, tile := range Tiles(path) {
		experiences = append(experiences, library(tile)...)
	}
	var passes []*pass
	for _, t := range join(experiences) {
		passes = append(passes, t.passes(path, cell)...)
	}
	slices.SortStableFunc(passes, func(a, b *pass) int { return b.newer(a) })
	drives := make([]Drive, len(passes))
	for k, p := range passes {
		d := Drive{Vehicle: p.newest.Vehicle(), Time: p.timeOf(p.first), Header: p.newest.Header, Use: p.newest.use, pass: p}
		d.Header.Automatic = p.automatic
		for i := 1; i < len(p.along); i++ {
			d.add((p.along[i-1]+p.along[i])/2, p.first+i)
		}
		drives[k] = d
	}
	return drives
}

func (d *Drive) add(along float64, sample int) {
	m, s := &d.pass.motion[sample], d.pass.samples[sample]
	speed, delivered := m.speed, math.NaN()
	if disagree(speed, s.GroundSpeed) {
		speed = s.GroundSpeed
	}
	if _, known := effort(&d.Header.Spec, s, m.speed); known {
		c := d.Header.Calibration
		delivered = (c.DriveGain*(m.drive.rise+m.drive.fall) - c.BrakeGain*(m.brake.rise+m.brake.fall)) / m.duration
	}
	d.Along, d.Speed, d.Seconds, d.Effort = append(d.Along, along), append(d.Speed, speed), append(d.Seconds, m.duration), append(d.Effort, delivered)
}

// ToRest returns the drive together with the stop that it ends in, if it does. A pass itself ends where its wheels lock.
func (d Drive) ToRest() Drive {
	const longest = 30 // s
	longer, p := d, d.pass
	longer.Along, longer.Speed, longer.Seconds, longer.Effort = slices.Clip(d.Along), slices.Clip(d.Speed), slices.Clip(d.Seconds), slices.Clip(d.Effort)
	for i, end := p.first+len(p.along), p.first+len(p.along)-1; i < len(p.samples) && p.samples[i].Time-p.samples[end].Time < longest; i++ {
		longer.add(0, i)
		n := len(longer.Along) - 1
		longer.Along[n] = longer.Along[n-1] + (longer.Speed[n-1]*longer.Seconds[n-1]+longer.Speed[n]*longer.Seconds[n])/2
		if longer.Speed[n] < 4*standing || i == len(p.samples)-1 {
			return longer
		}
	}
	return d
}

// Watched tells whether the drive would show a slide: it has a speed from its wheels, and another from its fixes.
func (d *Drive) Watched() bool {
	return slices.ContainsFunc(d.pass.samples[d.pass.first:][:len(d.pass.along)], func(s Sample) bool { return math.Abs(s.WheelSpeed-s.GroundSpeed) > 0 })
}

// Slides yields those of the drive, and where each began. That includes one which ended it.
func (d *Drive) Slides() iter.Seq2[float64, Slide] {
	return func(yield func(float64, Slide) bool) {
		p := d.pass
		for _, s := range p.slides {
			i := sort.Search(len(p.along)-1, func(i int) bool { return p.timeOf(p.first+i) >= s.Time })
			if math.Abs(p.timeOf(p.first+i)-s.Time) <= unseen && !yield(p.along[i], s) {
				return
			}
		}
	}
}

// ContextAt returns what held at a distance along the path.
func (d *Drive) ContextAt(along float64) Context {
	sample, _ := slices.BinarySearch(d.pass.along, along)
	sample += d.pass.first
	for _, e := range d.pass.parts {
		if sample -= len(e.Samples); sample < 0 {
			return e.Context
		}
	}
	return d.Header.Context
}
