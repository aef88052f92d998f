package main

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
)

func newMap() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "map",
		Short: "Look at the stored map, back it up and restore it",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newMapProfile(), newMapExport(), newMapBackup(), newMapRestore())
	return cmd
}

func readRoute(cmd *cobra.Command, cfg *config.Config, path string) (*geo.Route, error) {
	route, note, err := cfg.LoadRoute(path)
	if note != "" {
		cmd.PrintErrln(note)
	}
	return route, err
}

// readMap takes a map that is not there yet for an empty one.
func readMap(cmd *cobra.Command, cfg *config.Config) (*store.Store, error) {
	db, err := store.OpenReadOnly(cfg.Map.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		cmd.PrintErrf("there is no map in %s yet\n", cfg.Map.Dir)
		return store.Volatile(), nil
	}
	return db, err
}

func newMapProfile() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile --config FILE ROUTE",
		Short: "Print the map along a route",
		Long: `Print CSV with a row for each cell along a route, in its direction. road_m_s2 is what the
road adds to forward acceleration, so it is negative uphill. Unknown values are empty.`,
		Args: operands(1, 1),
	}
	load := configFlag(cmd)
	bounds := cmd.Flags().Bool("grip-at-least", false, "add a column with the grip that passes have used without sliding")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		route, err := readRoute(cmd, cfg, args[0])
		if err != nil {
			return err
		}
		db, err := readMap(cmd, cfg)
		if err != nil {
			return err
		}
		defer db.Close()
		return printProfile(cmd, db, route.Path, cfg.Map, *bounds)
	}
	return cmd
}

func printProfile(cmd *cobra.Command, db *store.Store, path *geo.Path, m config.Map, bounds bool) error {
	bar := newProgress("fitting", int64(path.Length()/m.Cell))
	defer bar.clear()
	out := bufio.NewWriter(cmd.OutOrStdout())
	header := "distance_m,lat,lon,road_m_s2,sigma_m_s2,grip,passes"
	if bounds {
		header += ",grip_at_least"
	}
	fmt.Fprintln(out, header)
	var damage error
	for along, profile := range daemon.Profile(daemon.Library(db, m, func(err error) { damage = err }), path, m.Cell) {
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
	if damage != nil {
		damage = fmt.Errorf("the profile leaves out what could not be read: %w", damage)
	}
	return errors.Join(out.Flush(), damage)
}
