package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

func newMap() *cobra.Command {
	return group("map", "Look at the stored map, back it up and restore it", newMapProfile(), newMapExport(), newMapBackup(), newMapRestore())
}

func readRoute(cmd *cobra.Command, cfg *config.Config, path string) (*geo.Route, error) {
	route, note, err := cfg.LoadRoute(path)
	if note != "" {
		cmd.PrintErrln(note)
	}
	return route, err
}

// routeFlags adds the flags of a command that looks at the map along a route: the one in its arguments, or else the
// config's. The library is that of the config's vehicle and context, as they are when it is called.
func routeFlags(cmd *cobra.Command) func(args []string, use func(*config.Config, *geo.Route, func() road.Library) error) error {
	load := contextFlags(cmd)
	return func(args []string, use func(*config.Config, *geo.Route, func() road.Library) error) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		path := append(args, cfg.Control.RoutePath)[0]
		if path == "" {
			return errors.New("give a route, or set [control] route")
		}
		route, err := readRoute(cmd, cfg, path)
		if err != nil {
			return err
		}
		return readMap(cmd, cfg, func(m *reading) error { return use(cfg, route, m.library) })
	}
}

func newMapProfile() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile --config FILE ROUTE",
		Short: "Print the map along a route",
		Long: `Print CSV with a row for each cell along a route, in its direction. road_m_s2 is what the
road adds to forward acceleration, so it is negative uphill. Unknown values are empty.`,
		Args: operands(1, 1),
	}
	survey := routeFlags(cmd)
	bounds := cmd.Flags().Bool("grip-at-least", false, "add a column with the grip that passes have used without sliding")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return survey(args, func(cfg *config.Config, route *geo.Route, library func() road.Library) error {
			return printProfile(cmd, library(), route.Path, cfg.Map.Cell, *bounds)
		})
	}
	return cmd
}

func printProfile(cmd *cobra.Command, library road.Library, path *geo.Path, cell float64, bounds bool) error {
	bar := newProgress("fitting", int64(path.Length()/cell))
	defer bar.clear()
	out := bufio.NewWriter(cmd.OutOrStdout())
	header := "distance_m,lat,lon,road_m_s2,sigma_m_s2,grip,passes"
	if bounds {
		header += ",grip_at_least"
	}
	fmt.Fprintln(out, header)
	for along, profile := range daemon.Profile(library, path, cell) {
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		at, c, grip := path.At(along).LatLon(), profile.At(along), profile.Grip(along)
		road, slid, least := ",", "", ""
		if grip.Measured() > 0 {
			slid = fmt.Sprintf("%.3f", grip.Slid)
		}
		if bounds && grip.AtLeast > 0 {
			least = fmt.Sprintf(",%.3f", grip.AtLeast)
		} else if bounds {
			least = ","
		}
		if c.Known() {
			road = fmt.Sprintf("%.4f,%.4f", c.Road, c.Sigma)
		}
		fmt.Fprintf(out, "%.3f,%.8f,%.8f,%s,%s,%d%s\n", along, at.Lat, at.Lon, road, slid, c.Passes, least)
		bar.add(1)
	}
	return out.Flush()
}
