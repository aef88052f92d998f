// Package imitation turns passes that people drove into a speed policy, on the inputs that a causal diagram shows to be safe.
package imitation

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
)

var span = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*(?:-|\.\.|to)\s*(\d+(?:\.\d+)?)\s*m?\s*$`)

// Plan reads the decisions from a diagram for a route of some length, and finds their safe inputs. A decision is a
// variable with at="FROM-TO", or an exposure, which covers the whole route. The reward is the outcome.
func Plan(diagram *causal.Diagram, length float64, attributes map[string]string) (decisions []Decision, err error) {
	var order, actions, rewards []string
	for _, v := range diagram.Variables() {
		at, placed := v.Attributes["at"]
		_, exposure := v.Attributes["exposure"]
		_, outcome := v.Attributes["outcome"]
		switch {
		case placed || exposure:
			d := Decision{Name: v.Name, To: length}
			if ends := span.FindStringSubmatch(at); ends != nil {
				d.From, _ = strconv.ParseFloat(ends[1], 64)
				d.To, _ = strconv.ParseFloat(ends[2], 64)
			} else if placed {
				return nil, fmt.Errorf(`%s has at=%.40q, which is not metres along the route, as at="100-250"`, v.Name, at)
			}
			d.To = min(d.To, length)
			decisions, actions, order = append(decisions, d), append(actions, v.Name), append(order, v.Name)
		case outcome:
			rewards = append(rewards, v.Name)
		case !v.Latent:
			if err := sharing.Known(v, attributes); err != nil {
				return nil, err
			}
			order = append(order, v.Name)
		}
	}
	if len(rewards) != 1 || len(decisions) == 0 {
		return nil, errors.New(`the diagram needs one variable marked [outcome], and a decision marked [exposure] or [at="FROM-TO"]`)
	}
	slices.SortStableFunc(decisions, func(a, b Decision) int { return cmp.Compare(a.From, b.From) })
	if err := inOrder(decisions, length); err != nil {
		return nil, err
	}
	// What a decision affects comes just after it, and all else is known from the start.
	turn := map[string]int{}
	for _, name := range order {
		causes := diagram.Causes(name)
		for i, d := range decisions {
			if d.Name == name || (!slices.Contains(actions, name) && slices.Contains(causes, d.Name)) {
				turn[name] = i + 1
			}
		}
	}
	slices.SortStableFunc(order, func(a, b string) int { return turn[a] - turn[b] })
	question, err := diagram.Imitation(actions, rewards[0], order)
	if err != nil {
		return nil, err
	}
	inputs, err := question.Inputs()
	for i, d := range decisions {
		decisions[i].Inputs = inputs[d.Name]
	}
	return decisions, err
}

func inOrder(decisions []Decision, length float64) error {
	for i, d := range decisions {
		if !(d.From >= 0 && d.From < d.To && d.To <= length+1) {
			return fmt.Errorf("%.64s is not on the route, which has %.0f m", d.Name, length)
		} else if i > 0 && d.From < decisions[i-1].To {
			return fmt.Errorf("%.64s overlaps %.64s", d.Name, decisions[i-1].Name)
		}
	}
	return nil
}

// Learn gives each decision its examples: what people did there, and what they had before them.
func Learn(decisions []Decision, drives []road.Drive, cell float64) error {
	const fewest = 2
	for _, drive := range slices.Backward(drives) {
		if drive.Header.Automatic || drive.Use.NoRoad {
			continue
		}
		earlier := map[string]float64{}
		for i := range decisions {
			d := &decisions[i]
			speeds := d.speeds(&drive, cell)
			if speeds == nil {
				continue
			}
			inputs, whole := d.read(road.TraitsOf(&drive.Header.Spec, drive.ContextAt(d.From)), earlier, decisions[:i])
			if earlier[d.Name] = stat.Mean(speeds, nil); whole && len(d.Examples) < maxExamples {
				d.Examples = append(d.Examples, Example{inputs, speeds})
			}
		}
	}
	for _, d := range decisions {
		if len(d.Examples) < fewest {
			return fmt.Errorf("%s needs %d passes that people drove from %.0f to %.0f m in a vehicle like this, and the map has %d", d.Name, fewest, d.From, d.To, len(d.Examples))
		}
		for i, name := range d.Inputs {
			if !slices.ContainsFunc(d.Examples, func(e Example) bool { return e.Inputs[i] != "" }) {
				return fmt.Errorf("%s depends on %s, which no pass states; publish it as context, or mark it [latent]", d.Name, name)
			}
		}
	}
	return nil
}

// speeds takes a drive's speed at even steps over the stretch. It is nil if the drive does not cover that.
func (d *Decision) speeds(drive *road.Drive, cell float64) []float64 {
	steps := int(max(1, min(maxSpeeds-1, (d.To-d.From)/(5*cell))))
	step, slack := (d.To-d.From)/float64(steps), 8*cell
	if drive.Along[0] > d.From+slack || drive.Along[len(drive.Along)-1] < d.To-slack {
		return nil
	}
	speeds := make([]float64, steps+1)
	for i := range speeds {
		at, _ := slices.BinarySearch(drive.Along, d.From+float64(i)*step)
		speeds[i] = max(0, math.Round(100*drive.Speed[min(at, len(drive.Speed)-1)])/100)
	}
	return speeds
}

// read returns the decision's inputs, and whether each earlier decision among them was made.
func (d *Decision) read(traits vehicle.Traits, made map[string]float64, earlier []Decision) (values []string, whole bool) {
	values = []string{}
	for _, name := range d.Inputs {
		value := traits[strings.ToLower(name)]
		if speed, known := made[name]; known {
			value = strconv.FormatFloat(speed, 'f', 2, 64)
		} else if slices.ContainsFunc(earlier, func(e Decision) bool { return e.Name == name }) {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}
