package daemon

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"roadforce/config"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
)

// keeper is all of the daemon but its loop: whatever touches the disk or the network, or
// makes garbage. It knows the loop only by its queues.
type keeper struct {
	queues *queues
	pace   *pace
	db     *store.Store
	log    *slog.Logger

	learning, sharing sync.WaitGroup
	recorded          func()
	finish            func()
}

// about is what a keeper tells others of this run, and where.
type about struct{ Version, Dir string }

// startKeeper takes the path of the route, if there is one.
func startKeeper(cfg *config.Config, path *geo.Path, q *queues, faults *faults, about about) (*keeper, error) {
	db, err := openStore(cfg.Map.Dir, faults)
	if err != nil {
		return nil, err
	}
	k := &keeper{queues: q, db: db, log: faults.log, recorded: func() {}}
	k.log.Info("started", "vehicle", cfg.Vehicle.ID, "mode", cfg.Control.Mode, "version", about.Version)

	ctx, finish := context.WithCancel(context.Background())
	k.finish = finish
	var peers exchange = alone{}
	if cfg.Fleet != nil {
		options := fleetOptions(cfg, db, k.log)
		options.Version = about.Version
		link := fleet.New(options)
		k.sharing.Go(func() { link.Run(ctx) })
		peers = link
	}
	k.sharing.Go(func() { keepFlushed(ctx, db, faults) })

	learner := newLearner(cfg, path, q, db, peers, faults)
	k.pace = &learner.pace
	k.learning.Go(learner.run)
	k.learning.Go(newReporter(cfg, q, peers, faults, about.Dir).run)
	if cfg.Record != nil {
		k.recorded = startRecording(cfg, q.recording.ticks, faults)
	}
	return k, nil
}

// stop ends each part once the one that feeds it has ended, so nothing in flight is lost. With no
// farewell it only saves the map, and the process must exit, so that the broker reports it lost.
func (k *keeper) stop(farewell bool) {
	k.queues.close()
	k.learning.Go(k.recorded)
	k.learning.Wait()
	if farewell {
		k.finish()
		k.sharing.Wait()
	}
	if err := k.db.Close(); err != nil {
		k.log.Error("the map was not saved", "error", err)
	}
	k.log.Info("stopped")
}

func fleetOptions(cfg *config.Config, db *store.Store, log *slog.Logger) fleet.Options {
	f := cfg.Fleet
	return fleet.Options{Broker: f.Broker, Username: f.Username, Login: f.Login, Fleet: f.Name, Spec: cfg.Vehicle, Outbox: db, Log: log}
}

// openStore opens the map. A disk that fails must not keep a vehicle from driving, so the map
// then lives in memory. A second daemon, or a map from a newer release, is a mistake to stop for.
func openStore(dir string, faults *faults) (*store.Store, error) {
	db, err := store.Open(dir)
	if errors.Is(err, store.ErrFormat) {
		return nil, Fatal(err)
	}
	if err == nil || errors.Is(err, store.ErrLocked) {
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
