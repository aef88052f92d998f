package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"roadforce/mechanisms/road"
)

func TestChangesAreSeenAtOnceAndWrittenByFlush(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "yet")
	s := open(t, dir)
	empty := readMap(t, dir)
	own, peers, far := pass{lap: 1}.make(t), pass{vehicle: "van"}.make(t), pass{tile: away, lap: 2}.make(t)
	record(t, s, far, own)
	receive(t, s, peers)
	check := func(s *Store) {
		t.Helper()
		wantTile(t, s, home, peers, own)
		wantTile(t, s, away, far)
		wantOutbox(t, s, "cart", own, far)
		wantOutbox(t, s, "van")
	}
	check(s)
	if !bytes.Equal(readMap(t, dir), empty) || s.Buffered() < 3*len(own.Bytes()) {
		t.Fatalf("before Flush, the file has changed or only %d bytes are buffered", s.Buffered())
	}

	must(t, s.Flush())
	if n := s.Buffered(); n != 0 {
		t.Errorf("%d bytes are buffered after Flush", n)
	}
	check(s)
	afterPowerCut := t.TempDir()
	writeMap(t, afterPowerCut, readMap(t, dir))
	check(open(t, afterPowerCut))
}

func TestReplayingChangesNothing(t *testing.T) {
	dir := t.TempDir()
	// The fixes drift, so the laps that stay are too far from the first ones to supersede them.
	var laps []*road.Experience
	for lap := range 40 {
		laps = append(laps, pass{lap: lap, drift: 0.1 * float64(lap)}.make(t))
	}
	s := open(t, dir)
	record(t, s, laps...)
	wantTile(t, s, home, laps[32:]...)
	for _, e := range laps {
		sent(t, s, e)
	}
	must(t, s.Close())
	before := readMap(t, dir)

	s = open(t, dir)
	if added := record(t, s, laps...) + receive(t, s, laps...); added != 0 {
		t.Errorf("%d were added again", added)
	}
	sent(t, s, laps[39])
	wantOutbox(t, s, "cart")
	must(t, s.Flush())
	must(t, s.Close())
	if !bytes.Equal(readMap(t, dir), before) {
		t.Error("the file has changed")
	}
}

func TestOneWriterOrManyReaders(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	e := pass{}.make(t)
	writer := open(t, dir)
	record(t, writer, e)
	if _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer got %v", err)
	}
	if _, err := OpenReadOnly(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a reader beside a writer got %v", err)
	}
	must(t, writer.Close())

	for range 2 {
		reader, err := OpenReadOnly(dir)
		must(t, err)
		defer reader.Close()
		wantTile(t, reader, home, e)
		if _, err := reader.Record(pass{lap: 1}.make(t)); !errors.Is(err, ErrReadOnly) {
			t.Errorf("Record got %v", err)
		}
	}
}

func TestOpenReadOnlyCreatesNothing(t *testing.T) {
	parent := t.TempDir()
	for _, dir := range []string{parent, filepath.Join(parent, "absent")} {
		if _, err := OpenReadOnly(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	}
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Errorf("it made %v", entries)
	}
}

func TestCreationSurvivesAnInterruptedOne(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, FileName+".new"), []byte("half a pa"), 0o600))
	wantTile(t, open(t, dir), home)
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || entries[0].Name() != FileName {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestClosedStoreRefuses(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.Close())
	e := pass{}.make(t)
	_, recordErr := s.Record(e)
	_, tileErr := s.Tile(home)
	_, pageErr := s.page("", "", 1)
	_, reviseErr := s.Revision("cart", "monday", [32]byte{})
	for i, err := range []error{recordErr, tileErr, pageErr, reviseErr, s.Sent(HoldingOf(e)), s.Exclude("van", true), s.Forget("van", 1)} {
		if !errors.Is(err, fs.ErrClosed) {
			t.Errorf("call %d got %v", i, err)
		}
	}
	must(t, errors.Join(s.Flush(), s.Close()))
}

