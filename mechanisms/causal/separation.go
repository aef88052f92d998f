package causal

import (
	"slices"
	"strings"
)

// OpenPath returns a shortest path from x to y that is open given some variables, written as in "A <- B -> C".
// It is empty if there is none, so that they are d-separated.
func (d *Diagram) OpenPath(x, y, given []string) (string, error) {
	q, err := d.distinct(x, y, given)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	way := d.openPath(q[0], q[1], q[2])
	for i, v := range way {
		switch {
		case d.variables[v].nameless:
			continue
		case i == 0:
		case d.variables[way[i-1]].nameless:
			text.WriteString(" <-> ")
		case slices.Contains(d.parents[v], way[i-1]):
			text.WriteString(" -> ")
		default:
			text.WriteString(" <- ")
		}
		text.WriteString(d.variables[v].Name)
	}
	return text.String(), nil
}

// openPath searches breadth first over the two ways to arrive at each node. A shortest open walk visits no node twice.
func (a arrows) openPath(x, y, given []node) []node {
	type arrival struct {
		at     node
		atHead bool // it came down an arrow
	}
	size := len(a.parents)
	goal, blocks, opens := setOf(size, y...), setOf(size, given...), reach(a.parents, given, nil)
	var queue []arrival
	before := map[arrival]arrival{}
	step := func(from arrival, to []node, atHead bool) {
		for _, v := range to {
			next := arrival{v, atHead}
			if _, seen := before[next]; !seen {
				before[next], queue = from, append(queue, next)
			}
		}
	}
	nowhere := arrival{at: -1}
	for step(nowhere, x, false); len(queue) > 0; queue = queue[1:] {
		here := queue[0]
		if goal[here.at] {
			var way []node
			for ; here != nowhere; here = before[here] {
				way = append(way, here.at)
			}
			slices.Reverse(way)
			return way
		}
		if !blocks[here.at] {
			step(here, a.children[here.at], true)
		}
		if (here.atHead && opens[here.at]) || (!here.atHead && !blocks[here.at]) {
			step(here, a.parents[here.at], false)
		}
	}
	return nil
}
