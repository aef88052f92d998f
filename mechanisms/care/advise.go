package care

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

const (
	// Every is how often an Adviser takes the context and decides again, in seconds.
	Every = 1.0
	// memory is how many of those readings it goes by.
	memory = 60
	// switchCost is that of one change of pace, in stretches of progress: about the time that its ramp takes.
	switchCost = 0.5
	// gently is the acceleration that a change of pace adds, in m/s². Wet ice gives about twice that.
	gently = 0.3
)

// Leg is some stretches in a row that have one pace for one reason.
type Leg struct {
	// From and To are distances along the route. On a lap, they go on past its end.
	From, To float64
	Careful  bool
	// Rule is the one that decides there, or nil if there are none.
	Rule *Rule
	// Place is the name of its first stretch.
	Place string
}

// Why explains the pace.
func (l Leg) Why() string {
	switch {
	case l.Rule == nil:
		return Normal + ": no vehicle has slid on this route"
	case l.Careful && l.Rule.Pace == Normal:
		return Careful + ": it is too soon to be sure, or to be worth speeding up; else " + l.Rule.String()
	}
	return l.Rule.String()
}

// Advice is how to drive the road ahead. It is immutable.
type Advice struct {
	// Legs start where the vehicle is.
	Legs []Leg
	// Pace has the speeds that follow from them. It is nil if they are the route's.
	Pace geo.Pace

	given, lap float64 // where the vehicle was; and the route's length, if it is closed
}

// Along returns a distance into the route as the legs count it.
func (a *Advice) Along(distance float64) float64 {
	if a.lap == 0 {
		return distance
	}
	return a.given + math.Remainder(distance-a.given, a.lap)
}

// Adviser decides for one vehicle, as it drives.
type Adviser struct {
	course   *Course
	readings []reading // the newest last
	advice   Advice
	ramp     ramp
}

type reading struct {
	time    float64
	context road.Context
}

// NewAdviser starts at the normal pace.
func NewAdviser(c *Course) *Adviser { return &Adviser{course: c} }

// Due tells whether it is time to decide again, at some Unix time.
func (a *Adviser) Due(now float64) bool {
	return len(a.readings) == 0 || math.Abs(now-a.readings[len(a.readings)-1].time) >= Every
}

// Moment is a vehicle on its route, at some Unix time.
type Moment struct {
	Time, Along, Speed float64
	// Obeying says that it drives by the advice.
	Obeying bool
	Context road.Context
}

// Advise decides again.
func (a *Adviser) Advise(l *Lessons, m Moment) Advice {
	now, along := m.Time, a.course.Route.Path.Wrap(m.Along)
	if a.Due(now) {
		a.readings = append(a.readings, reading{})
	}
	a.readings[len(a.readings)-1] = reading{now, m.Context}
	a.readings = slices.DeleteFunc(a.readings, func(r reading) bool { return r.time > now || r.time <= now-memory*Every })

	legs, gains := a.ahead(l, along)
	var joined []Leg
	for i, careful := range switches(gains, a.careful(along), switchCost) {
		leg, n := legs[i], len(joined)
		if leg.Careful = careful; n > 0 && joined[n-1].Careful == careful && joined[n-1].Rule == leg.Rule {
			joined[n-1].To = leg.To
		} else {
			joined = append(joined, leg)
		}
	}
	if !m.Obeying {
		a.ramp = ramp{}
	}
	a.ramp = a.course.ramp(joined, along, m.Speed, a.ramp)
	if a.advice = (Advice{Legs: joined, Pace: a.course.pace(a.ramp), given: along}); a.course.Route.Path.Closed() {
		a.advice.lap = a.course.Route.Path.Length()
	}
	return a.advice
}

// careful tells whether the last advice was to take care at a distance.
func (a *Adviser) careful(along float64) bool {
	return slices.ContainsFunc(a.advice.Legs, func(l Leg) bool {
		return l.Careful && a.course.Route.Path.Wrap(along-l.From) >= 0 && a.course.Route.Path.Wrap(along-l.From) < l.To-l.From
	})
}

// ahead returns a leg for each stretch that could bear on the pace now, and the gain of care on it.
func (a *Adviser) ahead(l *Lessons, along float64) (legs []Leg, gains []float64) {
	const beyond = 4 // stretches past the longest ramp
	c := a.course
	reach, lap, spare := along+(1-c.Pace)*c.top*c.top/gently, 0.0, beyond
	for i := c.at(along); spare > 0 && len(legs) < 2*len(c.Stretches); i++ {
		if i == len(c.Stretches) {
			if i, lap = 0, lap+c.Route.Path.Length(); !c.Route.Path.Closed() {
				break
			}
		}
		s := c.Stretches[i]
		if s.From+lap > reach {
			spare--
		}
		rule, gain := a.judge(l, i)
		// What has been decided counts as begun, so that it takes a clear change to undo it.
		if legs = append(legs, Leg{From: s.From + lap, To: s.To + lap, Rule: rule, Place: s.Name}); len(legs) > 1 && gain > (c.Pace-1)/2 && a.careful((s.From+s.To)/2) {
			gain += switchCost / 2
		}
		gains = append(gains, gain)
	}
	return legs, gains
}

// judge returns the gain of care on a stretch, and the rule that has most part in that. Where half of the recent
// readings of the context call for care, it is not optional. Where fewer do, its gain and that gain's error count by the
// chance that they are right, and the others are noise.
func (a *Adviser) judge(l *Lessons, stretch int) (rule *Rule, gain float64) {
	c := a.course
	if len(l.Rules) == 0 {
		return nil, math.Inf(-1)
	}
	votes, readings := make([]float64, len(l.Rules)), float64(len(a.readings))
	var careful, worth float64
	for _, r := range a.readings {
		if i := decide(l.Rules, situation(c.Stretches[stretch], outlook(l.latest[stretch], r.time), r.time, r.context)); i >= 0 {
			if votes[i]++; l.Rules[i].Pace == Careful {
				careful, worth = careful+1, worth+l.Rules[i].Gain+l.Rules[i].Error
			}
		}
	}
	switch gain = c.Pace - 1; {
	case 2*careful >= readings:
		gain = math.Inf(1)
	case careful > 0:
		// A sensor's errors last a few seconds, so about one reading in four is new.
		chance := distuv.UnitNormal.CDF((careful/readings - 0.5) * math.Sqrt(readings))
		gain += chance * (worth/careful - gain)
	}
	for i := range votes {
		if gain > 0 && l.Rules[i].Pace == Normal { // then it is a careful rule that explains it
			votes[i] = 0
		}
	}
	return &l.Rules[slices.Index(votes, slices.Max(votes))], gain
}
