package daemon

import (
	"context"
	"runtime"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/daemon/hardware"
)

// machine is a vehicle's own hardware, as the source of the loop's ticks.
type machine struct {
	*hardware.Vehicle
	board board.Board
	beat  *hardware.Metronome
}

// openMachine leaves the outputs of a vehicle that only observes untouched.
func openMachine(cfg *config.Config, b board.Board) *machine {
	return &machine{hardware.Open(cfg, b, cfg.Control.Mode == config.Drive), b, hardware.NewMetronome(b, cfg.Control.Rate)}
}

// serve runs the loop in real time until ctx ends, and then makes the outputs safe.
func (m *machine) serve(ctx context.Context, l *loop, faults *faults) error {
	l.begin()
	defer l.end()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // and never unlocked, so that no other goroutine inherits its priority
		faults.set(notRealTime, m.board.Prioritise())
		for ctx.Err() == nil {
			m.Write(l.step(m.Read(m.beat.Wait())))
		}
	}()
	<-done
	return m.Close()
}
