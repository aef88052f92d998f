package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/board"
	"roadforce/daemon/hardware"
)

// lookFor is longer than any sensor takes to give a reading or to be found silent.
const lookFor = 3500 * time.Millisecond

func newCheck(b board.Board) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Check the config, and show what each sensor reads",
		Long: `Check the config and its route, then read each sensor for a few seconds and name what is
wrong. Stop the daemon first. Nothing is written to any output unless --test is given.`,
		Args: operands(0, 0),
	}
	load, flags := configFlag(cmd), cmd.Flags()
	filesOnly := flags.Bool("config-only", false, "open no device")
	watch := flags.Bool("watch", false, "go on showing the readings until interrupted")
	test := flags.Bool("test", false, "TURN THE WHEELS, once armed, to try neutral, polarity, the end points and the cut-off")
	raised := flags.Bool("wheels-off-ground", false, "confirm that the driven wheels can turn freely, which --test needs")
	cmd.MarkFlagsMutuallyExclusive("config-only", "watch", "test")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		route, _, err := daemon.Runnable(cfg)
		if err != nil {
			return err
		}
		out, summary := cmd.OutOrStdout(), fmt.Sprintf("%s is valid: %s, in %s mode", cfg.Path, cfg.Vehicle.ID, cfg.Control.Mode)
		if route != nil {
			summary += fmt.Sprintf(", on a route of %.0f m", route.Path.Length())
		}
		switch {
		case *test && (cfg.Hardware == nil || cfg.Control.Mode != config.Drive):
			return errors.New(`--test needs a config with hardware and mode = "drive"`)
		case *test && !*raised:
			return errors.New("--test turns the wheels, for a moment at full throttle; raise them, and add --wheels-off-ground")
		}
		fmt.Fprintln(out, summary)
		switch {
		case *test:
			return hardware.Exercise(cmd.Context(), cfg, b, func(step, found string) { fmt.Fprintf(out, "%-12s%s\n", step, found) })
		case *filesOnly || cfg.Hardware == nil:
			return nil
		default:
			return inspect(cmd, cfg, b, *watch)
		}
	}
	return cmd
}

// inspect redraws its table on a terminal. Elsewhere it prints the last, or each one if it watches.
func inspect(cmd *cobra.Command, cfg *config.Config, b board.Board, watch bool) error {
	out, began := cmd.OutOrStdout(), time.Now()
	var table string
	var faults int
	hardware.Inspect(cmd.Context(), cfg, b, func(findings []hardware.Finding) bool {
		erase(out, table)
		table, faults = tabulate(findings)
		more := watch || time.Since(began) < lookFor
		if watch || !more || terminalWidth(out) > 0 {
			fmt.Fprint(out, table)
		}
		return more
	})
	if faults > 0 {
		return fmt.Errorf("parts with a fault: %d", faults)
	}
	return nil
}

func tabulate(findings []hardware.Finding) (table string, faults int) {
	var text strings.Builder
	for _, f := range findings {
		switch {
		case f.Err != nil && f.Advisory:
			fmt.Fprintf(&text, "%-14snote   %v\n%21s%s\n", f.Name, f.Err, "", f.Remedy)
		case f.Err != nil:
			faults++
			fmt.Fprintf(&text, "%-14sFAULT  %v\n%21s%s\n", f.Name, f.Err, "", f.Remedy)
		case f.Reading == "":
			fmt.Fprintf(&text, "%-14s       no reading\n", f.Name)
		default:
			fmt.Fprintf(&text, "%-14sok     %s\n", f.Name, f.Reading)
		}
	}
	return text.String(), faults
}

// terminalWidth is 0 for anything but a terminal.
func terminalWidth(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		width, _, _ := term.GetSize(int(file.Fd()))
		return width
	}
	return 0
}

// erase takes text that was just printed off a terminal.
func erase(out io.Writer, text string) {
	width, rows := terminalWidth(out), 0
	if width <= 0 || text == "" {
		return
	}
	for line := range strings.Lines(text) {
		rows += 1 + (len([]rune(line))-2)/width
	}
	fmt.Fprintf(out, "\x1b[%dF\x1b[J", rows)
}
