package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"roadforce/rig/mission"
)

func newMissions() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "missions [passages|ledge|thickets]",
		Short: "On the rig, let an agent find a route from a video alone",
		Long: `Film a demonstrator in a small rendered world. An agent with another camera then follows from the
frames alone, by searching for the view that best matches the next ones. Its steps are compared
with those of a search that has no video. It fails if the agent does not finish every run.

This is a rig command, because the daemon does not steer.`,
		Example: "  roadforce video missions --plot missions.png\n  roadforce video missions ledge --seed 7 --seeds 1",
		Args:    operands(0, 1),
		PreRun:  interruptible,
	}
	for _, name := range mission.Names() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(name))
	}
	flags := cmd.Flags()
	first := flags.Uint64("seed", 1, "the first seed; each picks the layout, the textures, the cameras and the noise")
	seeds := flags.Int("seeds", 10, "how many seeds to run each mission on")
	plot := flags.String("plot", "", "a PNG `file` to draw each mission's first failure in, or else its first seed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		const mostSeeds = 10000 // over an hour
		if *seeds < 1 || *seeds > mostSeeds {
			return fmt.Errorf("--seeds %d is not from 1 to %d", *seeds, mostSeeds)
		}
		if *first > math.MaxUint64-uint64(*seeds-1) {
			return fmt.Errorf("--seed %d leaves no room for %d seeds", *first, *seeds)
		}
		names := mission.Names()
		if len(args) > 0 {
			names = []mission.Name{mission.Name(args[0])}
		}
		series, err := runMissions(names, *first, *seeds)
		if err != nil {
			return err
		}
		if err := printMissions(cmd.OutOrStdout(), series); err != nil {
			return err
		}
		var (
			shown    []mission.Trial
			failures []error
		)
		for _, s := range series {
			shown, failures = append(shown, s.Telling()), append(failures, s.Failures())
		}
		if *plot != "" {
			if err := mission.Plot(*plot, shown...); err != nil {
				failures = slices.Insert(failures, 0, fmt.Errorf("--plot: %w", err))
			}
		}
		return errors.Join(failures...)
	}
	return cmd
}

func runMissions(names []mission.Name, first uint64, seeds int) ([]mission.Series, error) {
	bar := newProgress("missions", int64(len(names)*seeds))
	defer bar.clear()
	series := make([]mission.Series, len(names))
	for i, name := range names {
		for n := range uint64(seeds) {
			m, err := mission.New(name, first+n)
			if err != nil {
				return nil, err
			}
			series[i] = append(series[i], m.Try())
			bar.add(1)
		}
	}
	return series, nil
}

func printMissions(out io.Writer, series []mission.Series) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "mission\tsearch\tfinished\tmedian steps\tfewest\tmost")
	for _, s := range series {
		row := func(search string, t mission.Tally) {
			fmt.Fprintf(table, "%s\t%s\t%d of %d\t%d\t%d\t%d\n", s[0].Name, search, t.Finished, len(s), t.Median, t.Fewest, t.Most)
		}
		agent, sweep := s.Tallies()
		row("with video", agent)
		row("no video", sweep)
	}
	fmt.Fprintln(table, "\nAll simulated. Steps are of every run. With no video, they go on past a fall, as if the hazard were fenced.")
	return table.Flush()
}
