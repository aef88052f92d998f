package imitation

import (
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Cautious is the slowest example of each decision.
func (p *Policy) Cautious() (pace geo.Pace) {
	for _, d := range p.Decisions {
		pace = append(pace, geo.Stretch{From: d.From, To: d.To, Speeds: slices.MinFunc(d.Examples, bySpeed).Speeds})
	}
	return pace
}

// Follower makes a policy's decisions as a vehicle drives.
type Follower struct {
	policy   *Policy
	chance   func() float64
	chances  []float64 // one for each decision
	traits   vehicle.Traits
	distance float64
	pace     geo.Pace
}

// Follow takes a source of numbers from 0 up to 1.
func (p *Policy) Follow(chance func() float64) *Follower { return &Follower{policy: p, chance: chance} }

// Pace returns the speeds for a vehicle that drives at some distance into its route, or at NaN if it does not, and
// whether they are new. A decision follows its inputs until its stretch ends. Each lap or trip has its own chances.
func (f *Follower) Pace(distance float64, traits vehicle.Traits) (_ geo.Pace, changed bool) {
	decisions := f.policy.Decisions
	lapped, ended := distance < f.distance/2-1, math.IsNaN(distance) && !math.IsNaN(f.distance)
	if f.distance = distance; f.pace == nil || lapped || ended {
		f.pace, f.chances = nil, nil
		for range decisions {
			f.chances = append(f.chances, f.chance())
		}
	} else if maps.Equal(traits, f.traits) {
		return f.pace, false
	}
	pace, made := make(geo.Pace, len(decisions)), map[string]float64{}
	for i, d := range decisions {
		if f.pace != nil && distance >= d.To {
			pace[i] = f.pace[i]
		} else {
			inputs, _ := d.read(traits, made, decisions[:i])
			pace[i] = geo.Stretch{From: d.From, To: d.To, Speeds: d.draw(inputs, f.chances[i]).Speeds}
		}
		made[d.Name] = Example{Speeds: pace[i].Speeds}.Mean()
	}
	f.pace, f.traits = pace, traits
	return pace, true
}
