package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon/store"
	"roadforce/rig/evaluate"
)

func newEvaluate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate --config FILE [LOG...]",
		Short: "Tell whether the map helps",
		Long: `Leave each vehicle out in turn, and have the others' map predict how it accelerated: beside no map, a map
made with no engine model, and a map shifted along the road. Where the logs have an altitude, compare the
map with the slope too.

With no logs it judges the stored map. With logs it judges only those, each as a vehicle of its own with
the config's spec, and stores and shares nothing.`,
		Example: "  roadforce evaluate --config car.toml trips/*.csv",
		Args:    operands(0, math.MaxInt),
	}
	study := studyFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return study(paths, func(_ *reading, _ evaluate.Map, run func() (*evaluate.Result, error)) error {
			r, err := run()
			if err != nil {
				return err
			} else if *asJSON {
				return printJSON(cmd.OutOrStdout(), r)
			}
			return printEvaluation(cmd.OutOrStdout(), r)
		})
	}
	return cmd
}

func printEvaluation(out io.Writer, r *evaluate.Result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(r.Rows) > 0 {
		fmt.Fprintf(table, "Error in acceleration, m/s², with one %s left out at a time\n\n", r.By)
		fmt.Fprintln(table, "left out\tseconds\tno map\tthe map\tno engine\tshifted\tcut")
		for _, row := range append(r.Rows, r.All) {
			fmt.Fprintf(table, "%s\t%.0f\t%.3f\t%.3f\t%.3f\t%.3f\t%.0f%%\n", row.Name, row.Seconds, row.NoMap, row.Map, row.NoEngine, row.Shifted, 100*row.Cut())
		}
		fmt.Fprintln(table)
	}
	if fmt.Fprintln(table, r.Summary); r.Slope != nil {
		fmt.Fprintln(table, r.Slope.Summary)
	}
	if r.Tried < 0.99*r.Driven {
		fmt.Fprintf(table, "Of %.0f km of passes, %.0f km were tried.\n", r.Driven/1000, r.Tried/1000)
	}
	return table.Flush()
}

// student is given a map, and the function that evaluates it.
type student func(*reading, evaluate.Map, func() (*evaluate.Result, error)) error

// studyFlags adds the flags of a command that looks at a whole map: the stored one, or one made of some
// logs for the occasion. It returns the function that opens that map for a student.
func studyFlags(cmd *cobra.Command) func(paths []string, use student) error {
	load, open := contextFlags(cmd), replayFlags(cmd)
	by := cmd.Flags().String("by", "", "what to leave out: a `vehicle`, a trip or a pass (default: the first of which there are two)")
	return func(paths []string, use student) error {
		if !slices.Contains([]evaluate.By{evaluate.Auto, evaluate.Vehicle, evaluate.Trip, evaluate.Pass}, evaluate.By(*by)) {
			return fmt.Errorf("--by %.40q is not vehicle, trip or pass", *by)
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		study := func(r *reading) (err error) {
			m := evaluate.Map{Cell: cfg.Map.Cell}
			if len(paths) > 0 {
				if m.Slopes, err = learnEach(cmd, cfg, r.db, paths, open); err != nil {
					return err
				}
			}
			m.Library, m.Tiles = r.library(), r.tiles()
			return use(r, m, func() (*evaluate.Result, error) {
				bar := newProgress("evaluating", 1000)
				defer bar.clear()
				return evaluate.Run(cmd.Context(), m, evaluate.By(*by), bar.reach)
			})
		}
		if len(paths) == 0 {
			return readMap(cmd, cfg, study)
		}
		db, err := scratchMap()
		if err != nil {
			return err
		}
		return (&reading{db: db, cfg: cfg}).lend(study)
	}
}

// scratchMap has no name on the disk, so it goes with the process however that ends.
func scratchMap() (*store.Store, error) {
	dir, err := os.MkdirTemp("", "roadforce")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return store.Open(dir)
}

var notInAnID = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// learnEach learns from each log as a vehicle that is named after it.
func learnEach(cmd *cobra.Command, cfg *config.Config, db *store.Store, paths []string, open replayOpener) (*evaluate.Slopes, error) {
	bar := newProgress("reading", 2*sizeOf(paths...))
	defer bar.clear()
	slopes, names, trips := &evaluate.Slopes{}, map[string]bool{}, map[string]string{}
	for _, path := range paths {
		own, stem := *cfg, fmt.Sprintf("%.56s", notInAnID.ReplaceAllString(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "_"))
		own.Site, own.Vehicle.ID = nil, stem
		for n := 2; names[own.Vehicle.ID] || own.Vehicle.ID == ""; n++ {
			own.Vehicle.ID = fmt.Sprint(stem, "_", n)
		}
		r, err := open(&own, path, bar, true)
		if err != nil {
			return nil, err
		}
		if twin, seen := trips[r.Trip()]; seen { // it would predict itself
			cmd.PrintErrf("%s is the same recording as %s, and is left out\n", path, twin)
			continue
		}
		names[own.Vehicle.ID], trips[r.Trip()] = true, path
		lesson, err := r.Learn(cmd.Context(), db)
		if err == nil && r.HasHeights() {
			err = slopes.Add(r.Heights())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if lesson.Experiences == 0 {
			cmd.PrintErrf("%s: %s\n", path, describe(lesson))
		}
	}
	return slopes, nil
}
