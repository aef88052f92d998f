package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
)

func newReplay() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay --config FILE LOG...",
		Short: "Learn from logs, as the configured vehicle",
		Long: `Learn from logs at full speed, as the configured vehicle, and share the result if it has
a fleet. Every log is checked before the map is touched. Replaying a log twice changes nothing.
A log may be delimited text, or candump's record of OBD-II or J1939 with positions.`,
		Example: "  roadforce replay --config car.toml --column time=row_s --unit speed=km/h trips/*.csv",
		Args:    operands(1, math.MaxInt),
	}
	load, open := contextFlags(cmd), replayFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		bar := newProgress("replaying", 2*sizeOf(paths...))
		defer bar.clear()
		replays := make([]*daemon.Replay, len(paths))
		for i, path := range paths {
			if replays[i], err = open(cfg, path, bar, false); err != nil {
				return err
			}
		}
		return replay(cmd, cfg, paths, replays, bar)
	}
	return cmd
}

// replayOpener checks a log, and prints what was inferred.
type replayOpener func(cfg *config.Config, path string, bar *progress, altitude bool) (*daemon.Replay, error)

// replayFlags adds the flags that settle how a log is learnt from.
func replayFlags(cmd *cobra.Command) replayOpener {
	parse := logFlags(cmd)
	accuracy := cmd.Flags().Float64("accuracy", 0, "the error of positions that state none, in `metres` on each axis (default: two cells, at most 2)")
	return func(cfg *config.Config, path string, bar *progress, altitude bool) (*daemon.Replay, error) {
		options, err := parse()
		if err != nil {
			return nil, err
		}
		if cmd.Flags().Changed("accuracy") && !(*accuracy > 0 && *accuracy <= road.WorstAccuracy) {
			return nil, fmt.Errorf("--accuracy %g: give metres, above 0 and up to %g", *accuracy, road.WorstAccuracy)
		}
		options.Progress, options.Altitude = bar.add, altitude
		r, err := daemon.NewReplay(cfg, path, options, *accuracy)
		if bar.clear(); err != nil {
			return nil, err
		}
		for _, note := range r.Notes() {
			cmd.PrintErrln(note)
		}
		return r, nil
	}
}

func replay(cmd *cobra.Command, cfg *config.Config, paths []string, replays []*daemon.Replay, bar *progress) (err error) {
	db, err := store.Open(cfg.Map.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for i, r := range replays {
		lesson, err := r.Learn(cmd.Context(), db)
		if err != nil {
			return fmt.Errorf("%s: %w", paths[i], err)
		}
		bar.clear()
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", paths[i], describe(lesson))
	}
	if err := db.Flush(); err != nil {
		return err
	}
	if err := daemon.Share(cmd.Context(), cfg, db, logger(cmd)); err != nil {
		cmd.PrintErrf("%d experiences wait in the map for the next run to share them: %v\n", db.Unsent(cfg.Vehicle.ID), err)
	}
	return nil
}

func describe(l daemon.Lesson) string {
	if l.Experiences == 0 {
		return "nothing learnt: the vehicle never moved with a usable fix"
	}
	text := fmt.Sprintf("%.2f km in %d experiences, %d new", l.Metres/1000, l.Experiences, l.Added)
	if l.Revised {
		text += ", replacing those of an earlier replay"
	}
	return text
}
