package main

import (
	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/daemon/hardware"
)

func newSafe(b board.Board) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "safe --config FILE",
		Short: "Put the outputs in the vehicle's safe state",
		Long: `Write the config's safe state to every output. An output keeps its last command when the
daemon dies, so run this after every stop or crash. It does not stop a daemon that is running.
The outputs of a vehicle that only observes are never touched.`,
		Args: operands(0, 0),
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		if cfg.Hardware == nil || cfg.Control.Mode != config.Drive {
			cmd.PrintErrln("this config drives no output")
			return nil
		}
		if err := hardware.MakeSafe(cfg, b); err != nil {
			return err
		}
		cmd.PrintErrln("the outputs are safe:", cfg.Hardware.Safety.State)
		return nil
	}
	return cmd
}
