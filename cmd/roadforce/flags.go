package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/sensors"
	"roadforce/sensors/logs"
)

// configFlag adds --config to a command, and returns the function that loads it.
func configFlag(cmd *cobra.Command) func() (*config.Config, error) {
	path := cmd.Flags().StringP("config", "c", "", "the vehicle's TOML `file` (required)")
	_ = cmd.MarkFlagFilename("config", "toml") // for shell completion; the flag exists
	return func() (*config.Config, error) {
		if *path == "" {
			return nil, errors.New("--config FILE is required")
		}
		return config.Load(*path)
	}
}

// logFlags adds the flags that settle how a log is read, and returns the function that parses them.
func logFlags(cmd *cobra.Command) func() (logs.Options, error) {
	flags := cmd.Flags()
	columns := flags.StringArray("column", nil, "which column or CAN signal has a role, as `role=title`; the roles are time, lat, lon, speed, throttle, brake, power and rpm")
	units := flags.StringArray("unit", nil, "a column's unit, as `role=unit`, such as speed=km/h")
	idle := flags.Float64("idle", 0, "the throttle with the pedal released, as a `fraction` (default: found in the log)")
	return func() (logs.Options, error) {
		options, err := logs.ParseOptions(*columns, *units)
		if flags.Changed("idle") {
			options.Idle = sensors.Measured(*idle)
		}
		return options, err
	}
}

// operands checks that a command was given between least and most arguments.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%d arguments given; usage: %s", len(args), cmd.UseLine())
		}
		return nil
	}
}
