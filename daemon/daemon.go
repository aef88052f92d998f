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
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"strings"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
)

// Host is what the daemon runs on. A rig needs only the Log.
type Host struct {
	Version string
	Log     *slog.Logger
	Board   board.Board
	// Keeper returns a command, ended by ctx, that calls Keep on its standard input and output.
	Keeper  func(ctx context.Context) *exec.Cmd
	Service Service
}

// run is one run of the daemon.
type run struct {
	Host
	cfg    *config.Config
	route  *geo.Route
	policy *imitation.Policy
	loop   *loop
	faults *faults
	end    context.CancelCauseFunc
}

// Run is the daemon. When ctx ends it makes the output safe, stores and publishes what it
// holds, and returns within 5 s.
func Run(ctx context.Context, cfg *config.Config, host Host) error {
	route, policy, err := Runnable(cfg)
	if err != nil {
		return Fatal(err)
	}
	r := &run{Host: host, cfg: cfg, route: route, policy: policy, faults: newFaults(host.Log)}
	r.loop = newLoop(cfg, route, newQueues(cfg, cfg.Rig != nil))
	if policy != nil {
		r.loop.chart.pace = policy.Cautious() // until the keeper has drawn one
	}
	ctx, r.end = context.WithCancelCause(ctx)
	defer r.end(nil)
	if cfg.Rig != nil {
		err = r.onRig(ctx)
	} else {
		err = r.onBoard(ctx)
	}
	if err == nil && errors.Is(context.Cause(ctx), ErrRestart) {
		return ErrRestart
	}
	return err
}

// Runnable tells whether the daemon can run with a config, and returns its route and its policy, if it has them.
func Runnable(cfg *config.Config) (*geo.Route, *imitation.Policy, error) {
	if cfg.Rig == nil && cfg.Hardware == nil {
		return nil, nil, fmt.Errorf("%s: nothing to read sensors from: add [position] and [wheel] tables for the hardware, or a [rig] table with a socket", cfg.Path)
	}
	route, err := cfg.Route()
	if err != nil {
		return nil, nil, err
	}
	switch course := cfg.Course(route); {
	case course == nil && cfg.Care.Mode == config.Act:
		return nil, nil, fmt.Errorf("%s: care is a share of the route's speeds, and the route has none", cfg.Path)
	case course != nil && len(cfg.Care.Places) > 0 && len(course.Misses()) == len(cfg.Care.Places):
		return nil, nil, fmt.Errorf("%s: the route crosses none of [care] places: %s; each is [lat, lon, radius_m]", cfg.Path, strings.Join(course.Misses(), ", "))
	}
	policy, err := cfg.LoadPolicy(pathOf(route))
	return route, policy, err
}

func (r *run) about() about {
	return about{r.Version, r.Service.Dir, r.route != nil && r.route.Speed != nil}
}

// supervise returns when ctx ends.
func (r *run) supervise(ctx context.Context, unready func() error) {
	(&supervisor{Service: r.Service, cfg: r.cfg, pulse: &r.loop.pulse, faults: r.faults, unready: unready}).run(ctx, r.end)
}

func pathOf(route *geo.Route) *geo.Path {
	if route == nil {
		return nil
	}
	return route.Path
}
