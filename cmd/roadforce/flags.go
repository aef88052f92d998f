package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/fleet"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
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

// contextFlags is configFlag for a command whose answer may depend on the weather, or the like.
func contextFlags(cmd *cobra.Command) func() (*config.Config, error) {
	load := configFlag(cmd)
	facts := cmd.Flags().StringArray("context", nil, "something that holds, as `name=value`, such as weather=rain")
	return func() (*config.Config, error) {
		cfg, err := load()
		if err != nil || len(*facts) == 0 {
			return cfg, err
		}
		cfg.Context = road.Context{}
		for _, fact := range *facts {
			name, value, _ := strings.Cut(fact, "=")
			if cfg.Context[name] = value; value == "" {
				return nil, fmt.Errorf("--context %.80q is not name=value", fact)
			}
		}
		return cfg, cfg.Context.Validate()
	}
}

// fleetFlags adds the flags that say how to reach a fleet, and returns the function that reads them.
// With no config and no --fleet, the fleet's name is empty.
func fleetFlags(cmd *cobra.Command) func() (fleet.Access, error) {
	flags := cmd.Flags()
	path := flags.StringP("config", "c", "", "a TOML `file` with the broker and the login; it need have only [fleet]")
	broker := flags.String("broker", "tcp://127.0.0.1:1883", "the broker's `address`, if it needs no login")
	name := flags.String("fleet", "", "the fleet's `name`")
	_ = cmd.MarkFlagFilename("config", "toml")
	cmd.MarkFlagsMutuallyExclusive("config", "broker")
	return func() (fleet.Access, error) {
		f, err := &config.Fleet{Brokers: make([]string, 1)}, error(nil)
		if *path != "" {
			f, err = config.LoadFleet(*path)
		} else {
			f.Brokers[0], err = config.ParseBroker(*broker, false)
		}
		if err != nil {
			return fleet.Access{}, err
		}
		if f.Name = cmp.Or(*name, f.Name); flags.Changed("fleet") && !vehicle.ValidName(*name) {
			return fleet.Access{}, fmt.Errorf("--fleet %.80q is not 1 to 64 letters, digits, _ and -", *name)
		}
		return daemon.Access(f), nil
	}
}

// vehicleFlags is fleetFlags for a command that is about one vehicle of one fleet.
func vehicleFlags(cmd *cobra.Command) func(id string) (fleet.Access, error) {
	reach := fleetFlags(cmd)
	return func(id string) (fleet.Access, error) {
		access, err := reach()
		switch {
		case err != nil:
		case access.Fleet == "":
			err = errors.New("--config FILE or --fleet NAME is required")
		case !vehicle.ValidName(id):
			err = fmt.Errorf("%.80q is not a vehicle's id", id)
		}
		return access, err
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
