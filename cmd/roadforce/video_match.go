package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/mechanisms/place"
)

// mostPlaces is nearly two hours at 30 Hz, and takes 250 MB to match against.
const mostPlaces = 200_000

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
