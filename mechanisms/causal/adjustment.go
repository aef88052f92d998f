package causal

import (
	"cmp"
	"fmt"
	"slices"
)

// maxSets bounds a list whose length can be exponential in the diagram's size.
const maxSets = 10_000

// AdjustmentSets lists every minimal set of observed variables by which the total effect of x on y can be adjusted,
// the smallest first. It follows van der Zander, Liśkiewicz and Textor (2014): they are the minimal separators of x and y
// in the moral graph of their ancestors, once the first arrow of each causal path is gone.
func (d *Diagram) AdjustmentSets(x, y []string) ([][]string, error) {
	q, err := d.distinct(x, y)
	if err != nil {
		return nil, err
	}
	backDoors, forbidden := d.backDoors(q[0], q[1])
	s := separators{links: backDoors.moral(slices.Concat(q...)), y: q[1], cuttable: make(set, 2*len(d.variables))}
	for v := range forbidden {
		s.cuttable[v] = !forbidden[v]
	}
	if s.list(q[0], make(set, len(s.links))); len(s.found) > maxSets {
		return nil, fmt.Errorf("there are more than %d minimal sets; mark what you cannot measure as latent", maxSets)
	}
	sets := make([][]string, len(s.found))
	for i, nodes := range s.found {
		sets[i] = d.names(nodes)
		slices.Sort(sets[i])
	}
	slices.SortFunc(sets, func(a, b []string) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
	return sets, nil
}

// backDoors is the diagram without the first arrow of each causal path from x to y, and what may not be adjusted for.
func (d *Diagram) backDoors(x, y []node) (arrows, set) {
	exposed := setOf(len(d.variables), x...)
	between, affected := reach(d.parents, y, exposed), reach(d.children, x, nil)
	for v := range between {
		between[v] = between[v] && affected[v]
	}
	forbidden := reach(d.children, between.members(), exposed)
	for v := range forbidden {
		forbidden[v] = forbidden[v] || exposed[v] || d.variables[v].Latent || slices.Contains(y, v)
	}
	return d.without(func(from, to node) bool { return exposed[from] && between[to] }), forbidden
}

// moral links each ancestor of some nodes with its parents, and those with one another. A family is linked
// through a hub, numbered after the variables, so that it costs as many links as it has members.
func (a arrows) moral(of []node) [][]node {
	size := len(a.parents)
	links := make([][]node, 2*size)
	for _, child := range reach(a.parents, of, nil).members() {
		hub := size + child
		links[hub] = append([]node{child}, a.parents[child]...)
		for _, v := range links[hub] {
			links[v] = append(links[v], hub)
		}
	}
	return links
}

// separators finds the minimal cuts of an undirected graph by Takata's method (2010), in polynomial time for each.
type separators struct {
	links    [][]node
	cuttable set
	y        []node
	found    [][]node
}

// list finds those that leave near on the side away from y, and contain all of kept.
func (s *separators) list(near []node, kept set) {
	side := reach(s.links, near, s.cuttable)
	if len(s.found) > maxSets || slices.ContainsFunc(s.y, func(v node) bool { return side[v] }) {
		return
	}
	cut := s.border(reach(s.links, s.y, s.border(side)))
	if kept = slices.Clone(kept); slices.ContainsFunc(kept.members(), func(v node) bool { return !cut[v] }) {
		return
	}
	// That is the nearest cut. Any other has some first node of it on the near side.
	s.found, near = append(s.found, cut.members()), reach(s.links, near, cut).members()
	for _, v := range cut.members() {
		if !kept[v] {
			s.list(append(near, v), kept)
			kept[v] = true
		}
	}
}

func (s *separators) border(of set) set {
	out := make(set, len(of))
	for v, in := range of {
		if in {
			for _, w := range s.links[v] {
				out[w] = !of[w]
			}
		}
	}
	return out
}
