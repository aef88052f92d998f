package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/mechanisms/place"
)

func newVideoRoute() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "route --config FILE VIDEO",
		Short: "Turn another vehicle's video into a route",
		Long: `Match a video against the places that the configured vehicle has seen, and print its way, its speeds
and its stops as a route. The route is nowhere faster than this vehicle has gone on that way.`,
		Example: "  roadforce video route --config cart.toml dashcam.mp4 > route.csv",
		Args:    operands(1, 1),
	}
	load, open := configFlag(cmd), timedFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		var reels []*place.Reel
		err = readMap(cmd, cfg, func(m *reading) (err error) {
			reels, err = m.db.Places(cfg.Vehicle.ID)
			return err
		})
		if err != nil {
			return err
		} else if len(reels) == 0 {
			return fmt.Errorf("%s has seen no places: drive it with a [camera], or use 'roadforce video learn'", cfg.Vehicle.ID)
		}
		video, rate, err := open(args[0])
		if err != nil {
			return err
		}
		defer video.Close()
		way, err := place.Follow(reels, cfg.Map.Spacing(), video.pictures, rate)
		if video.err != nil {
			return video.err
		} else if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		cmd.PrintErrf("%d of %d pictures are recognised; the route is of those from %.1f s to %.1f s\n", way.Known, way.Pictures, float64(way.First)/rate, float64(way.Last)/rate)
		if way.Capped {
			cmd.PrintErrf("the video is faster than this vehicle has gone there, so the route keeps to %.1f m/s\n", way.Fastest)
		}
		return printRoute(cmd, args[0], way.Drive, min(2, cfg.Map.Cell/4))
	}
	return cmd
}