func TestFullDiskKeepsOwnExperiencesLongest(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	s.limit = 100 << 10
	s.file.db.MaxSize = 1 // the file cannot grow

	var own, peers []*road.Experience
	for i := range 8 {
		own = append(own, pass{lap: i, samples: 200}.make(t))
	}
	for i := range 60 {
		peers = append(peers, pass{vehicle: fmt.Sprint("van", i), tile: away, samples: 200}.make(t))
	}
	record(t, s, own...)
	for _, e := range peers {
		receive(t, s, e)
		if err := s.Flush(); err == nil || s.Buffered() > s.limit {
			t.Fatalf("Flush got %v with %d bytes buffered", err, s.Buffered())
		}
	}
	kept, err := s.Tile(away)
	must(t, err)
	if len(kept) < 10 || len(kept) > 30 {
		t.Fatalf("%d of the peers' are kept", len(kept))
	}

	s.file.db.MaxSize = 0
	if err := s.Flush(); !errors.Is(err, ErrOverflow) {
		t.Errorf("the first Flush with room got %v", err)
	}
	s = reopen(t, s, dir)
	wantOutbox(t, s, "cart", own...)
	wantTile(t, s, away, peers[len(peers)-len(kept):]...)
}

func TestVolatileStoreKeepsTheNewest(t *testing.T) {
	s := Volatile()
	s.limit = 50 << 10
	var own []*road.Experience
	for i := range 60 {
		e := pass{lap: i, street: i % 10, samples: 100}.make(t)
		own = append(own, e)
		if record(t, s, e) != 1 || s.Buffered() > s.limit {
			t.Fatalf("experience %d was not added, or %d bytes are buffered", i, s.Buffered())
		}
	}
	must(t, s.Flush())
	newest := own[len(own)-s.Unsent("cart"):]
	if len(newest) < 10 || len(newest) > 30 {
		t.Fatalf("%d are kept", len(newest))
	}
	wantTile(t, s, home, newest...)
	wantOutbox(t, s, "cart", newest...)
}

// A Flush is held up by a transaction of the test's own, as it would be by a slow disk.
func TestStoreWorksWhileFlushWaits(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	laps := pass{}.laps(t, 10)
	record(t, s, laps[:8]...)
	slowDisk, err := s.file.db.Begin(true)
	must(t, err)
	flushed := make(chan error)
	go func() { flushed <- s.Flush() }()
	for writing := false; !writing; runtime.Gosched() {
		s.mu.Lock()
		writing = len(s.records.writing.changes) > 0
		s.mu.Unlock()
	}

	record(t, s, laps[8:]...) // supersedes two that are being written
	sent(t, s, laps[2])
	wantTile(t, s, home, laps[2:]...)
	must(t, errors.Join(slowDisk.Rollback(), <-flushed))

	s = reopen(t, s, dir)
	wantTile(t, s, home, laps[2:]...)
	wantOutbox(t, s, "cart", laps[3:]...)
}

func TestConcurrentUse(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	own, peers := pass{}.laps(t, 30), pass{vehicle: "van"}.laps(t, 30)
	var group sync.WaitGroup
	for _, step := range []func(i int) error{
		func(i int) error { _, err := s.Record(own[i]); return err },
		func(i int) error { _, err := s.Receive(peers[i], "van"); return err },
		func(int) error { _, err := s.Tile(home); return err },
		func(int) error { s.UnsentTiles("cart"); return s.Forget("bus", s.Rules().Generation("bus")+1) },
		func(int) error { return s.Flush() },
		func(int) error { return s.Tidy(t.Context(), Budget{}) },
	} {
		group.Go(func() {
			for i := range 30 {
				if err := step(i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	s = reopen(t, s, dir)
	wantTile(t, s, home, slices.Concat(own[22:], peers[22:])...)
	wantOutbox(t, s, "cart", own[22:]...)
}
