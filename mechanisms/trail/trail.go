// Package trail finds the line that a recorded drive took, and makes a route of it.
//
// Fixes are smoothed against the distance that the wheels have rolled, and not against time,
// so a vehicle that stands adds nothing to its line however far its fixes wander.
package trail

import (
	"errors"
	"sort"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
)

// Mark is a place on a trail.
type Mark struct {
	Odometer float64
	At       geo.Point
}

// Trail is the line of one drive.
type Trail struct {
	// Odometer is how far the wheels had rolled, either way, at each observation.
	Odometer []float64
	// Marks has two or more, in order.
	Marks []Mark
	// Accuracy is the mean of the fixes', in metres.
	Accuracy float64

	drive  []road.Observation
	speeds []float64 // at each observation; NaN if unknown
	pooled []Mark    // the marks before smoothing
}

// New traces a drive, whose times must rise and whose fixes must be on time, as a log's are.
func New(drive []road.Observation) (*Trail, error) {
	t := &Trail{drive: drive, speeds: speeds(drive)}
	t.Odometer = odometer(drive, t.speeds)
	var fixes []Mark
	for i, o := range drive {
		if o.HasFix {
			fixes = append(fixes, Mark{t.Odometer[i], o.Fix.At})
			t.Accuracy += (o.Fix.Accuracy - t.Accuracy) / float64(len(fixes))
		}
	}
	fixes = pool(fixes, t.Reach()/4)
	t.pooled = fixes
	if len(fixes) < 2*neighbours+1 {
		return nil, errors.New("the vehicle hardly moved while it had a position")
	}
	for i := range fixes {
		t.Marks = append(t.Marks, smooth(fixes, i, t.Reach()))
	}
	return t, nil
}

// Reach is the distance in metres over which the line's direction stands out from the fixes' error.
func (t *Trail) Reach() float64 { return max(1, 4*t.Accuracy) }

// pool averages fixes that lie within a step of one another on the odometer.
func pool(fixes []Mark, step float64) (pooled []Mark) {
	for i := 0; i < len(fixes); {
		mean, first := fixes[i], i
		for i++; i < len(fixes) && fixes[i].Odometer < fixes[first].Odometer+step; i++ {
			share := 1 / float64(i-first+1)
			mean = Mark{mean.Odometer + share*(fixes[i].Odometer-mean.Odometer), mean.At.Between(fixes[i].At, share)}
		}
		pooled = append(pooled, mean)
	}
	return pooled
}

// neighbours is the fewest fixes on each side that leave a parabola something to average.
const neighbours = 2

// smooth moves a fix onto the parabola through those within reach. A straight line would cut bends.
func smooth(fixes []Mark, i int, reach float64) Mark {
	here, from, to := fixes[i], max(0, i-neighbours), min(len(fixes), i+neighbours+1)
	for from > 0 && here.Odometer-fixes[from-1].Odometer < reach {
		from--
	}
	for to < len(fixes) && fixes[to].Odometer-here.Odometer < reach {
		to++
	}
	powers, offsets := mat.NewDense(to-from, 3, nil), mat.NewDense(to-from, 3, nil)
	for row, f := range fixes[from:to] {
		x, d := f.Odometer-here.Odometer, r3.Sub(r3.Vec(f.At), r3.Vec(here.At))
		powers.SetRow(row, []float64{1, x, x * x})
		offsets.SetRow(row, []float64{d.X, d.Y, d.Z})
	}
	var fit mat.Dense
	if fit.Solve(powers, offsets) == nil {
		here.At = geo.Point(r3.Add(r3.Vec(here.At), r3.Vec{X: fit.At(0, 0), Y: fit.At(0, 1), Z: fit.At(0, 2)}))
	}
	return here
}

// At returns the place at a reading of the odometer. The line goes on straight past its ends.
func (t *Trail) At(odometer float64) geo.Point { return at(t.Marks, odometer) }

// When returns the odometer and the speed at a time, if the drive has fixes around it. The speed is negative in reverse.
func (t *Trail) When(time float64) (odometer, speed float64, known bool) {
	i := sort.Search(len(t.drive), func(i int) bool { return t.drive[i].Time > time })
	if i == 0 || i == len(t.drive) {
		return 0, 0, false
	}
	a, b := &t.drive[i-1], &t.drive[i]
	speed = (t.Odometer[i] - t.Odometer[i-1]) / (b.Time - a.Time)
	odometer = t.Odometer[i-1] + speed*(time-a.Time)
	next := sort.Search(len(t.Marks), func(i int) bool { return t.Marks[i].Odometer > odometer })
	if a.WheelSpeed < 0 {
		speed = -speed
	}
	gap := t.Marks[min(next, len(t.Marks)-1)].Odometer - t.Marks[max(0, next-1)].Odometer
	return odometer, speed, next > 0 && next < len(t.Marks) && gap < max(blindest, t.Reach(), longestGap*speed)
}

func at(marks []Mark, odometer float64) geo.Point {
	i := sort.Search(len(marks)-2, func(i int) bool { return marks[i+1].Odometer >= odometer })
	a, b := marks[i], marks[i+1]
	return a.At.Between(b.At, (odometer-a.Odometer)/(b.Odometer-a.Odometer))
}

// WheelScale is the wheels' reading over the true speed. It is a median over stretches of the
// line, which tight turns and wild fixes do not move.
func (t *Trail) WheelScale() float64 {
	const chords = 20 // to a stretch, so that they follow its bends
	first, last := t.Marks[0].Odometer, t.Marks[len(t.Marks)-1].Odometer
	stretch := min(10*t.Reach(), last-first)
	var ratios []float64
	for s := first; s == first || s+stretch <= last; s += stretch / 4 {
		var length float64
		for i := range chords {
			length += t.At(s + stretch*float64(i)/chords).Distance(t.At(s + stretch*float64(i+1)/chords))
		}
		ratios = append(ratios, stretch/length)
	}
	return series.Median(ratios)
}
