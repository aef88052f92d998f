package main

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/spf13/cobra"

	"roadforce/daemon"
	"roadforce/daemon/control"
	"roadforce/daemon/store"
	"roadforce/mechanisms/place"
	"roadforce/mechanisms/trail"
	"roadforce/sensors/camera"
	"roadforce/sensors/logs"
)

func newVideo() *cobra.Command {
	return group("video", "Recognise places, and follow another vehicle's video", newVideoMatch(), newVideoLearn(), newVideoRoute(), newMissions())
}

// mostPlaces is nearly two hours at 30 Hz, and takes 250 MB to match against.
const mostPlaces = 200_000

// clip is an open video. Its pictures end at the first error, which it keeps.
type clip struct {
	camera.Source
	cmd  *cobra.Command
	path string
	err  error
}

func openClip(cmd *cobra.Command, path string, rate float64) (*clip, error) {
	source, err := camera.Open(path, rate)
	return &clip{Source: source, cmd: cmd, path: path}, err
}

func (c *clip) pictures(yield func(*image.Gray) bool) {
	bar := newCount("pictures read from " + c.path)
	defer bar.clear()
	for c.err == nil {
		picture, err := c.Next()
		if errors.Is(err, io.EOF) {
			if file, ok := c.Source.(*camera.Video); ok && file.Damage() != "" {
				bar.clear()
				c.cmd.PrintErrf("%s is damaged or cut short, so pictures may be missing: %q\n", c.path, file.Damage())
			}
			return
		}
		if c.err = errors.Join(err, c.cmd.Context().Err()); c.err != nil || !yield(picture) {
			return
		}
		bar.add(1)
	}
}

// timedFlags adds the flag that says how fast a video is. It returns the function that opens one, and
// gives its pictures a second.
func timedFlags(cmd *cobra.Command) func(path string) (*clip, float64, error) {
	given := cmd.Flags().Float64("fps", 0, "how many of its `pictures` were taken in a second; a folder needs it, and so does a time-lapse")
	return func(path string) (*clip, float64, error) {
		const enough, least, most = 10, 0.1, 1000 // Hz
		if cmd.Flags().Changed("fps") {
			if !(*given >= least && *given <= most) {
				return nil, 0, fmt.Errorf("--fps %g: give from %g to %d", *given, least, most)
			}
			c, err := openClip(cmd, path, 0)
			return c, *given, err
		}
		c, err := openClip(cmd, path, enough)
		if _, untimed := c.Source.(*camera.Folder); untimed && err == nil {
			err = fmt.Errorf("%s is a folder, so say with --fps how many of its pictures were taken in a second", path)
		}
		return c, enough, err
	}
}

func newVideoMatch() *cobra.Command {
	return &cobra.Command{
		Use:   "match REFERENCE QUERY",
		Short: "Say where in one video each picture of another was taken",
		Long: `Print CSV with a row for each picture of the query: its number, that of the reference's picture
of the same place, and the confidence. Numbers start at 0, and the reference is empty where the
place is not recognised. Each video is a folder of pictures in name order, or a file for ffmpeg.`,
		Example: "  roadforce video match summer/ winter.mp4",
		Args:    operands(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			var clips [2]*clip
			for i, path := range args {
				c, err := openClip(cmd, path, 0)
				if err != nil {
					return err
				}
				defer c.Close()
				clips[i] = c
			}
			return printMatches(cmd, clips[0], clips[1])
		},
	}
}

func printMatches(cmd *cobra.Command, reference, query *clip) error {
	var looks []place.Look
	for picture := range reference.pictures {
		if looks = append(looks, place.Describe(picture)); len(looks) > mostPlaces {
			return fmt.Errorf("the reference has more than %d pictures; cut it, or keep fewer a second", mostPlaces)
		}
	}
	if reference.err != nil {
		return reference.err
	}
	out, frame := bufio.NewWriter(cmd.OutOrStdout()), 0
	fmt.Fprintln(out, "query,reference,confidence")
	for s := range place.NewIndex(looks).Match(query.pictures, nil) {
		number := ""
		if s.Known() {
			number = fmt.Sprint(s.Place)
		}
		fmt.Fprintf(out, "%d,%s,%.3f\n", frame, number, s.Confidence)
		frame++
	}
	if frame == 0 && query.err != nil {
		return query.err
	}
	return errors.Join(out.Flush(), query.err)
}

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
		if err == nil && db.Buffered() > store.MaxBuffered/8 {
			err = db.Flush()
		}
		if err != nil {
			return seen, added, err
		}
	}
	return seen, added, nil
}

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
