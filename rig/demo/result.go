package demo

import (
	"errors"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
)

// result is what the demo found.
type result struct {
	scene           *sim.Scene
	learnt          []road.Cell // the fleet's map at each metre
	blind, informed sim.Record
	oil             spill
}

func scored(r sim.Record) sim.Record { return r.Between(launch, roadLength-approach) }

func (r *result) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nThe shuttle's first visit\tspeed error\tworst error\tactuator work\tpast the stop line")
	row := func(name string, record sim.Record) float64 {
		rms, worst := scored(record).Miss()
		fmt.Fprintf(table, "%s\t%.3f m/s\t%.3f m/s\t%.2f m/s³\t%+.2f m\n",
			name, rms, worst, scored(record).Work(), record[len(record)-1].Along-r.scene.Route.Path.Length())
		return rms
	}
	gain := row("alone", r.blind) / row("with the fleet's map", r.informed)
	if err := errors.Join(table.Flush(), r.oil.print(w)); err != nil {
		return err
	}

	var squares, known float64
	for metre, cell := range r.learnt {
		if cell.Known() {
			miss := cell.Road - r.scene.Course.Road(float64(metre))
			squares, known = squares+miss*miss, known+1
		}
	}
	fmt.Fprintf(table, "\nThe map cut the speed error %.1f times. It is %.3f m/s² from the true road. All of this is simulated.\n",
		gain, math.Sqrt(squares/known))
	return table.Flush()
}
