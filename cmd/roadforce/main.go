// Roadforce lets one vehicle feel the road for a whole fleet, and drives with what the
// fleet has felt. See README.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"roadforce/daemon"
	"roadforce/daemon/board"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), endings()...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRoot(board.Local{}).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "roadforce:", err)
		os.Exit(exitCode(err))
	}
}

// endings are the signals that end a command. A terminal that hangs up is one, except under nohup.
func endings() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// The exit codes that the unit knows, from sysexits.h.
const tryAgain, badConfig = 75, 78

func exitCode(err error) int {
	switch {
	case errors.Is(err, daemon.ErrRestart):
		return tryAgain
	case errors.As(err, new(daemon.FatalError)):
		return badConfig
	default:
		return 1
	}
}

func newRoot(b board.Board) *cobra.Command {
	root := &cobra.Command{
		Use:   "roadforce",
		Short: "Speed control from a map of road force that a fleet shares",
		Long: `roadforce learns what the road does to a vehicle, shares that over MQTT, and drives with
the fleet's map. It controls speed only: it does not steer and does not see obstacles.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("roadforce {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newRun(b), newKeeper(), newManual(), newCheck(b), newSafe(b), newDemo(), newReplay(), newRead(), newMap(), newCalibrate(), newRoute(),
		newEvaluate(), newReport(), newModel(), newWhatIf(), newImitate(), newVideo(), newRules(), newStatus(), newCommand(), newForget(), newBroker())
	return root
}

// group is a command that only holds others.
func group(name, about string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: about, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// interruptible lets the first signal end a command that has nothing to save or to make safe.
func interruptible(*cobra.Command, []string) { signal.Reset(endings()...) }

func logger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}
