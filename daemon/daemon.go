// Package daemon wires a vehicle together and supervises it.
//
//	sensors ──▶ loop ──▶ guard ──▶ actuator      never waits
//	             │ ▲
//	       ticks ▼ │ profiles
//	           learner ◀──▶ store                may be slow
//	             ▲ ▼
//	            fleet                            may be absent
//
// docs/architecture.md explains the parts.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
)

// Run is the daemon, on a board. When ctx ends it makes the output safe, stores and publishes what it
// holds, and returns within 5 s.
func Run(ctx context.Context, cfg *config.Config, b board.Board, log *slog.Logger) error {
	if cfg.Rig == nil && cfg.Hardware == nil {
		return fmt.Errorf("%s: nothing to read sensors from: add [position] and [wheel] tables for the hardware, or a [rig] table with a socket", cfg.Path)
	}
	route, err := cfg.Route()
	if err != nil {
		return err
	}
	faults := newFaults(log)
	db, err := openStore(cfg.Map.Dir, faults)
	if err != nil {
		return err
	}
	var m *machine
	if cfg.Hardware != nil {
		m = openMachine(cfg, b)
	}
	log.Info("started", "vehicle", cfg.Vehicle.ID, "mode", cfg.Control.Mode)

	// Each part stops once the one that feeds it has, so nothing in flight is lost:
	// the loop, then the learner and the reporter, then the fleet link and the store.
	var learning, sharing sync.WaitGroup
	afterwards, finish := context.WithCancel(context.WithoutCancel(ctx))
	var peers exchange = alone{}
	if cfg.Fleet != nil {
		link := fleet.New(fleetOptions(cfg, db, log))
		sharing.Go(func() { link.Run(afterwards) })
		peers = link
	}
	sharing.Go(func() { keepFlushed(afterwards, db, faults) })

	loop := newLoop(cfg, route)
	learner := newLearner(cfg, route, loop, db, peers, faults)
	learning.Go(learner.run)
	learning.Go(newReporter(cfg, loop, m, peers, faults).run)
	if cfg.Record != nil {
		learning.Go(startRecording(ctx, cfg, loop.recording.ticks, faults))
	}

	var unsafe error
	if m == nil {
		serveRig(ctx, cfg.Rig.Socket, loop, &learner.pace, faults)
	} else if err := m.serve(ctx, loop, faults); err != nil {
		unsafe = fmt.Errorf("the outputs may not be safe: %w", err)
	}

	loop.close()
	learning.Wait()
	finish()
	sharing.Wait()
	if err := db.Close(); err != nil {
		log.Error("the map was not saved", "error", err)
	}
	log.Info("stopped")
	return unsafe
}

func fleetOptions(cfg *config.Config, db *store.Store, log *slog.Logger) fleet.Options {
	return fleet.Options{Broker: cfg.Fleet.Broker, Fleet: cfg.Fleet.Name, Spec: cfg.Vehicle, Outbox: db, Log: log}
}

// openStore opens the map. A disk that fails must not keep a vehicle from driving, so the map
// then lives in memory. A second daemon, or a map from a newer release, is a mistake to stop for.
func openStore(dir string, faults *faults) (*store.Store, error) {
	db, err := store.Open(dir)
	if err == nil || errors.Is(err, store.ErrLocked) || errors.Is(err, store.ErrFormat) {
		return db, err
	}
	faults.set(storeUnavailable, err)
	return store.Volatile(), nil
}

const (
	// flushEvery trades what a power cut loses against the wear on an SD card.
	flushEvery = 30 * time.Second
	// flushAt is how many bytes may wait for the disk in any case.
	flushAt = store.MaxBuffered / 8
)

// keepFlushed writes the store's changes in batches, and once more when ctx ends.
func keepFlushed(ctx context.Context, db *store.Store, faults *faults) {
	check := time.NewTicker(time.Second)
	defer check.Stop()
	for last := time.Now(); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-check.C:
			if time.Since(last) < flushEvery && db.Buffered() < flushAt {
				continue
			}
		}
		faults.set(storeWriteFailed, db.Flush())
		last = time.Now()
	}
}
