// Package mission tries the agent of mechanisms/seek in small rendered worlds, like the three missions of Geiger,
// Hofmann and Schölkopf (2016), and compares it with a search that has no video.
package mission

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"roadforce/rig/world"
)

// Name picks a kind of mission.
type Name string

// The paper's three.
const (
	Passages Name = "passages"
	Ledge    Name = "ledge"
	Thickets Name = "thickets"
)

// Names lists them in the paper's order.
func Names() []Name { return []Name{Passages, Ledge, Thickets} }

// Mission is one world, with a demonstrator's route through it.
type Mission struct {
	Name Name
	Seed uint64

	bounds   box
	walls    []world.Wall
	hazards  []box
	thickets []thicket
	// sight is how far the cameras see, in metres.
	sight float64
	// route is the demonstrator's, in points a few centimetres apart. It ends at the goal.
	route []world.Point
}

// New lays out a mission. The seed settles everything about it.
func New(name Name, seed uint64) (*Mission, error) {
	m := &Mission{Name: name, Seed: seed, sight: 40}
	switch d := m.dice(forLayout); name {
	case Passages:
		m.layPassages(d)
	case Ledge:
		m.layLedge(d)
	case Thickets:
		m.layThickets(d)
	default:
		return nil, fmt.Errorf("no mission is called %.80q; there are %s, %s and %s", name, Passages, Ledge, Thickets)
	}
	return m, nil
}

func (m *Mission) goal() world.Point { return m.route[len(m.route)-1] }

// scene builds what a camera sees. Each visitor finds the thickets' stalks in other places.
func (m *Mission) scene(d dice) *world.World {
	walls := slices.Clone(m.walls)
	for _, t := range m.thickets {
		walls = append(walls, t.stalks(d)...)
	}
	w := world.New(walls)
	w.Sight = m.sight
	if len(m.hazards) > 0 {
		w.Floor = func(p world.Point) float64 {
			if m.deadly(p) {
				return 0.9
			}
			return 0.3
		}
	}
	return w
}

func (m *Mission) deadly(p world.Point) bool {
	return slices.ContainsFunc(m.hazards, func(b box) bool { return b.holds(p) })
}

// blocked says whether a body at p would touch a wall.
func (m *Mission) blocked(p world.Point) bool {
	return slices.ContainsFunc(m.walls, func(w world.Wall) bool { return w.Distance(p) < bodyRadius })
}

func (m *Mission) overgrown(p world.Point) bool {
	return slices.ContainsFunc(m.thickets, func(t thicket) bool { return t.centre.Distance(p) < thicketRadius })
}

// Each use of chance has its own stream, so that one does not disturb another.
type stream uint64

const (
	forLayout stream = iota
	forDemonstrator
	forBody
	forSearch
)

type dice struct{ *rand.Rand }

func (m *Mission) dice(s stream) dice {
	return dice{rand.New(rand.NewPCG(m.Seed, uint64(s)<<8|uint64(slices.Index(Names(), m.Name))))}
}

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// sign is 1 or -1.
func (d dice) sign() float64 { return float64(2*d.IntN(2) - 1) }
