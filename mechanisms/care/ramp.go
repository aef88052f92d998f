package care

import (
	"math"
	"slices"

	"roadforce/mechanisms/geo"
)

// ramp is the share of the route's speed at even steps. The zero ramp is all of it, everywhere.
type ramp struct {
	from, step float64
	shares     []float64
}

func (r ramp) at(along float64, path *geo.Path) float64 {
	if r.shares == nil {
		return 1
	}
	x := path.Wrap(along-r.from) / r.step
	if i := int(x); x >= 0 && i < len(r.shares)-1 {
		return r.shares[i] + (x-float64(i))*(r.shares[i+1]-r.shares[i])
	}
	return 1
}

// ramp eases between the paces of some legs, so that the vehicle is slow before a careful one and stays so
// through it. It goes on from the last ramp: news that comes late must not make it brake on the ice.
func (c *Course) ramp(legs []Leg, along, speed float64, last ramp) ramp {
	const (
		most, behind = 4096, 2 // steps
		slack        = 0.05    // of the route's speed, by which a vehicle that keeps to a ramp may miss it
	)
	path, end := c.Route.Path, legs[len(legs)-1].To
	if path.Closed() {
		end = min(end, along+path.Length()*0.9)
	}
	r := ramp{step: c.cell * math.Ceil((end-along+c.cell)/c.cell/most)}
	r.from = (math.Floor(along/r.step) - behind) * r.step // so that the steps stay where they are
	r.shares = slices.Repeat([]float64{1}, max(behind+3, int((end-r.from)/r.step)+2))
	n, leg := len(r.shares), 0
	slope := make([]float64, n) // the most that the share may change in a step
	for i := range n {
		s := r.from + float64(i)*r.step
		for leg < len(legs)-1 && s >= legs[leg].To {
			leg++
		}
		if slope[i] = gently * r.step / math.Pow(max(geo.SlowestPace, c.Route.SpeedAt(path.Wrap(s))), 2); legs[leg].Careful {
			r.shares[i] = c.Pace
		}
	}
	for i := n - 2; i >= 0; i-- {
		r.shares[i] = min(r.shares[i], r.shares[i+1]+slope[i])
	}
	// It begins at the vehicle's own speed, where that lies between the last ramp and the new.
	actual := speed / max(geo.SlowestPace, c.Route.SpeedAt(along))
	for i := range n {
		if i > behind+1 {
			r.shares[i] = max(r.shares[i-1]-slope[i], min(r.shares[i-1]+slope[i], r.shares[i]))
		} else if was := last.at(r.from+float64(i)*r.step, path); last.shares != nil && actual > was-slack {
			r.shares[i] = was
		} else {
			r.shares[i] = min(was, max(actual, r.shares[i]))
		}
	}
	if slices.Min(r.shares) == 1 {
		return ramp{}
	}
	return r
}

// pace returns a ramp's speeds. On a lap, those past the end are also given from the start.
func (c *Course) pace(r ramp) geo.Pace {
	if r.shares == nil {
		return nil
	}
	path := c.Route.Path
	s := geo.Stretch{From: r.from, To: r.from + float64(len(r.shares)-1)*r.step, Speeds: make([]float64, len(r.shares))}
	for i, share := range r.shares {
		along := r.from + float64(i)*r.step
		if s.Speeds[i] = max(c.Floor, share*c.Route.SpeedAt(path.Wrap(along))); share == 1 { // the chord of a step may lie under the route's own speeds
			s.Speeds[i] = max(s.Speeds[i], c.Route.SpeedAt(path.Wrap(along-r.step)), c.Route.SpeedAt(path.Wrap(along+r.step)))
		}
	}
	if !path.Closed() {
		return geo.Pace{s}
	}
	return geo.Pace{s, {From: s.From - path.Length(), To: s.To - path.Length(), Speeds: s.Speeds}, {From: s.From + path.Length(), To: s.To + path.Length(), Speeds: s.Speeds}}
}
