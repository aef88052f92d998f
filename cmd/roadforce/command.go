package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"roadforce/daemon/fleet"
)

func newCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "command [flags] VEHICLE COMMAND [ARGUMENT...]",
		Short: "Send a vehicle a command, and print its reply",
		Long: `Send a vehicle one of these over MQTT, and print its reply as JSON.

  stop           brake and hold, until it is disarmed and armed again
  map LAT LON    its map at a place, and who contributed to it
  exclude ID     leave out a peer's data until further notice
  include ID     end that
  target SPEED   a target in m/s, for one second; needs [fleet] allow_motion
  go             leave a stop line; needs [fleet] allow_motion

A stop over a network is no emergency stop.`,
		Args: operands(2, 4),
	}
	reach := vehicleFlags(cmd)
	cmd.Flags().SetInterspersed(false) // a negative latitude is no flag
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := parseCommand(fleet.Verb(args[1]), args[2:])
		if err != nil {
			return err
		}
		access, err := reach(args[0])
		if err != nil {
			return err
		}
		reply, err := fleet.Send(cmd.Context(), access, args[0], c)
		if err != nil {
			return err
		}
		return printJSON(cmd.OutOrStdout(), reply)
	}
	return cmd
}

func parseCommand(verb fleet.Verb, args []string) (fleet.Command, error) {
	c := fleet.Command{Verb: verb}
	takes := map[fleet.Verb]int{fleet.Map: 2, fleet.Exclude: 1, fleet.Include: 1, fleet.Target: 1}[verb]
	number := func(i int) *float64 {
		if v, err := strconv.ParseFloat(args[i], 64); err == nil {
			return &v
		}
		return nil
	}
	switch {
	case len(args) != takes && c.Validate() == nil, len(args) > takes && takes > 0:
		return c, fmt.Errorf("%s takes %d arguments, and flags go before the vehicle", verb, takes)
	case len(args) != takes:
	case verb == fleet.Map:
		c.Lat, c.Lon = number(0), number(1)
	case verb == fleet.Target:
		c.Speed = number(0)
	case takes == 1:
		c.Vehicle = args[0]
	}
	return c, c.Validate()
}
