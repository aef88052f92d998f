package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/daemon"
	"roadforce/daemon/control"
	"roadforce/daemon/store"
	"roadforce/mechanisms/place"
	"roadforce/mechanisms/trail"
	"roadforce/sensors/logs"
)

func newVideoLearn() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn --config FILE VIDEO LOG",
		Short: "Learn places from a video and the log of the same drive",
		Long: `Keep the places that a video shows, as if the configured vehicle's camera had seen them. The
log gives their positions. No picture is stored.`,
		Example: "  roadforce video learn --config cart.toml --start 4.5 dashcam.mp4 trip.csv",
		Args:    operands(2, 2),
	}
	load, parse, open := configFlag(cmd), logFlags(cmd), timedFlags(cmd)
	start := cmd.Flags().Float64("start", 0, "the `seconds` from the log's first row to the video's first picture")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		cfg, err := load()
		if err != nil {
			return err
		}
		options, err := parse()
		if err != nil {
			return err
		}
		drive, err := readDrive(cmd, args[1], options, control.AssumedAccuracy(cfg.Map.Cell), logs.Lat, logs.Speed)
		if err != nil {
			return err
		}
		line, err := trail.New(drive)
		if err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		video, rate, err := open(args[0])
		if err != nil {
			return err
		}
		defer video.Close()
		winder := place.Winder{Trip: daemon.TripName(), Spacing: cfg.Map.Spacing()}
		reels := winder.Along(line, video.pictures, drive[0].Time+*start, rate)
		if video.err == nil && len(reels) == 0 {
			return fmt.Errorf("%s shows nothing while the vehicle moves with a fix; check --start", args[0])
		} else if video.err != nil {
			return video.err
		}
		db, err := store.Open(cfg.Map.Dir)
		if err != nil {
			return err
		}
		seen, added, err := keepReels(db, cfg.Vehicle.ID, reels, cfg.Map.Spacing())
		if err = errors.Join(err, db.Close()); err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %d places, %d new\n", args[0], seen, added)
		}
		return err
	}
	return cmd
}

func keepReels(db *store.Store, vehicle string, reels []*place.Reel, spacing float64) (seen, added int, err error) {
	for _, reel := range reels {
		kept, err := db.See(vehicle, reel, spacing)
		if seen += len(reel.Places); kept {
			added += len(reel.Places)
		}
		if err == nil && db.Buffered() > store.FlushAt {
			err = db.Flush()
		}
		if err != nil {
			return seen, added, err
		}
	}
	return seen, added, nil
}
