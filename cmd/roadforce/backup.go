package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/daemon/store"
)

func newMapBackup() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup --config FILE BACKUP",
		Short: "Copy the map to a new file",
		Long:  `Copy the map to a new file, also while the daemon runs. The copy is itself a map.`,
		Args:  operands(1, 1),
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		db, err := store.OpenReadOnly(cfg.Map.Dir)
		if err != nil {
			return err
		}
		defer db.Close()
		n, err := db.Backup(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %d experiences\n", args[0], n)
		return err
	}
	return cmd
}

func newMapRestore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore --config FILE BACKUP",
		Short: "Add a backup to the map",
		Long: `Add what a backup holds to the map, also while the daemon runs. What the map has learnt since
stays, and what it has been told to forget since does not come back.`,
		Args: operands(1, 1),
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		m, err := store.Restore(cmd.Context(), cfg.Map.Dir, args[0])
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %d experiences added; %d were held already, superseded or forgotten\n", args[0], m.Added, m.Known)
		if m.Corrupt > 0 {
			return fmt.Errorf("%s: %d more are corrupt", args[0], m.Corrupt)
		}
		return nil
	}
	return cmd
}
