package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
)

// lender is the experiences of one vehicle that differ from ours in one way.
type lender struct {
	Vehicle     string `json:"vehicle"`
	Experiences int    `json:"experiences"`
	sharing.Transfer
}

func newModelExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain --config FILE",
		Short: "Say what transfers to this vehicle from each one in its map, and why",
		Args:  cobra.NoArgs,
	}
	load, asJSON := contextFlags(cmd), cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		return readMap(cmd, cfg, func(m *reading) error {
			library, view, found := m.library(), cfg.View(cfg.Context), map[string]lender{}
			for _, tile := range m.tiles() {
				for _, e := range library(tile) {
					t := view.From(road.TraitsOf(&e.Spec, e.Context))
					key := fmt.Sprintf("%s %q", e.Vehicle(), t.Differences)
					found[key] = lender{e.Vehicle(), found[key].Experiences + 1, t}
				}
			}
			lenders := []lender{}
			for _, key := range slices.Sorted(maps.Keys(found)) {
				lenders = append(lenders, found[key])
			}
			if *asJSON {
				return printJSON(cmd.OutOrStdout(), lenders)
			}
			return printLenders(cmd.OutOrStdout(), view.Traits(), lenders)
		})
	}
	return cmd
}

func printLenders(out io.Writer, mine vehicle.Traits, lenders []lender) error {
	var text strings.Builder
	stated := func(value string) string {
		if value == "" {
			return "not stated"
		}
		return fmt.Sprintf("%q", value)
	}
	for _, l := range lenders {
		var differences []string
		for _, name := range slices.Sorted(maps.Keys(l.Differences)) {
			differences = append(differences, fmt.Sprintf("%s is %s there and %s here", name, stated(l.Differences[name]), stated(mine[strings.ToLower(name)])))
		}
		fmt.Fprintf(&text, "%s, %d experiences: %s\n", l.Vehicle, l.Experiences, cmp.Or(strings.Join(differences, "; "), "the same in all that road and grip depend on"))
		for _, m := range []struct{ name, obstacle string }{{"road", l.Road}, {"slope", l.Slope}, {"grip", l.Grip}} {
			verdict := "transfers"
			if m.obstacle != "" {
				verdict = "is not shown to transfer: " + m.obstacle
			} else if m.name == "slope" && l.Road != "" {
				verdict += ", where its kind has driven both ways"
			}
			fmt.Fprintf(&text, "  %-5s %s\n", m.name, verdict)
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}
