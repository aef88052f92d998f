package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

func east(n int) geo.Tile { return geo.Tile{Row: home.Row, Col: home.Col + int32(n)} }

func TestForgettingLeavesNoByteAndLasts(t *testing.T) {
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	s := open(t, dir)
	doomed := append(pass{vehicle: "van", trip: "secret"}.laps(t, 12), pass{vehicle: "van", trip: "secret", tile: away}.make(t))
	others, since := pass{}.make(t), pass{vehicle: "van", generation: 7}.make(t)
	for _, e := range append(doomed, others) {
		record(t, s, e)
		must(t, s.Flush())
	}
	_, err := s.Backup(t.Context(), backup)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, AsideName), readMap(t, dir), 0o600))

	must(t, s.Forget("van", 7))
	receive(t, s, since)
	s = reopen(t, s, dir) // before the erasing has begun
	wantTile(t, s, home, others, since)
	must(t, s.Tidy(t.Context(), Budget{}))
	if content := readMap(t, dir); bytes.Contains(content, []byte("secret")) || bytes.Contains(content, []byte(away.String())) {
		t.Error("the file still tells of it")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || !s.Obsolete(doomed[12].ID().Mark()) {
		t.Errorf("the folder holds %v", entries)
	}

	must(t, s.Forget("van", 3))
	must(t, s.Close())
	_, err = Restore(t.Context(), dir, backup)
	must(t, err)
	s = open(t, dir)
	if receive(t, s, doomed...) > 0 || bytes.Contains(readMap(t, dir), []byte("secret")) {
		t.Error("it has come back")
	}
	wantTile(t, s, home, others, since)
	wantOutbox(t, s, "van")
}

func TestTheBudgetGivesUpTheLeastUsefulFirst(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	var unvisited, visited, wanted, unsent []*road.Experience
	for i := range 20 { // each list goes from the most useful to the least
		unvisited = append(unvisited, pass{vehicle: "van", tile: east(1 + i), samples: 400}.make(t))
		visited = append(visited, pass{tile: east(100 + i), samples: 400}.make(t))
		wanted = append(wanted, pass{vehicle: fmt.Sprint("van", i), lap: 20 - i, samples: 400}.make(t))
		unsent = append(unsent, pass{tile: east(200 + i), samples: 400}.make(t))
	}
	receive(t, s, slices.Concat(unvisited, visited, wanted)...)
	record(t, s, unsent...)
	must(t, s.Flush())
	ranked, kept := slices.Concat(unsent, wanted, visited, unvisited), 80
	for budget := int64(len(readMap(t, dir))); budget > 100e3; budget = budget * 3 / 4 {
		must(t, s.Tidy(t.Context(), Budget{Bytes: budget, Vehicle: "cart", Wanted: []geo.Tile{home}}))
		held := func(e *road.Experience) bool { _, held := s.Holdings(e.Tile())[e.ID().Mark()]; return held }
		if kept = slices.IndexFunc(ranked, func(e *road.Experience) bool { return !held(e) }); kept < 0 {
			kept = len(ranked)
		}
		if size := int64(len(readMap(t, dir))); size > budget || slices.ContainsFunc(ranked[kept:], held) || kept == 0 {
			t.Fatalf("within %d bytes the file has %d, and what is kept does not end at number %d", budget, size, kept)
		}
		wantOutbox(t, s, "cart", unsent[:min(kept, len(unsent))]...)
	}
	if kept >= len(unsent) || s.Obsolete(unvisited[0].ID().Mark()) {
		t.Errorf("%d are left", kept)
	}
}

func TestAnInterruptedRewriteChangesNothing(t *testing.T) {
	content, held := crowdedMap(t)
	dir := t.TempDir()
	writeMap(t, dir, content)
	s := open(t, dir)
	ended, end := context.WithCancel(t.Context())
	end()
	if err := s.rewrite(ended, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
	must(t, s.rewrite(t.Context(), nil))
	if _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer of the new file got %v", err)
	}
	wantTile(t, reopen(t, s, dir), home, held...)
}

