package main

import (
	"github.com/spf13/cobra"

	"roadforce/sensors/logs"
)

func newRead() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "read LOG",
		Short: "Print a log as it was understood",
		Long: `Print a log as CSV in seconds, degrees and m/s, with the throttle from -1 to 1. The log may be
delimited text, NMEA 0183, or candump's record of OBD-II or J1939; its content shows which.
Unknown values are empty. What was inferred goes to standard error.`,
		Example: "  roadforce read --column time=row_s --unit speed=km/h trip.csv",
		Args:    operands(1, 1),
		PreRun:  interruptible,
	}
	parse := logFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := parse()
		if err != nil {
			return err
		}
		bar := newProgress("reading", 2*sizeOf(args...))
		defer bar.clear()
		options.Progress = bar.add
		log, err := logs.Open(args[0], options)
		if err != nil {
			return err
		}
		bar.clear()
		for _, note := range log.Notes() {
			cmd.PrintErrln(note)
		}
		return log.WriteCSV(cmd.OutOrStdout())
	}
	return cmd
}
