package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"roadforce/mechanisms/road"
)

// crowdedMap returns a file with branch pages, overflow pages and free pages, and what it holds.
func crowdedMap(t *testing.T) (content []byte, held []*road.Experience) {
	t.Helper()
	dir := t.TempDir()
	s := open(t, dir)
	for i := range 12 {
		held = append(held, pass{vehicle: fmt.Sprint("van", i%2), lap: i, samples: 10 + 20*i}.make(t))
		record(t, s, held[i])
		must(t, s.Flush())
	}
	var used int64
	must(t, s.file.view(func(tx *bbolt.Tx) error { used = tx.Size(); return nil }))
	must(t, s.Close())
	return readMap(t, dir)[:used], held
}

func wantRefused(t *testing.T, dir string, want error, words string) {
	t.Helper()
	before := readMap(t, dir)
	for _, open := range []func(string) (*Store, error){Open, OpenReadOnly} {
		if _, err := open(dir); !errors.Is(err, want) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q and %q", err, want, words)
		}
	}
	if !bytes.Equal(readMap(t, dir), before) {
		t.Error("the file has changed")
	}
}

func TestOtherFormatsAreLeftAlone(t *testing.T) {
	for words, bucket := range map[string][]byte{"format 2": metaBucket, "another program": []byte("recipes")} {
		dir := t.TempDir()
		// bbolt would write to a database with no list of free pages as soon as it opened it.
		db, err := bbolt.Open(filepath.Join(dir, FileName), 0o600, &bbolt.Options{NoFreelistSync: true})
		must(t, err)
		must(t, db.Update(func(tx *bbolt.Tx) error {
			b, err := tx.CreateBucket(bucket)
			must(t, err)
			return b.Put(versionKey, []byte("2"))
		}))
		must(t, db.Close())
		wantRefused(t, dir, map[bool]error{true: ErrFormat, false: ErrCorrupt}[words == "format 2"], words)
	}
	dir := t.TempDir()
	writeMap(t, dir, bytes.Repeat([]byte("lat,lon\n"), 5000))
	wantRefused(t, dir, ErrCorrupt, FileName)
}

func TestShortFilesAreRefused(t *testing.T) {
	content, _ := crowdedMap(t)
	for _, size := range []int{0, 100, pageSize, 4 * pageSize, len(content) - pageSize} {
		dir := t.TempDir()
		writeMap(t, dir, content[:size])
		wantRefused(t, dir, ErrCorrupt, "cut short")
	}
}

// Left to bbolt, these would overflow the stack or exhaust the memory.
func TestRunawayPagesAreRefused(t *testing.T) {
	sound, _ := crowdedMap(t)
	order := binary.NativeEndian
	for name, c := range map[string]struct {
		kind   uint16
		damage func(page []byte)
	}{
		"a branch is its own child": {branchPage, func(page []byte) { copy(page[24:], page[:8]) }},
		"a page never ends":         {leafPage, func(page []byte) { order.PutUint32(page[12:], 1<<31) }},
		"a value never ends":        {leafPage, func(page []byte) { order.PutUint32(page[28:], 1<<30) }},
		"the free list never ends": {freelistPage, func(page []byte) {
			order.PutUint16(page[10:], 0xffff)
			order.PutUint64(page[16:], 1<<40)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			content, dir := bytes.Clone(sound), t.TempDir()
			for page := range slices.Chunk(content, pageSize) {
				if order.Uint16(page[8:]) == c.kind {
					c.damage(page)
				}
			}
			writeMap(t, dir, content)
			wantRefused(t, dir, ErrCorrupt, "page")
		})
	}
}

