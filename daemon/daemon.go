// Package daemon wires a vehicle together and supervises it.
//
//	sensors ──▶ loop ──▶ guard ──▶ actuator      never waits
//	             │ ▲
//	       ticks ▼ │ profiles                    the keeper:
//	           learner ◀──▶ store                may be slow
//	             ▲ ▼
//	            fleet                            may be absent
//
// On hardware the keeper has a process of its own. docs/architecture.md explains the parts.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os/exec"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/mechanisms/geo"
)

// Host is what the daemon runs on. A rig needs only the Log.
type Host struct {
	Log   *slog.Logger
	Board board.Board
	// Keeper returns a command, ended by ctx, that calls Keep on its standard input and output.
	Keeper func(ctx context.Context) *exec.Cmd
}

// Run is the daemon. When ctx ends it makes the output safe, stores and publishes what it
// holds, and returns within 5 s.
func Run(ctx context.Context, cfg *config.Config, host Host) error {
	if cfg.Rig == nil && cfg.Hardware == nil {
		return fmt.Errorf("%s: nothing to read sensors from: add [position] and [wheel] tables for the hardware, or a [rig] table with a socket", cfg.Path)
	}
	route, err := cfg.Route()
	if err != nil {
		return err
	}
	if cfg.Hardware != nil {
		return runOnBoard(ctx, cfg, route, host)
	}
	loop, faults := newLoop(cfg, route, newQueues(cfg, cfg.Record != nil)), newFaults(host.Log)
	keeper, err := startKeeper(cfg, pathOf(route), loop.queues, faults)
	if err != nil {
		return err
	}
	serveRig(ctx, cfg.Rig.Socket, loop, keeper.pace, faults)
	keeper.stop(true)
	return nil
}

func pathOf(route *geo.Route) *geo.Path {
	if route == nil {
		return nil
	}
	return route.Path
}
