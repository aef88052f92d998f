package main

import (
	"os"
	"os/signal"
	"syscall"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"roadforce/daemon"
	"roadforce/daemon/board"
)

// runtimeDir is the variable in which systemd names a folder that lasts until the service has stopped.
const runtimeDir = "RUNTIME_DIRECTORY"

func newRun(b board.Board) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run --config FILE",
		Short: "Run the daemon",
		Long: `Run the daemon until SIGTERM or SIGINT. It only observes, unless the config says
mode = "drive" and the arming input goes from off to on.

SIGUSR1 stops it unless it is armed. After SIGUSR2 it exits with 75 as soon as it is not armed,
to be started again. It exits with 78 for a fault, as in the config, that starting again cannot cure.`,
		Args: operands(0, 0),
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service := daemon.Service{Dir: os.Getenv(runtimeDir), Requests: requests()}
		service.Watchdog, _ = systemd.SdWatchdogEnabled(false)
		service.Notify = func(state string) { _, _ = systemd.SdNotify(false, state) } // a manager that hears nothing acts on that
		cfg, err := load()
		if err != nil {
			return daemon.Fatal(err)
		}
		return daemon.Run(cmd.Context(), cfg, daemon.Host{Version: version(), Log: logger(cmd), Board: b, Keeper: keeperProcess, Service: service})
	}
	return cmd
}

func requests() <-chan daemon.Request {
	signals, requests := make(chan os.Signal, 2), make(chan daemon.Request)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGUSR2)
	go func() {
		for s := range signals {
			requests <- map[os.Signal]daemon.Request{syscall.SIGUSR1: daemon.StopUnlessArmed, syscall.SIGUSR2: daemon.RestartOnceDisarmed}[s]
		}
	}()
	return requests
}
