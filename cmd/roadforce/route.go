package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/daemon/control"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/trail"
	"roadforce/sensors/logs"
)

func newRoute() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "route LOG",
		Short: "Turn a recorded drive into a route",
		Long: `Print the line and the speeds of a drive as a route, with a stop line wherever it stood for a
second. A drive that comes round to its start becomes a lap.`,
		Example: "  roadforce route recordings/cart-000008-*.csv > route.csv",
		Args:    operands(1, 1),
		PreRun:  interruptible,
	}
	parse := logFlags(cmd)
	tolerance := cmd.Flags().Float64("tolerance", 0.25, "how far the route may be from the smoothed drive, in `metres`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := parse()
		if err != nil {
			return err
		}
		// A vehicle with 1 m cells leaves its route at 4 m.
		if least, most := 0.01, 2.0; !(*tolerance >= least && *tolerance <= most) {
			return fmt.Errorf("--tolerance %g: give metres, from %g to %g", *tolerance, least, most)
		}
		drive, err := readDrive(cmd, args[0], options, control.AssumedAccuracy(1), logs.Lat, logs.Speed)
		if err != nil {
			return err
		}
		return printRoute(cmd, args[0], drive, *tolerance)
	}
	return cmd
}

// printRoute takes a drive, and the name of where that came from.
func printRoute(cmd *cobra.Command, name string, drive []road.Observation, tolerance float64) error {
	line, err := trail.New(drive)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	points, err := line.Route(tolerance)
	if flaw, ok := errors.AsType[*trail.Flaw](err); ok {
		return fmt.Errorf("%s: at t = %.2f, %.1f s into the drive, %w; drive it again, or cut it there", name, flaw.Time, flaw.Time-drive[0].Time, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	fmt.Fprintln(out, "lat,lon,speed")
	length, stops, shape := 0.0, 0, "an open route"
	for i, p := range points {
		at := p.At.LatLon()
		fmt.Fprintf(out, "%.8f,%.8f,%.3f\n", at.Lat, at.Lon, p.Speed)
		length += p.At.Distance(points[max(0, i-1)].At)
		if p.Speed == 0 && i > 0 && i < len(points)-1 {
			stops++
		}
	}
	if points[0].At == points[len(points)-1].At {
		shape = "a lap"
		cmd.PrintErrln("the drive's end is joined to its start; if it stopped short of that or beyond, its last stop is moved there")
	}
	cmd.PrintErrf("%s of %.0f m in %d points, within %g m and %g m/s of the smoothed drive; stop lines on the way: %d\n",
		shape, length, len(points), tolerance, trail.SpeedTolerance, stops)
	return out.Flush()
}
