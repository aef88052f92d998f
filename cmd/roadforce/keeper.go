package main

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"roadforce/daemon"
)

// newKeeper is the second process of a daemon on hardware. Only run starts it.
func newKeeper() *cobra.Command {
	return &cobra.Command{
		Use: "keeper", Hidden: true, Args: operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A signal to the whole group is for the daemon, which stops its keeper last.
			signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE)
			return daemon.Keep(cmd.InOrStdin(), cmd.OutOrStdout(), logger(cmd))
		},
	}
}

// keeperProcess runs this very binary, even if an upgrade has since replaced its file.
func keeperProcess(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", "keeper")
	cmd.Args[0], cmd.Stderr = os.Args[0], os.Stderr
	return cmd
}
