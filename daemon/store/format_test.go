package store

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
)

// The file in testdata/format1 stands for the maps that users have. Never regenerate it.
func TestFormat1OpensWhole(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	writeMap(t, dir, readMap(t, "testdata/format1"))
	_, err := Restore(t.Context(), elsewhere, filepath.Join(dir, FileName))
	must(t, err)
	wantFormat1(t, open(t, elsewhere))
	s := open(t, dir)
	wantFormat1(t, s)
	must(t, s.rewrite(t.Context(), nil))
	wantFormat1(t, reopen(t, s, dir))
}

// Never regenerate this one either.
func TestFormat1sPlacesAndBookOpenWhole(t *testing.T) {
	dir := t.TempDir()
	writeMap(t, dir, readMap(t, "testdata/format1-seen"))
	s := open(t, dir)
	seen := reel(home, 1)
	seen.Places = seen.Places[:3]
	wantReels(t, s, "cart", seen)
	got, err := s.Book("cart")
	must(t, err)
	if want := book(t); got.Population.Len() == 0 || !cmp.Equal(got, want, cmpopts.IgnoreUnexported(care.Book{}, care.Passage{}), cmpopts.IgnoreFields(care.Book{}, "Population")) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func wantFormat1(t *testing.T, s *Store) {
	t.Helper()
	var got []string
	for _, tile := range []geo.Tile{home, away} {
		held, err := s.Tile(tile)
		must(t, err)
		for _, e := range held {
			o, _ := parseExperienceBody(s.records.get(experienceKey(e)))
			got = append(got, fmt.Sprintf("%s holds %.8s: %s on %s from %s, %d samples at %g m/s",
				tile, e.ID(), e.Vehicle(), e.Trip, o.from, len(e.Samples), e.Samples[0].WheelSpeed))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.outbox(outboxPrefix("cart")))) {
		h, _ := parseExperienceKey(key)
		got = append(got, fmt.Sprintf("%.8s waits", s.Shareable(h, "cart").ID()))
	}
	got = append(got, fmt.Sprintf("superseded: %x", s.records.get(supersededKey(away, "cart"))))
	revision, err := s.Revision("cart", "sunday", [32]byte{7})
	must(t, err)
	got = append(got, fmt.Sprint("sunday's revision is ", revision))

	want := []string{
		"r35465c32045 holds 4580e337: cart on monday from cart, 20 samples at 5 m/s",
		"r35465c32045 holds 21d4c60f: van on sunday from bus, 200 samples at 5 m/s",
		"r35465c32045 holds ee5c4895: cart on monday from cart, 20 samples at 5 m/s",
		"r35466c32045 holds 0f30f6f1: cart on monday from cart, 20 samples at 5 m/s",
		"ee5c4895 waits",
		"0f30f6f1 waits",
		"superseded: e0b1124b95f76c0b",
		"sunday's revision is 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
