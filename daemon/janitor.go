package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roadforce/daemon/store"
)

const (
	// These trade what a power cut loses against the wear on an SD card. Peers' experiences can be fetched again.
	flushEvery, flushOwnEvery = 30 * time.Second, 5 * time.Second
	// retidyAfter keeps a full disk from being filled with a half-written copy again and again.
	retidyAfter = 10 * time.Minute
)

// openStore opens the map. A disk that fails must not keep a vehicle from driving, so the map
// then lives in memory. A second daemon, or a map from a newer release, is a mistake to stop for.
func openStore(dir string, faults *faults) (*store.Store, error) {
	db, err := store.Open(dir)
	if errors.Is(err, store.ErrCorrupt) {
		faults.set(storeCorrupt, setAside(err))
		db, err = store.OpenAnew(dir)
	}
	if errors.Is(err, store.ErrFormat) {
		return nil, Fatal(err)
	}
	if err == nil || errors.Is(err, store.ErrLocked) {
		return db, err
	}
	faults.set(storeUnavailable, err)
	return store.Volatile(), nil
}

func setAside(cause error) error {
	return fmt.Errorf("%w; it is set aside as %s", cause, store.AsideName)
}

func flushDue(since time.Duration, recorded bool, buffered int) bool {
	return since >= flushEvery || recorded && since >= flushOwnEvery || buffered >= store.FlushAt
}

// keepHouse does all of the store's writing, and serves it to commands, until ctx ends.
func (w *workshop) keepHouse(ctx context.Context) {
	if wait, err := w.db.Serve(ctx); err != nil {
		w.faults.log.Warn("commands cannot read the map while the daemon runs", "error", err)
	} else {
		defer wait()
	}
	var retidy time.Time
	flushed, rules := time.Now().Add(-flushOwnEvery), w.db.Rules()
	for check := time.Tick(time.Second); ; {
		if broken := w.db.Broken(); broken != nil {
			w.faults.set(storeCorrupt, setAside(broken))
		}
		if flushDue(time.Since(flushed), w.board.recorded.Load(), w.db.Buffered()) || w.db.Rules() != rules {
			w.board.recorded.Store(false)
			flushed, rules = time.Now(), w.db.Rules()
			w.faults.set(storeWriteFailed, w.db.Flush())
		}
		if time.Now().After(retidy) {
			err := w.db.Tidy(ctx, store.Budget{Bytes: w.cfg.Map.Budget, Vehicle: w.cfg.Vehicle.ID, Wanted: latest(&w.board.wanted)})
			if ctx.Err() != nil {
				return
			}
			if w.faults.set(storeUntidy, err); err != nil {
				retidy = time.Now().Add(retidyAfter)
			}
		}
		w.board.tidied.Store(true)
		if w.cfg.Fleet != nil {
			w.board.unsent.Store(int64(w.db.Unsent(w.cfg.Vehicle.ID)))
		}
		select {
		case <-ctx.Done():
			return
		case <-check:
		}
	}
}