// Damage to some pages costs at most the records that lie on them or begin there.
func TestSalvageKeepsWhatIsSound(t *testing.T) {
	source := t.TempDir()
	s := open(t, source)
	var all []*road.Experience
	for i := range 60 {
		all = append(all, pass{tile: east(i), samples: 300}.make(t))
	}
	record(t, s, all...)
	must(t, s.Close())
	sound := readMap(t, source)
	rapid.Check(t, func(rt *rapid.T) {
		content, dir := bytes.Clone(sound), t.TempDir()
		clear(content[:2*pageSize]) // bbolt can make nothing of it
		hits := rapid.SliceOfN(rapid.IntRange(2, len(content)/pageSize-1), 0, 3).Draw(rt, "pages")
		for _, page := range hits {
			copy(content[page*pageSize:], bytes.Repeat([]byte{rapid.Byte().Draw(rt, "junk")}, pageSize))
		}
		writeMap(rt, dir, content)
		if _, err := Open(dir); !errors.Is(err, ErrCorrupt) {
			rt.Fatalf("Open got %v", err)
		}
		s, err := OpenAnew(dir)
		must(rt, err)
		must(rt, s.Close()) // a start that is cut short loses nothing
		s, err = Open(dir)
		must(rt, err)
		defer s.Close()
		must(rt, s.Tidy(t.Context(), Budget{}))
		tiles, err := s.Tiles()
		if must(rt, err); len(tiles) < len(all)-4*len(hits) || len(hits) == 0 && s.Unsent("cart") != len(all) {
			rt.Fatalf("%d of %d are kept, and %d are in the outbox", len(tiles), len(all), s.Unsent("cart"))
		}
		for _, tile := range tiles {
			wantTile(rt, s, tile, all[tile.Col-home.Col])
		}
		if aside, _ := os.ReadFile(filepath.Join(dir, AsideName)); !bytes.Equal(aside, content) {
			rt.Fatal("the damaged file was not kept")
		}
	})
}

func TestAFileThatGoesBadInUseIsReplaced(t *testing.T) {
	content, held := crowdedMap(t)
	dir := t.TempDir()
	writeMap(t, dir, content)
	s := open(t, dir)
	must(t, s.Forget("bus", 1))
	file, err := os.OpenFile(filepath.Join(dir, FileName), os.O_WRONLY, 0)
	must(t, err)
	for at := 2 * pageSize; at < len(content); at += pageSize {
		if content[at+8] == branchPage {
			_, err = file.WriteAt(make([]byte, pageSize), int64(at))
			must(t, err)
		}
	}
	must(t, file.Close())
	fresh := pass{}.make(t)
	if record(t, s, fresh); s.Broken() == nil {
		t.Fatal("the damage went unnoticed")
	}
	must(t, s.Tidy(t.Context(), Budget{}))
	s = reopen(t, s, dir)
	if wantTile(t, s, home, append(held, fresh)...); s.Rules().Generation("bus") != 1 {
		t.Error("the order to forget is lost")
	}
}

func TestCommandsWorkThroughTheDaemonThatHoldsTheMap(t *testing.T) {
	dir, backup := filepath.Join(t.TempDir(), strings.Repeat("long", 40)), filepath.Join(t.TempDir(), "backup.db")
	daemon := open(t, dir)
	ctx, stop := context.WithCancel(t.Context())
	wait, err := daemon.Serve(ctx)
	must(t, err)
	var all []*road.Experience
	for i := range 700 { // more than a page
		all = append(all, pass{vehicle: fmt.Sprint("van", i), samples: 2}.make(t))
	}
	receive(t, daemon, all[:300]...)
	must(t, daemon.Flush())
	record(t, daemon, all[300:]...)
	must(t, daemon.Exclude("van0", true))

	reader, err := OpenReadOnly(dir)
	must(t, err)
	defer reader.Close()
	wantTile(t, reader, home, all[1:]...)
	if n, err := reader.Backup(t.Context(), backup); n != len(all) || err != nil {
		t.Fatalf("Backup = %d, %v", n, err)
	}
	if _, err := reader.Backup(t.Context(), backup); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second backup to one file got %v", err)
	}
	stop()
	wait()
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}

	dir = t.TempDir()
	other, since := open(t, dir), pass{}.make(t)
	_, err = other.Serve(t.Context())
	must(t, err)
	record(t, other, since, all[5])
	if m, err := Restore(t.Context(), dir, backup); m != (Merged{Added: len(all) - 1, Known: 1}) || err != nil {
		t.Fatalf("Restore = %+v, %v", m, err)
	}
	wantTile(t, other, home, append(all[1:], since)...)
	wantOutbox(t, other, "van699", all[699])
}
