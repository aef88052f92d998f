package daemon

import (
	"time"

	"roadforce/config"
	"roadforce/daemon/record"
)

const (
	// syncEvery trades what a power cut loses of a recording against the wear on an SD card.
	syncEvery = 5 * time.Second
	// lastWrite is how long a daemon that is stopping waits for the recording's disk.
	lastWrite = time.Second
)

// startRecording writes ticks to the disk until their queue is closed. The function that it
// returns waits for that, but gives up on a disk that hangs.
func startRecording(cfg *config.Config, ticks <-chan tick, faults *faults) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		keepRecording(record.NewWriter(cfg.Record.Dir, cfg.Vehicle.ID, cfg.Record.Budget), ticks, faults)
	}()
	return func() {
		select {
		case <-done:
		case <-time.After(lastWrite):
		}
	}
}

func keepRecording(w *record.Writer, ticks <-chan tick, faults *faults) {
	due := time.NewTicker(syncEvery)
	defer due.Stop()
	for {
		select {
		case t, open := <-ticks:
			if !open || t.First {
				w.Cut()
			}
			if open {
				w.Add(t.Tick)
			}
			faults.set(recordFailed, w.Err())
			if !open {
				return
			}
		case <-due.C:
			w.Sync()
			faults.set(recordFailed, w.Err())
		}
	}
}
