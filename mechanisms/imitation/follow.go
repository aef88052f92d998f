package imitation

import (
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/vehicle"
)

// slowest is the least that a policy asks for, in m/s. Whatever made a driver stop is not there now.
const slowest = 0.5

// Pace is the speeds that have been drawn for a route. It is immutable, and reading it does not allocate.
type Pace []Stretch

// Stretch has speeds at even steps between two distances.
type Stretch struct {
	From, To float64
	Speeds   []float64
}

// At returns the speed at a distance into the route, or +Inf where the policy says nothing.
func (p Pace) At(distance float64) float64 {
	for _, s := range p {
		if distance >= s.From && distance < s.To {
			x := (distance - s.From) / (s.To - s.From) * float64(len(s.Speeds)-1)
			i := min(int(x), len(s.Speeds)-2)
			return max(slowest, s.Speeds[i]+(x-float64(i))*(s.Speeds[i+1]-s.Speeds[i]))
		}
	}
	return math.Inf(1)
}

// Cautious is the slowest example of each decision.
func (p *Policy) Cautious() (pace Pace) {
	for _, d := range p.Decisions {
		pace = append(pace, Stretch{d.From, d.To, slices.MinFunc(d.Examples, bySpeed).Speeds})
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
	pace     Pace
}

// Follow takes a source of numbers from 0 up to 1.
func (p *Policy) Follow(chance func() float64) *Follower { return &Follower{policy: p, chance: chance} }

// Pace returns the speeds for a vehicle that drives at some distance into its route, or at NaN if it does not, and
// whether they are new. A decision follows its inputs until its stretch ends. Each lap or trip has its own chances.
func (f *Follower) Pace(distance float64, traits vehicle.Traits) (_ Pace, changed bool) {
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
	pace, made := make(Pace, len(decisions)), map[string]float64{}
	for i, d := range decisions {
		if f.pace != nil && distance >= d.To {
			pace[i] = f.pace[i]
		} else {
			inputs, _ := d.read(traits, made, decisions[:i])
			pace[i] = Stretch{d.From, d.To, d.draw(inputs, f.chances[i]).Speeds}
		}
		made[d.Name] = Example{Speeds: pace[i].Speeds}.Mean()
	}
	f.pace, f.traits = pace, traits
	return pace, true
}
