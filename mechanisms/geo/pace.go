package geo

import "math"

// SlowestPace is the least that a pace asks for, in m/s. Only a stop line stops a vehicle.
const SlowestPace = 0.5

// Pace is speeds to keep under on parts of a route. It is immutable, and reading it does not allocate.
type Pace []Stretch

// Stretch has two speeds or more, at even steps between two distances.
type Stretch struct {
	From, To float64
	Speeds   []float64
}

// At returns the lowest speed at a distance into the route, or +Inf where there is none.
func (p Pace) At(distance float64) float64 {
	lowest := math.Inf(1)
	for _, s := range p {
		if distance >= s.From && distance < s.To {
			x := (distance - s.From) / (s.To - s.From) * float64(len(s.Speeds)-1)
			i := min(int(x), len(s.Speeds)-2)
			lowest = min(lowest, max(SlowestPace, s.Speeds[i]+(x-float64(i))*(s.Speeds[i+1]-s.Speeds[i])))
		}
	}
	return lowest
}
