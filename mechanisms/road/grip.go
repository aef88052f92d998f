package road

import (
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Grip is what the map knows of the friction at one place, as a force over the weight.
type Grip struct {
	// Slid is the grip that was left when a vehicle slid here at Time, or 0 if none has.
	Slid, Time float64
	// Beside says that the slide was only near: a slick patch may reach further than where someone slid.
	Beside bool
	// Faded says that it had gone by the date of the newest pass. That is a peer's word, so a vehicle goes by its own.
	Faded bool
	// AtLeast is the most that has been used here since, or ever if nobody slid.
	AtLeast float64
}

// A spill lasts for hours. A slide counts in full for a while, and then its grip doubles at intervals.
const freshFor, doublesIn = 4 * 3600, 2 * 3600 // s

// At returns the grip to reckon with at a Unix time, or at NaN for one that is unknown. It is +Inf
// where there is no hazard.
func (g Grip) At(now float64) float64 {
	grip := g.Slid
	if age := now - g.Time; g.Time > 0 && age > freshFor {
		grip *= math.Exp2((age - freshFor) / doublesIn)
	}
	if g.Slid == 0 || grip > MostGrip {
		return math.Inf(1)
	}
	return grip
}

// Measured returns the grip that was left in a slide at this very place, or NaN if there was none or it has faded.
func (g Grip) Measured() float64 {
	if g.Slid == 0 || g.Beside || g.Faded {
		return math.NaN()
	}
	return g.Slid
}

// hold is the grip that one pass used without sliding, in each cell from some first one.
type hold struct {
	time  float64
	first int
	used  []float32
}

// friction is the evidence on grip along one stretch of a path.
type friction struct {
	stretch *geo.Path
	cell    float64
	slides  []Slide
	holds   []hold
	newest  float64 // the time of any of it
}

func newFriction(stretch *geo.Path, cell float64, tracks []*track, sound []*pass, distrusted []string, fitted *section) *friction {
	f := &friction{stretch: stretch, cell: cell}
	for _, t := range tracks {
		// A slide with no date cannot grow old, so it lasts until a few passes have come since.
		const forgetAfter = 3
		if t.newest.use.NoGrip || slices.Contains(distrusted, t.newest.Vehicle()) || t.start == 0 && len(sound) >= forgetAfter && sound[forgetAfter-1].newest.Compare(t.newest) > 0 {
			continue
		}
		t.read()
		f.slides = append(f.slides, t.slides...)
	}
	for _, p := range sound {
		if p.newest.use.NoGrip {
			continue
		}
		f.holds = append(f.holds, p.hold(cell, fitted))
		f.newest = max(f.newest, f.holds[len(f.holds)-1].time)
	}
	return f
}

// hold takes the lesser of the force that was asked for and the one that was seen, and of that the
// least within the reach of the pass's error in place.
func (p *pass) hold(cell float64, fitted *section) hold {
	const weakest = 0.8 // a worn vehicle's share of its data sheet
	h := hold{time: p.timeOf(p.first + len(p.along) - 1), first: max(0, int(p.from()/cell))}
	used := make([]float32, max(0, int(p.to()/cell)-h.first+1))
	slipped := math.Inf(1)
	for i := len(p.along) - 1; i > 0; i-- {
		a, b, s := &p.motion[p.first+i-1], &p.motion[p.first+i], &p.samples[p.first+i]
		if disagree(b.speed, s.GroundSpeed) || i == len(p.along)-1 && p.slipsAfter(p.first+i, unseen) {
			slipped = s.Time
		}
		here := fitted.at(fitted.from + p.along[i])
		if !a.telling || !b.telling || math.IsNaN(s.GroundSpeed) || slipped-s.Time < unseen || !here.Known() {
			continue
		}
		seen := b.effort + unexplained(a, b) - here.Road
		for at := max(h.first, int(p.along[i-1]/cell)); at <= int(p.along[i]/cell) && at-h.first < len(used); at++ {
			used[at-h.first] = float32(min(weakest*math.Abs(b.effort), math.Abs(seen)) / vehicle.Gravity)
		}
	}
	reach := int(2*p.accuracy/cell) + 1
	h.used = make([]float32, len(used))
	for i := reach; i < len(used)-reach; i++ {
		h.used[i] = slices.Min(used[i-reach : i+reach+1])
	}
	return h
}

func (t *track) slipsAfter(sample int, seconds float64) bool {
	for i := sample; i < len(t.samples) && t.samples[i].Time-t.motion[i].duration-t.samples[sample].Time < seconds; i++ {
		if disagree(t.motion[i].speed, t.samples[i].GroundSpeed) {
			return true
		}
	}
	return false
}

// grips lays the slides, and some more that are not in any experience yet, along the stretch.
func (f *friction) grips(warnings []Slide) (grips []Grip, slick bool) {
	grips = make([]Grip, int(f.stretch.Length()/f.cell)+1)
	for i := range grips {
		grips[i].AtLeast = f.shown(i, 0)
	}
	for _, s := range slices.Concat(f.slides, warnings) {
		// It was sliding before that showed, and may have been on the patch a while before that.
		margin := 1.5*s.Speed + 3*s.Accuracy + 2*f.cell
		faded := math.IsInf(Grip{Slid: s.Grip, Time: s.Time}.At(f.newest), 1)
		f.trace(&s, func(from, to float64) {
			if f.cleared(&s, from, to) {
				return
			}
			for i := max(0, int((from-margin)/f.cell)); i < len(grips) && float64(i)*f.cell <= to+margin; i++ {
				at := (float64(i) + 0.5) * f.cell
				g := Grip{Faded: faded, Slid: s.Grip, Time: s.Time, Beside: at < from-f.cell || at > to+f.cell, AtLeast: f.shown(i, s.Time+1e-3)}
				if !s.outdone(g.AtLeast) {
					now := max(g.Time, grips[i].Time)
					if g.Beside = g.Beside && (grips[i].Slid == 0 || grips[i].Beside); g.At(now) < grips[i].At(now) {
						grips[i] = g
					}
					grips[i].Beside, slick = g.Beside, true
				}
			}
		})
	}
	return grips, slick
}

// outdone tells whether tyres that used some grip had more than they would before this slide.
func (s *Slide) outdone(used float64) bool { return used >= 1.25*s.Grip+0.02 }

// cleared tells whether later passes have shown grip on a fair share of the ground that was slid over.
// Nobody brakes along all of it.
func (f *friction) cleared(s *Slide, from, to float64) bool {
	const share = 0.2
	first, last, shown := int(from/f.cell), int(to/f.cell), 0.0
	for i := first; i <= last; i++ {
		if s.outdone(f.shown(i, s.Time+1e-3)) {
			shown++
		}
	}
	return shown > share*float64(last-first+1)
}

// shown is the most grip that was used in a cell from a time on.
func (f *friction) shown(cell int, since float64) (most float64) {
	for _, h := range f.holds {
		if i := cell - h.first; h.time >= since && i >= 0 && i < len(h.used) {
			most = max(most, float64(h.used[i]))
		}
	}
	return most
}

// trace visits each part of the stretch that a slide lies along. Oil is as slick one way as the
// other, but a road that crosses may be a bridge.
func (f *friction) trace(s *Slide, visit func(from, to float64)) {
	lane := laneWidth(f.cell, s.Accuracy)
	type part struct{ from, to float64 }
	var parts []part
	for i, at := range s.Line {
		heading, stride := s.Heading, at.Distance(s.Line[max(0, i-1)])
		for back := i - 1; back >= 0; back-- {
			if s.Line[back].Distance(at) > 3*s.Accuracy+f.cell {
				heading = s.Line[back].Toward(at)
				break
			}
		}
		f.stretch.Approaches(at, lane, func(foot geo.Foot) {
			if heading.Known() && math.Abs(heading.Cos(f.stretch.Heading(foot.Along, f.cell+s.Accuracy))) < sameWay {
				return
			}
			for j, p := range parts {
				if foot.Along > p.from-1.5*stride-lane && foot.Along < p.to+1.5*stride+lane {
					parts[j] = part{min(p.from, foot.Along), max(p.to, foot.Along)}
					return
				}
			}
			parts = append(parts, part{foot.Along, foot.Along})
		})
	}
	for _, p := range parts {
		visit(p.from, p.to)
	}
}

// doubtSlick forgets the road wherever it is both slick and unsure. Wheels that begin to slip feel like a steep
// hill, and a vehicle that answered that would slide.
func (s *section) doubtSlick(cell float64) {
	const unsure = 0.15 // m/s²
	s.cells = slices.Clone(s.cells)
	for i, c := range s.cells {
		if g := s.grips[min(len(s.grips)-1, int(float64(i)*s.step/cell))]; g.Slid > 0 && !g.Faded && c.Sigma > unsure {
			s.cells[i] = Cell{}
		}
	}
}

// Grip returns the grip at a distance along the path. A nil Profile knows nothing.
func (p *Profile) Grip(along float64) Grip {
	if p == nil || math.IsInf(along, 0) {
		return Grip{}
	}
	s, laps := p.held(p.index(along))
	if s == nil {
		return Grip{}
	}
	if i := (along - laps - s.from) / p.cell; i >= 0 && i < float64(len(s.grips)) {
		return s.grips[int(i)]
	}
	return Grip{}
}

// Slick tells whether any part of a profile has a hazard.
func (p *Profile) Slick() bool {
	return p != nil && slices.ContainsFunc(p.fitted, func(s *section) bool { return s.slick })
}
