package main

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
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
		// Under systemd, the outputs are those of the run that has just ended, whatever the file says by now.
		if dir := os.Getenv(runtimeDir); dir != "" {
			if text, none := os.ReadFile(filepath.Join(dir, daemon.RunningConfig)); none == nil {
				cfg, err = config.Parse(cmd.Flag("config").Value.String(), text)
			} else if os.Getenv("EXIT_STATUS") == strconv.Itoa(badConfig) {
				return nil // it opened none, and has said why
			}
		}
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
