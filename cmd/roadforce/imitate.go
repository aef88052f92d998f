package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
	"roadforce/mechanisms/road"
)

func newImitate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "imitate --config FILE --diagram FILE [ROUTE] > POLICY",
		Short: "Turn the passes that people drove into a speed policy",
		Long: `Find what each decision in a causal diagram may safely depend on, and print a policy that drives as
people did, given just that. Name it as [control] policy, and run follows it within the route's speeds.
The route is the config's unless one is given.`,
		Args: operands(0, 1),
	}
	survey, file := routeFlags(cmd), cmd.Flags().String("diagram", "", "the `file` that says what drivers go by, and what they are rewarded for")
	_ = cmd.MarkFlagRequired("diagram") // it exists
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		diagram, err := config.LoadDiagram(*file)
		if err != nil {
			return err
		}
		return survey(args, func(cfg *config.Config, route *geo.Route, library func() road.Library) error {
			decisions, err := imitation.Plan(diagram, route.Path.Length(), cfg.Vehicle.Attributes)
			if err != nil {
				return fmt.Errorf("%s: %w", *file, err)
			}
			if err := imitation.Learn(decisions, road.Drives(route.Path, cfg.Map.Cell, library()), cfg.Map.Cell); err != nil {
				return err
			}
			for _, d := range decisions {
				var speeds []float64
				for _, e := range d.Examples {
					speeds = append(speeds, e.Mean())
				}
				cmd.PrintErrf("%s, %.0f to %.0f m: %d passes at %.1f to %.1f m/s; it depends on %s\n", d.Name, d.From, d.To, len(speeds), slices.Min(speeds), slices.Max(speeds), listed(d.Inputs))
			}
			text, err := json.Marshal(imitation.Policy{Route: imitation.Landmarks(route.Path), Decisions: decisions})
			if err != nil {
				return err
			} else if len(text) >= config.MaxPolicyBytes {
				return errors.New("the policy would be too large to load; give it fewer decisions")
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", text)
			return err
		})
	}
	return cmd
}
