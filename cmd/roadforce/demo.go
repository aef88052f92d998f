package main

import (
	"github.com/spf13/cobra"

	"roadforce/rig/demo"
)

func newDemo() *cobra.Command {
	var o demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show a newcomer driving with a simulated fleet's map",
		Long: `Start a broker on loopback and a few simulated vehicles, each with a real daemon. Three drive
first; a newcomer then drives without and with their map. It needs nothing installed.`,
		Example: "  roadforce demo --realtime --port 1883",
		Args:    operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Results, o.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return demo.Run(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Plot, "plot", "roadforce-demo.png", "the PNG `file` to draw the result in")
	flags.Uint64Var(&o.Seed, "seed", 1, "picks the road, the payloads and the noise")
	flags.BoolVar(&o.RealTime, "realtime", false, "run at the vehicles' own pace, and stay up until interrupted")
	flags.IntVar(&o.Port, "port", 0, "the broker's port on loopback (default: any free one)")
	return cmd
}
