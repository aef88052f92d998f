package main

import (
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/spf13/cobra"

	"roadforce/sensors/camera"
)

func newVideo() *cobra.Command {
	return group("video", "Recognise places, and follow another vehicle's video", newVideoMatch(), newVideoLearn(), newVideoRoute(), newMissions())
}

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
