package demo

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"roadforce/mechanisms/geo"
	"roadforce/rig/sim"
)

const (
	yardLength = 100 // m, to a stop line
	oilFrom    = 83  // m
	oilGrip    = 0.08
)

// spill is what the demo found on the oil.
type spill struct{ first, blind, informed sim.Record }

// oil sends a scout over oil before a stop line, and then a newcomer, alone and with the fleet.
func (w *world) oil(ctx context.Context, scout, blind, informed visit) (s spill, err error) {
	yard := *w
	yard.scene = sim.NewScene(sim.Trace(geo.LatLon{Lat: 47.39, Lon: 8.52}, 0, sim.Piece{Length: yardLength}), nil, sim.Cruise(6))
	yard.scene.Course.Spills = []sim.Spill{{From: oilFrom, To: 2 * yardLength, Grip: oilGrip}}
	yard.quiet = true // locked wheels raise faults
	fmt.Fprintln(w.Progress, "In a yard, the van slides on oil before a stop line. The shuttle comes next: once alone, and once warned.")
	first, err := yard.together(ctx, scout)
	if err != nil {
		return s, err
	}
	next, err := yard.together(ctx, blind, informed)
	if err != nil {
		return s, err
	}
	return spill{first[0], next[0], next[1]}, nil
}

func (s spill) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nOn the oil\tsliding\tpast the stop line")
	row := func(name string, r sim.Record) {
		fmt.Fprintf(table, "%s\t%.1f s\t%+.2f m\n", name, r.Sliding(), r[len(r)-1].Along-yardLength)
	}
	row("the van, first", s.first)
	row("the shuttle, alone", s.blind)
	row("the shuttle, warned", s.informed)
	return table.Flush()
}
