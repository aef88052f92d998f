package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"roadforce/daemon/control"
	"roadforce/mechanisms/identify"
	"roadforce/mechanisms/road"
	"roadforce/sensors/logs"
)

func newCalibrate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate --config FILE LOG...",
		Short: "Measure the actuator from a drive out and back",
		Long: `Find the gains, dead bands, delay and lag, and print a [vehicle] table to replace the config's.
Drive for a minute along a road, turn round and come back. Both ways, change every second or two
between a firm throttle, a light one, none, and a light or a firm brake, without stopping.`,
		Example: "  roadforce calibrate --config cart.toml recordings/cart-000007-*.csv",
		Args:    operands(1, math.MaxInt),
		PreRun:  interruptible,
	}
	load, parse := configFlag(cmd), logFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		if err := cfg.ThrottleModel(); err != nil {
			return fmt.Errorf("%w; a rough guess will do", err)
		}
		options, err := parse()
		if err != nil {
			return err
		}
		drives := make([][]road.Observation, len(paths))
		for i, path := range paths {
			if drives[i], err = readDrive(cmd, path, options, control.AssumedAccuracy(cfg.Map.Cell), logs.Lat, logs.Speed, logs.Throttle); err != nil {
				return err
			}
		}
		r, err := identify.Actuator(cfg.Vehicle, drives)
		if err != nil {
			return fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
		}
		advise(cmd, r)
		_, err = fmt.Fprint(cmd.OutOrStdout(), findings(r, cfg.Vehicle.MaxBrake > 0), cfg.VehicleTable(&r.Spec))
		return err
	}
	return cmd
}

// findings lists a result as TOML comments.
func findings(r *identify.Result, hadBrake bool) string {
	var text strings.Builder
	line := func(name string, e identify.Estimate, remark string) {
		fmt.Fprintf(&text, "# %-15s %.3f ± %.3f%s\n", name, e.Value, max(e.Sigma, 0.001), remark)
	}
	const unplaced = " of the pedal; not a setting"
	table, gain := r.Spec.Engine.Table != nil, " of the config's"
	if table {
		gain = " of the map's; not applied"
	}
	text.WriteString("# Measured by roadforce calibrate, ± one standard deviation:\n")
	line("drive gain", r.DriveGain, gain)
	line("drive dead band", r.DriveDeadBand, unplaced)
	if r.Braked {
		if hadBrake || table {
			line("brake gain", r.BrakeGain, gain)
		} else {
			line("brake gain", identify.Estimate{Value: 1, Sigma: r.BrakeGain.Sigma / r.BrakeGain.Value}, " of the force below")
		}
		line("brake dead band", r.BrakeDeadBand, unplaced)
	}
	line("delay", r.Delay, " s")
	line("lag", r.Lag, " s")
	fmt.Fprintf(&text, "# These hold for a throttle up to %.2f and a brake up to %.2f, at %.1f to %.1f m/s. The ± assumes\n"+
		"# that the config's engine has the right shape; beyond that range, so do the figures.\n", r.MostThrottle, r.MostBrake, r.Slowest, r.Fastest)
	return text.String()
}

func advise(cmd *cobra.Command, r *identify.Result) {
	const noticeable = 0.02 // of a pedal's travel
	cmd.PrintErrf("fitted %.0f s over %.0f m driven both ways, to within %.3f m/s²; the wheels read %.3f of the true speed\n",
		r.Seconds, r.Metres, r.Misfit, r.WheelScale)
	if !r.Braked {
		cmd.PrintErrln("the drive does not show the brake's gain, so that is unchanged; to measure it, brake both lightly and firmly while rolling")
	}
	if r.DriveDeadBand.Value > noticeable || r.Braked && r.BrakeDeadBand.Value > noticeable {
		cmd.PrintErrln("a spec has no dead band, so it is only a comment, and the forces are those at a full pedal; trim it out at the actuator if you can")
	}
	if r.Spec.Engine.Table != nil {
		cmd.PrintErrln("the engine's maps are unchanged; measure them again if a gain is far from 1")
	}
}
