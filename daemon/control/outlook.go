package control

import (
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Shares of the grip that was measured in a slide, which is itself less than the tyres have before one.
const (
	plannedGrip, corneringGrip = 0.85, 0.6
	usableGrip                 = 0.95
	// leastControl is what a vehicle may always ask for beyond holding its speed, in m/s², whatever a peer says.
	leastControl = 0.2
)

const outlookNodes = 1024

// outlook changes the target by what lies ahead. It is a ceiling where the grip is low or a policy is slow, and a floor
// before a hill that the engine cannot hold its speed on. Both are squares of speeds.
type outlook struct {
	limits Limits
	pace   geo.Pace
	active bool // there is anything to look out for
	stale  bool

	from, step     float64
	ceiling, floor [outlookNodes]float64
	// What it was worked out for.
	line, target, time float64
}

// prospect is what an outlook is worked out from.
type prospect struct {
	*estimator
	path   *geo.Path
	date   float64 // Unix time, or NaN
	line   float64 // the next stop line, or +Inf
	target float64 // the live one, or NaN
}

// gripAt is the force that the tyres can pass on at a place, in m/s².
func (e *estimator) gripAt(along, date float64) float64 {
	return vehicle.Gravity * e.profile.Grip(along).At(date)
}

// update works back from the horizon, whenever something has changed.
func (o *outlook) update(p *prospect, aimAt func(along float64) aim) {
	const refresh, horizon, unsure = 5.0, 40.0, 5.0 // s
	if o.active = o.pace != nil || p.profile.Slick() || (p.profile != nil && o.limits.RunUp > 0); !o.active {
		return
	}
	here := p.x[along]
	if moved := here - o.from; !o.stale && p.now-o.time < refresh && p.line == o.line && !(math.Abs(p.target-o.target) > 0.1) &&
		moved >= 0 && moved < o.step*outlookNodes/4 {
		return
	}
	o.stale, o.time, o.line, o.target = false, p.now, p.line, p.target
	o.step = max(p.cell/2, horizon*max(p.x[speed], aimAt(here).speed)/outlookNodes)
	if o.from = here - 8*o.step; !math.IsInf(p.line, 1) {
		o.from -= math.Remainder(o.from-p.line, o.step) // so that a node lies on the line
	}

	gentle := min(1.5, 0.9*o.limits.Decel, 0.6*p.spec.Brake(1, 0))
	ceiling, floor, wanted := math.Inf(1), 0.0, math.Inf(1)
	spill, spillGrip := math.Inf(1), 0.0 // the next one
	for i := outlookNodes - 1; i >= 0; i-- {
		s := o.from + float64(i)*o.step
		ground := vehicle.FlatRoad
		if cell := p.mapAt(s); cell.Known() {
			ground = cell.Road
		}
		grip, braking := p.gripAt(s, p.date), gentle
		if !math.IsInf(grip, 1) {
			spill, spillGrip, ceiling = s, grip, min(ceiling, wanted)
		}
		// A spill may begin well before the place where someone first asked too much of it.
		if spill-s <= unsure*math.Sqrt(ceiling) && !math.IsInf(ceiling, 1) {
			proven := max(spillGrip, vehicle.Gravity*p.profile.Grip(s).AtLeast)
			braking = max(leastControl/2, plannedGrip*proven-ground+p.spec.Drag(math.Sqrt(ceiling)))
			if s < spill {
				braking = min(braking, gentle)
			}
		}
		if ceiling += 2 * braking * o.step; !math.IsInf(grip, 1) {
			ceiling = min(ceiling, max(o.limits.Floor*o.limits.Floor, corneringGrip*grip/p.curvature(s)))
		}
		if o.pace != nil {
			ceiling = min(ceiling, math.Pow(o.pace.At(p.path.Wrap(s)), 2))
		}
		v := aimAt(s).speed
		if wanted = v * v; s > p.line-o.step/2 {
			ceiling, wanted = math.Inf(1), 0
			if !math.IsInf(p.gripAt(s, p.date), 1) {
				ceiling = 0
			}
		}
		// The floor is the speed from which full throttle keeps to the target. Half of what is spare builds it up.
		spare := p.x[driveGain]*p.spec.Drive(1, vehicle.At(math.Sqrt(max(floor, wanted)))) + ground - p.spec.Drag(v)
		most := min(v+o.limits.RunUp, o.limits.Speed)
		if spare < 0 {
			floor = max(floor, wanted)
		}
		floor = min(most*most, floor-2*min(spare, spare/2, o.limits.Accel)*o.step)
		if o.ceiling[i], o.floor[i] = ceiling, floor; wanted == 0 || floor <= wanted {
			o.floor[i], floor = 0, 0
		}
	}
}

// curvature is in radians a metre, over enough of the path that its jitter does not count.
func (p *prospect) curvature(s float64) float64 {
	reach := 3 * p.cell
	return p.path.Heading(s-reach, reach).Angle(p.path.Heading(s+reach, reach))/(2*reach) + 1e-9
}

// shape returns the aim at a distance, in view of what lies ahead.
func (o *outlook) shape(a aim, along float64) aim {
	x := (along - o.from) / o.step
	if !o.active || !(x >= 0 && x < outlookNodes-1) {
		return a
	}
	between := func(squares *[outlookNodes]float64) aim {
		from, to := squares[int(x)], squares[int(x)+1]
		if math.IsInf(to, 1) {
			return aim{speed: math.Inf(1)}
		}
		return aim{math.Sqrt(max(0, from+(to-from)*(x-math.Floor(x)))), (to - from) / (2 * o.step)}
	}
	if floor := between(&o.floor); floor.speed > a.speed {
		a = floor
	}
	if ceiling := between(&o.ceiling); ceiling.speed < a.speed {
		a = ceiling
	}
	return a
}
