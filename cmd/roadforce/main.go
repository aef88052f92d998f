// Roadforce lets one vehicle feel the road for a whole fleet, and drives with what the
// fleet has felt. See README.md.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"roadforce/daemon/board"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRoot(board.Local{}).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "roadforce:", err)
		os.Exit(1)
	}
}

func newRoot(b board.Board) *cobra.Command {
	root := &cobra.Command{
		Use:   "roadforce",
		Short: "Speed control from a map of road force that a fleet shares",
		Long: `roadforce learns what the road does to a vehicle, shares that over MQTT, and drives with
the fleet's map. It controls speed only: it does not steer and does not see obstacles.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newRun(b), newKeeper(), newCheck(b), newSafe(b), newDemo(), newReplay(), newRead(), newMap(), newCalibrate(), newRoute())
	return root
}

// interruptible lets the first signal end a command that has nothing to save or to make safe.
func interruptible(*cobra.Command, []string) { signal.Reset(os.Interrupt, syscall.SIGTERM) }

func logger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}
