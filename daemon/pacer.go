package daemon

import (
	"math"
	"slices"

	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
	"roadforce/mechanisms/vehicle"
)

// pacer works out the speeds that the vehicle keeps under on its route: a policy's, and those of care.
type pacer struct {
	*workshop
	follower *imitation.Follower // nil with no policy
	tutor    *tutor              // nil if no care is taken
	adviser  *care.Adviser

	lessons *care.Lessons // that the advice is from
	careful geo.Pace
	noted   string // why it is taking care, if it is
}

// restart begins a trip.
func (p *pacer) restart() {
	if p.tutor != nil {
		p.adviser, p.noted = care.NewAdviser(p.tutor.course), ""
	}
}

// pace returns the speeds as of a tick, and whether they are new.
func (p *pacer) pace(t *tick, traits vehicle.Traits) (pace geo.Pace, changed bool) {
	if p.follower != nil {
		distance := math.NaN()
		if t.Status.Located && t.Status.Phase != control.Idle {
			distance = t.Status.Distance
		}
		pace, changed = p.follower.Pace(distance, traits)
	}
	if p.adviser != nil {
		changed = p.advise(t) || changed
	}
	return slices.Concat(pace, p.careful), changed
}

// advise tells whether the careful speeds have changed.
func (p *pacer) advise(t *tick) (changed bool) {
	s, now, lessons := &t.Status, t.Reading.Time+t.Reading.Epoch.Or(0), p.board.lessons.Load()
	if !s.Located {
		p.board.advice.Store(nil)
	}
	if !s.Located || lessons == nil || lessons == p.lessons && !p.adviser.Due(now) {
		return false
	}
	acts := p.cfg.Care.Mode == config.Act
	obeying := acts && s.Phase != control.Idle
	advice := p.adviser.Advise(lessons, care.Moment{Time: now, Along: s.Distance, Speed: s.Speed, Obeying: obeying, Context: latest(&p.board.context)})
	p.lessons = lessons
	p.board.advice.Store(&advice)

	if here := advice.Legs[0]; !here.Careful {
		p.noted = ""
	} else if reason := here.Rule.Condition.String(); reason != p.noted && s.Speed > geo.SlowestPace/2 {
		p.noted = reason
		select {
		case p.tutor.decisions <- care.Decision{Time: now, Place: here.Place, Why: here.Why(), Acted: obeying, Generation: p.db.Rules().Generation(p.cfg.Vehicle.ID)}:
		default: // the book holds no more than wait for it
		}
	}
	if changed = acts && (advice.Pace != nil || p.careful != nil); changed {
		p.careful = advice.Pace
	}
	return changed
}

// ready is false while a keeper that has just been started would take a careful pace away.
func (p *pacer) ready() bool {
	return p.cfg.Care.Mode != config.Act || p.adviser != nil && p.board.lessons.Load() != nil
}

// waiting tells whether a rig that is parked should wait for the rules, and has them hurried.
func (p *pacer) waiting(t *tick) bool {
	if p.tutor == nil || p.cfg.Rig == nil || p.cfg.Care.Mode != config.Act || t.Reading.Armed || !p.tutor.behind() {
		return false
	}
	nudge(p.tutor.hurry)
	return true
}

// changed passes on that some tiles have, or any if none is named.
func (p *pacer) changed(tiles ...geo.Tile) {
	if p.tutor != nil {
		p.tutor.changed(tiles...)
	}
}
