// Package causal reasons on diagrams of what causes what: which variables say nothing of one another,
// what must be adjusted for, and what an imitator may look at.
package causal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// Diagram is a directed acyclic graph of named variables. It does not change once it is parsed.
type Diagram struct {
	arrows
	variables []Variable
	index     map[string]node
	order     []node // causes before their effects
}

// Variable is what a diagram says of one node.
type Variable struct {
	Name   string
	Latent bool
	// Attributes are those in its square brackets, in lower case. A flag's value is empty.
	Attributes map[string]string
	// A nameless variable is the common cause that a two-headed arrow stands for.
	nameless bool
}

// node numbers the variables from 0.
type node = int

// arrows lists each node's neighbours in order, so that no answer depends on how a map is iterated.
type arrows struct{ parents, children [][]node }

func arrowsFrom(parents [][]node) arrows {
	children := make([][]node, len(parents))
	for v := range parents {
		for _, p := range parents[v] {
			children[p] = append(children[p], v)
		}
	}
	return arrows{parents, children}
}

func (a arrows) without(cut func(from, to node) bool) arrows {
	parents := make([][]node, len(a.parents))
	for v := range parents {
		parents[v] = slices.DeleteFunc(slices.Clone(a.parents[v]), func(p node) bool { return cut(p, v) })
	}
	return arrowsFrom(parents)
}

// set says of each node whether it is a member.
type set []bool

func setOf(size int, members ...node) set {
	s := make(set, size)
	for _, v := range members {
		s[v] = true
	}
	return s
}

func (s set) members() (nodes []node) {
	for v, in := range s {
		if in {
			nodes = append(nodes, v)
		}
	}
	return nodes
}

// reach is some nodes, and all that follow from them along next without entering a barred one.
func reach(next [][]node, from []node, barred set) set {
	seen := setOf(len(next), from...)
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, v := range next[queue[0]] {
			if !seen[v] && (barred == nil || !barred[v]) {
				seen[v], queue = true, append(queue, v)
			}
		}
	}
	return seen
}

func newDiagram(g *simple.DirectedGraph, variables []Variable, index map[string]node) (*Diagram, error) {
	d := &Diagram{variables: variables, index: index}
	sorted, err := topo.SortStabilized(g, nil)
	if knots := (topo.Unorderable{}); errors.As(err, &knots) {
		return nil, fmt.Errorf("the diagram has a cycle: %s", strings.Join(d.names(cycle(g, knots[0])), " -> "))
	}
	d.order = ids(sorted)
	parents := make([][]node, len(variables))
	for v := range parents {
		parents[v] = ids(graph.NodesOf(g.To(int64(v))))
		slices.Sort(parents[v])
	}
	d.arrows = arrowsFrom(parents)
	return d, nil
}

// cycle is one way round a strongly connected component.
func cycle(g *simple.DirectedGraph, knot []graph.Node) []node {
	first := knot[0]
	last := knot[slices.IndexFunc(knot, func(v graph.Node) bool { return g.HasEdgeFromTo(v.ID(), first.ID()) })]
	way, _ := path.DijkstraFromTo(first, last, g)
	return ids(append(way, first))
}

func ids(nodes []graph.Node) []node {
	out := make([]node, len(nodes))
	for i, v := range nodes {
		out[i] = node(v.ID())
	}
	return out
}

// Variables returns the named ones, causes before their effects.
func (d *Diagram) Variables() (named []Variable) {
	for _, v := range d.order {
		if !d.variables[v].nameless {
			named = append(named, d.variables[v])
		}
	}
	return named
}

// Has tells whether the diagram names a variable.
func (d *Diagram) Has(name string) bool {
	_, known := d.index[name]
	return known
}

// Causes returns all that a variable descends from. One that the diagram lacks has none.
func (d *Diagram) Causes(name string) []string {
	v, known := d.index[name]
	if !known {
		return nil
	}
	return d.names(reach(d.parents, d.parents[v], nil).members())
}

func (d *Diagram) names(nodes []node) []string {
	out := make([]string, len(nodes))
	for i, v := range nodes {
		out[i] = d.variables[v].Name
	}
	return out
}

// distinct looks up lists of names, which may have none in common.
func (d *Diagram) distinct(lists ...[]string) ([][]node, error) {
	out, owner := make([][]node, len(lists)), map[node]int{}
	for i, list := range lists {
		for _, name := range list {
			v, known := d.index[name]
			if !known {
				return nil, d.unknown(name)
			}
			if first, seen := owner[v]; !seen {
				owner[v], out[i] = i, append(out[i], v)
			} else if first != i {
				return nil, fmt.Errorf("%q has two parts in one question", name)
			}
		}
	}
	return out, nil
}

func (d *Diagram) unknown(name string) error {
	for _, v := range d.variables {
		if strings.EqualFold(v.Name, name) {
			return fmt.Errorf("the diagram has no variable %q; it has %q", name, v.Name)
		}
	}
	return fmt.Errorf("the diagram has no variable %.64q", name)
}
