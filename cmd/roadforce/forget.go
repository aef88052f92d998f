package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/daemon/fleet"
)

func newForget() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget --config FILE VEHICLE",
		Short: "Erase a vehicle's experiences from the broker and from every vehicle",
		Long: `Erase all that a vehicle has shared so far from the broker, and order every vehicle of the fleet, that one
too, to erase its copies. One that is switched off does so when it returns. This cannot be undone. What
the vehicle drives once it has had the order is shared as usual. It takes an operator's login.`,
		Args: operands(1, 1),
	}
	reach := vehicleFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		access, err := reach(args[0])
		if err != nil {
			return err
		}
		n, err := fleet.Forget(cmd.Context(), access, args[0])
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "fleet %s has the order to forget %s; %d experiences were cleared from the broker\n", access.Fleet, args[0], n)
		return err
	}
	return cmd
}
