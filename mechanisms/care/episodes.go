package care

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/rules"
)

// The two paces, as they are spelt in messages.
const (
	Normal  = "normal"
	Careful = "careful"
)

// DefaultDiagram has people take care when the road looks slick, which no sensor records.
//
//go:embed default.dag
var DefaultDiagram string

// wary is the variable that says whether people were slowing down on a stretch at the time.
const wary = "wary"

// Confounders returns what must be held equal to see what a person's pace does to sliding, by a diagram
// that has those two. Its other variables are latent, or wary, or inputs of the rules.
func Confounders(d *causal.Diagram) ([]string, error) {
	if !d.Has("pace") || !slices.Contains(d.Causes("slide"), "pace") {
		return nil, errors.New("the diagram needs pace -> slide")
	}
	sets, err := d.AdjustmentSets([]string{"pace"}, []string{"slide"})
	if err == nil && len(sets) == 0 {
		err = errors.New("pace and slide have a latent cause in common, and nothing that is recorded accounts for it; lead it through wary")
	}
	if err != nil {
		return nil, err
	}
	return sets[0], nil
}

// careful tells whether a passage was nearer the careful pace than the route's. The daemon also takes care of itself at a hazard.
func (c *Course) careful(p *Passage) bool { return p.Share < (1+c.Pace)/2 || p.Automatic && p.Grip < 1 }

// force is what the careful pace asks of the tyres, and what a slide costs at it, over the same at the normal one.
func (c *Course) force() float64 { return c.Pace * c.Pace }

// reward is a stretch's progress, less the cost of some risk of sliding.
func (c *Course) reward(careful bool, risk float64) float64 {
	if careful {
		return c.Pace - risk*c.SlideCost*c.force()
	}
	return 1 - risk*c.SlideCost
}

// Tally counts passages at one pace.
type Tally struct {
	Passes int `json:"passes"`
	Slid   int `json:"slid"`
}

func (t *Tally) add(p *Passage) {
	if t.Passes++; p.Slid > 0 {
		t.Slid++
	}
}

// risk leans towards a guess, as if that had been seen twice.
func (t Tally) risk(guess float64) float64 {
	const seen = 2
	return (float64(t.Slid) + seen*guess) / (float64(t.Passes) + seen)
}

// Evidence is what happened at each pace.
type Evidence struct {
	Normal  Tally `json:"normal"`
	Careful Tally `json:"careful"`
}

func (e *Evidence) add(p *Passage, careful bool) {
	if careful {
		e.Careful.add(p)
	} else {
		e.Normal.add(p)
	}
}

// stratum is the same for passages of a stretch on which people had the same reasons to slow down.
func (c *Course) stratum(stretch []*Passage, i int) string {
	p, key := stretch[i], ""
	inputs := c.situation(p)
	for _, name := range c.Confounders {
		if v, known := inputs[strings.ToLower(name)]; name == wary {
			key += fmt.Sprint(c.wary(stretch, i), " ")
		} else if known {
			key += fmt.Sprintf("%q ", coarse(v))
		} else {
			key += "- "
		}
	}
	return key
}

// wary tells whether the person who was on a stretch nearest in time to a passage took care. For a person's own, that is them.
func (c *Course) wary(stretch []*Passage, i int) bool {
	nearest, careful := 2*3600.0, false // s, over which a surface stays much the same
	for _, way := range []int{-1, 1} {
		for k := i; k >= 0 && k < len(stretch) && math.Abs(stretch[k].Time-stretch[i].Time) < nearest; k += way {
			if p := stretch[k]; !p.Automatic {
				nearest, careful = math.Abs(p.Time-stretch[i].Time), c.careful(p)
			}
		}
	}
	return careful
}

// episodes gives each passage as two: what it earned, and what it would have at the other pace. That is
// the back-door formula, passage by passage, so it does not matter who chose to slow down, or why.
//
// Slowing down never causes a slide, which settles half of the cases. The rest go by those of the same stratum
// that did take the other pace, and where those are few, by a risk in proportion to the force.
func (b *Book) episodes(yield func(rules.Episode) bool) {
	c, rare := b.course, b.rareNames()
	for _, stretch := range b.stretches {
		keys, strata := make([]string, len(stretch)), map[string]*Evidence{}
		for i, p := range stretch {
			if keys[i] = c.stratum(stretch, i); strata[keys[i]] == nil {
				strata[keys[i]] = &Evidence{}
			}
			strata[keys[i]].add(p, c.careful(p))
		}
		for i, p := range stretch {
			normal, careful := c.risks(p, strata[keys[i]])
			s := c.situation(p)
			maps.DeleteFunc(s, func(name string, _ rules.Value) bool { return rare[name] })
			if !yield(rules.Episode{Situation: s, Action: Careful, Reward: c.reward(true, careful)}) ||
				!math.IsNaN(normal) && !yield(rules.Episode{Situation: s, Action: Normal, Reward: c.reward(false, normal)}) {
				return
			}
		}
	}
}

// rareNames are the names of context beyond the commonest. Peers may make up any number.
func (b *Book) rareNames() map[string]bool {
	uses, rare := map[string]int{}, map[string]bool{}
	for _, p := range b.Passages {
		for name := range p.Context {
			uses[strings.ToLower(name)]++
		}
	}
	for i, name := range slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) }) {
		rare[name] = i >= road.MaxContext && !slices.Contains(ownInputs, name)
	}
	return rare
}

// risks returns how likely a passage was to slide at each pace. At the normal one, that is NaN for a daemon that took care:
// it went by the rules' own inputs, so leaving it out biases nothing, whereas a guess would wear away the rule that it obeyed.
func (c *Course) risks(p *Passage, stratum *Evidence) (normal, careful float64) {
	careful = float64(stratum.Careful.Slid) / float64(max(1, stratum.Careful.Passes))
	normal = max(careful, stratum.Normal.risk(min(1, careful/c.force())))
	switch slid := p.Slid > 0; {
	case slid && c.careful(p):
		return 1, 1
	case slid:
		return 1, min(1, stratum.Careful.risk(normal*c.force())/normal)
	case !c.careful(p):
		return 0, 0
	case p.Automatic:
		return math.NaN(), 0
	}
	return (normal - careful) / (1 - careful), 0
}
