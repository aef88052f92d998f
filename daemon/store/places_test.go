package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/place"
)

// reel is 100 m east from the middle of a tile, with looks that a seed picks.
func reel(tile geo.Tile, seed uint64) *place.Reel {
	r, rng, centre := &place.Reel{Trip: fmt.Sprintf("trip-%03d", seed)}, rand.New(rand.NewPCG(seed, 0)), tile.Centre()
	for i := range 100 {
		p := place.Place{At: centre.Point().Move(centre.Heading(90), float64(i)), Heading: centre.Heading(90), Accuracy: 0.25, Speed: 4}
		for k := range p.Look {
			p.Look[k] = rng.Uint64()
		}
		r.Places = append(r.Places, p)
	}
	return r
}

func see(t *testing.T, s *Store, vehicle string, r *place.Reel) bool {
	t.Helper()
	kept, err := s.See(vehicle, r, 1)
	must(t, err)
	return kept
}

func wantReels(t *testing.T, s *Store, vehicle string, want ...*place.Reel) {
	t.Helper()
	got, err := s.Places(vehicle)
	if must(t, err); len(got) != len(want) {
		t.Fatalf("%s has %d reels, want %d", vehicle, len(got), len(want))
	}
	for i, r := range got {
		for k, p := range r.Places {
			if w := want[i].Places[k]; r.Trip != want[i].Trip || p.Look != w.Look || p.At.Distance(w.At) > 0.01 || p.Heading.Cos(w.Heading) < 0.9999 || p.Speed != w.Speed || p.Accuracy != w.Accuracy {
				t.Fatalf("place %d of %s is %+v, want %+v", k, r.Trip, p, w)
			}
		}
	}
}

func TestPlacesLastAndAreBackedUp(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	s := open(t, dir)
	for seed := range uint64(5) {
		see(t, s, "cart", reel(home, seed))
	}
	if see(t, s, "cart", reel(home, 4)) || !see(t, s, "van", reel(home, 4)) {
		t.Error("a reel is new to a vehicle only once")
	}
	s = reopen(t, s, dir)
	newest := []*place.Reel{reel(home, 2), reel(home, 3), reel(home, 4)}
	wantReels(t, s, "cart", newest...)

	backup := filepath.Join(copied, "backup.db")
	_, err := s.Backup(t.Context(), backup)
	must(t, err)
	_, err = Restore(t.Context(), copied, backup)
	must(t, err)
	wantReels(t, open(t, copied), "cart", newest...)
}

func TestForgettingErasesPlaces(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	see(t, s, "cart", reel(home, 1))
	see(t, s, "van", reel(home, 2))
	must(t, s.Flush())
	must(t, s.Forget("cart", 7))
	wantReels(t, s, "cart")
	see(t, s, "cart", reel(away, 3))
	must(t, s.Tidy(t.Context(), Budget{}))
	wantReels(t, s, "cart", reel(away, 3))
	wantReels(t, s, "van", reel(home, 2))
	if bytes.Contains(readMap(t, dir), place.Encode(reel(home, 1).Places[:1])) {
		t.Error("a forgotten place is still in the file")
	}
}

func TestPlacesKeepToTheBudget(t *testing.T) {
	const budget = 1e6
	dir := t.TempDir()
	s := open(t, dir)
	laps := pass{vehicle: "van"}.laps(t, 3)
	receive(t, s, laps...)
	for i := range int32(80) {
		see(t, s, "cart", reel(geo.Tile{Row: home.Row + i, Col: home.Col}, uint64(i)))
	}
	must(t, s.Flush())
	must(t, s.Tidy(t.Context(), Budget{Bytes: budget, Vehicle: "cart", Wanted: []geo.Tile{home}}))
	left, err := s.Places("cart")
	if must(t, err); len(readMap(t, dir)) > budget || len(left) < 5 || left[0].Tile() != home || left[len(left)-1].Tile().Row != home.Row+int32(len(left)-1) {
		t.Errorf("%d bytes hold %d reels; want the nearest", len(readMap(t, dir)), len(left))
	}
	wantTile(t, s, home, laps...)
}

func TestADamagedReelCostsOnlyItself(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	see(t, s, "cart", reel(home, 1))
	see(t, s, "cart", reel(away, 2))
	must(t, s.Close())
	file := readMap(t, dir)
	file[bytes.Index(file, place.Encode(reel(home, 1).Places[:1]))+40] ^= 1
	writeMap(t, dir, file)
	s = open(t, dir)
	if _, err := s.Places("cart"); !errors.Is(err, ErrCorrupt) {
		t.Error("the damage was not reported:", err)
	}
	wantReels(t, s, "cart", reel(away, 2))
}
