package main

import (
	"github.com/spf13/cobra"

	"roadforce/daemon"
	"roadforce/daemon/board"
)

func newRun(b board.Board) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run --config FILE",
		Short: "Run the daemon",
		Long: `Run the daemon until SIGTERM or SIGINT. It only observes, unless the config says
mode = "drive" and the arming input goes from off to on.`,
		Args: operands(0, 0),
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		return daemon.Run(cmd.Context(), cfg, daemon.Host{Log: logger(cmd), Board: b, Keeper: keeperProcess})
	}
	return cmd
}
