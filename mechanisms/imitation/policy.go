package imitation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Limits of one decision.
const maxExamples, maxSpeeds = 1000, 1024

// Policy is how people drove some stretches of one route.
type Policy struct {
	// Route has the route's start, middle and end, as latitude and longitude.
	Route     [3][2]float64 `json:"route"`
	Decisions []Decision    `json:"decisions"`
}

// Decision is the speed over a stretch.
type Decision struct {
	Name string  `json:"name"`
	From float64 `json:"from_m"`
	To   float64 `json:"to_m"`
	// Inputs names the traits and the earlier decisions that it may depend on.
	Inputs   []string  `json:"inputs"`
	Examples []Example `json:"examples"`
}

// Example is one pass over a stretch: the inputs' values, and speeds at even steps from its start to its end.
type Example struct {
	Inputs []string  `json:"inputs"`
	Speeds []float64 `json:"speeds_m_s"`
}

// Landmarks is what a policy remembers of its route.
func Landmarks(path *geo.Path) (marks [3][2]float64) {
	for i := range marks {
		at := path.At(path.Length() * float64(i) / 2).LatLon()
		marks[i] = [2]float64{at.Lat, at.Lon}
	}
	return marks
}

// Validate refuses a policy that is damaged, or is for another route.
func (p *Policy) Validate(path *geo.Path) error {
	if len(p.Decisions) == 0 {
		return errors.New("the policy has no decisions")
	}
	for i, mark := range p.Route {
		if !((geo.LatLon{Lat: mark[0], Lon: mark[1]}).Point().Distance(path.At(path.Length()*float64(i)/2)) < 1) {
			return errors.New("the policy was made for another route; run 'roadforce imitate' again")
		}
	}
	for _, d := range p.Decisions {
		if len(d.Examples) == 0 || len(d.Examples) > maxExamples || slices.ContainsFunc(d.Examples, func(e Example) bool {
			return len(e.Inputs) != len(d.Inputs) || len(e.Speeds) < 2 || len(e.Speeds) > maxSpeeds || slices.Min(e.Speeds) < 0 || slices.Max(e.Speeds) > vehicle.MaxSpeed
		}) {
			return fmt.Errorf("%.64s needs 1 to %d examples, each with its inputs and 2 to %d possible speeds", d.Name, maxExamples, maxSpeeds)
		}
	}
	return inOrder(p.Decisions, path.Length())
}

// Mean is the example's speed.
func (e Example) Mean() float64 { return stat.Mean(e.Speeds, nil) }

func bySpeed(a, b Example) int { return cmp.Compare(a.Mean(), b.Mean()) }

// draw picks, by a chance from 0 to 1, among the examples that agree on each word and are nearest in each
// number. Where none agrees, it takes the slowest of all.
func (d *Decision) draw(values []string, chance float64) Example {
	distances := make([]float64, len(d.Examples))
	for i, value := range values {
		var numbers []float64
		for _, e := range d.Examples {
			if n := number(e.Inputs[i]); !math.IsNaN(n) {
				numbers = append(numbers, n)
			}
		}
		spread := stat.PopStdDev(numbers, nil) + 1e-9
		for j, e := range d.Examples {
			if gap := (number(e.Inputs[i]) - number(value)) / spread; !math.IsNaN(gap) {
				distances[j] += gap * gap
			} else if e.Inputs[i] != value {
				distances[j] = math.Inf(1)
			}
		}
	}
	agreeing := slices.DeleteFunc(slices.Sorted(slices.Values(distances)), func(gap float64) bool { return math.IsInf(gap, 1) })
	if len(agreeing) == 0 {
		return slices.MinFunc(d.Examples, bySpeed)
	}
	var nearest []Example
	for j, e := range d.Examples {
		if distances[j] <= agreeing[int(math.Sqrt(float64(len(agreeing))))-1] {
			nearest = append(nearest, e)
		}
	}
	slices.SortStableFunc(nearest, bySpeed)
	return nearest[int(chance*float64(len(nearest)))]
}

func number(text string) float64 {
	if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(n, 0) {
		return n
	}
	return math.NaN()
}
