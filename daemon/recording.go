package daemon

import (
	"context"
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
// returns waits for that, but gives up on a disk that still hangs soon after ctx has ended.
func startRecording(ctx context.Context, cfg *config.Config, ticks <-chan tick, faults *faults) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		keepRecording(record.NewWriter(cfg.Record.Dir, cfg.Vehicle.ID, cfg.Record.Budget), ticks, faults)
	}()
	return func() {
		<-ctx.Done()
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
			if !open || t.first {
				w.Cut()
			}
			if open {
				w.Add(record.Tick{Reading: t.reading, Status: t.status, Guard: t.guard, Command: t.command})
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