func TestFlippedBitIsSkippedReportedAndMended(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	laps := pass{}.laps(t, 3)
	record(t, s, laps...)
	must(t, s.Close())
	// The result is still valid JSON, and a possible experience.
	writeMap(t, dir, bytes.ReplaceAll(readMap(t, dir), []byte(`"part":0`), []byte(`"part":4`)))

	s = open(t, dir)
	sound, err := s.Tile(home)
	if !errors.Is(err, ErrCorrupt) {
		t.Errorf("Tile got %v", err)
	}
	wantSame(t, sound, laps[1:])
	if held := s.Holdings(home); len(held) != 2 || s.Obsolete(laps[0].ID().Mark()) {
		t.Errorf("the fleet would not be asked for it: %d are held", len(held))
	}
	wantOutbox(t, s, "cart", laps[1:]...)

	if added := receive(t, s, laps...); added != 1 {
		t.Errorf("%d were added", added)
	}
	wantTile(t, reopen(t, s, dir), home, laps...)
}

// A damaged key is out of order, and misleads the search for its neighbours.
func TestOutboxWithADamagedKeyStillEmpties(t *testing.T) {
	laps := pass{}.laps(t, 6)
	for _, damaged := range laps {
		for _, digit := range []byte("0f") {
			dir := t.TempDir()
			s := open(t, dir)
			record(t, s, laps...)
			must(t, s.Close())
			key := []byte(outboxKey(damaged))
			wrong := bytes.Clone(key)
			wrong[len(outboxPrefix("cart"))] = digit
			writeMap(t, dir, bytes.ReplaceAll(readMap(t, dir), key, wrong))

			s = open(t, dir)
			if n := s.Unsent("cart"); n < 2 {
				t.Fatalf("%d are unsent", n)
			}
			must(t, s.Tidy(t.Context(), Budget{}))
			sent(t, s, laps...)
			wantOutbox(t, s, "cart")
		}
	}
}

func TestFileThatVanishesWhileOpen(t *testing.T) {
	for _, size := range []int64{0, 2 * pageSize} {
		content, _ := crowdedMap(t)
		dir := t.TempDir()
		writeMap(t, dir, content)
		s := open(t, dir)
		must(t, os.Truncate(filepath.Join(dir, FileName), size))

		e := pass{}.make(t)
		record(t, s, e)
		held, tileErr := s.Tile(home)
		wantSame(t, held, []*road.Experience{e})
		wantOutbox(t, s, "cart", e)
		for i, err := range []error{tileErr, s.Broken(), s.Flush(), s.Close()} {
			if !errors.Is(err, ErrCorrupt) {
				t.Errorf("call %d got %v", i, err)
			}
		}
		writeMap(t, dir, content)
		open(t, dir) // the lock was released
	}
}

func TestAnyDamageGivesErrorsAndNeverWrongData(t *testing.T) {
	sound, held := crowdedMap(t)
	fresh := pass{}.make(t)
	rapid.Check(t, func(rt *rapid.T) {
		content, dir := bytes.Clone(sound), t.TempDir()
		pages := slices.Collect(slices.Chunk(content, pageSize))
		for range rapid.IntRange(1, 4).Draw(rt, "faults") {
			page := pages[rapid.IntRange(0, len(pages)-1).Draw(rt, "page")]
			// Half of the faults hit the start of a page, where its structure is.
			reach := rapid.SampledFrom([]int{96, pageSize}).Draw(rt, "reach")
			page[rapid.IntRange(0, reach-1).Draw(rt, "byte")] ^= 1 << rapid.IntRange(0, 7).Draw(rt, "bit")
		}
		writeMap(rt, dir, content)

		expected := func(err error) {
			if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrFormat) {
				rt.Fatalf("got %v", err)
			}
		}
		s, err := Open(dir)
		if expected(err); err != nil {
			return
		}
		got, err := s.Tile(home)
		expected(err)
		for _, e := range got {
			if !slices.ContainsFunc(held, func(h *road.Experience) bool { return h.ID() == e.ID() }) {
				rt.Fatalf("experience %s was never stored", e.ID())
			}
		}
		s.UnsentTiles("van0")
		_, err = s.Tiles()
		expected(err)
		record(rt, s, fresh)
		expected(s.Close())
	})
}
