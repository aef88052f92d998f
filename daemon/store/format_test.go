package store

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"roadforce/mechanisms/geo"
)

// The file in testdata/format1 stands for the maps that users have. Never regenerate it.
func TestFormat1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	writeMap(t, dir, readMap(t, "testdata/format1"))
	s := open(t, dir)

	var got []string
	for _, tile := range []geo.Tile{home, away} {
		held, err := s.Tile(tile)
		must(t, err)
		for _, e := range held {
			from, _ := parseExperienceBody(s.records.get(experienceKey(e)))
			got = append(got, fmt.Sprintf("%s holds %.8s: %s on %s from %s, %d samples at %g m/s",
				tile, e.ID(), e.Vehicle(), e.Trip, from, len(e.Samples), e.Samples[0].WheelSpeed))
		}
	}
	outgoing, err := s.Outbox("cart", 10)
	must(t, err)
	for _, o := range outgoing {
		got = append(got, fmt.Sprintf("%.8s waits for slot %d", o.Experience.ID(), o.Slot))
		must(t, s.Sent(o.Experience))
	}
	got = append(got, fmt.Sprintf("superseded: %x", s.records.get(supersededKey(away, "cart"))))
	revision, err := s.Revision("cart", "sunday", [32]byte{7})
	must(t, err)
	got = append(got, fmt.Sprint("sunday's revision is ", revision))
	next := pass{lap: 3}.make(t)
	record(t, s, next)
	got = append(got, fmt.Sprint("the next slot is ", wantOutbox(t, reopen(t, s, dir), "cart", next)[0]))

	want := []string{
		"r35465c32045 holds 4580e337: cart on monday from cart, 20 samples at 5 m/s",
		"r35465c32045 holds 21d4c60f: van on sunday from bus, 200 samples at 5 m/s",
		"r35465c32045 holds ee5c4895: cart on monday from cart, 20 samples at 5 m/s",
		"r35466c32045 holds 0f30f6f1: cart on monday from cart, 20 samples at 5 m/s",
		"ee5c4895 waits for slot 1",
		"0f30f6f1 waits for slot 0",
		"superseded: e0b1124b95f76c0b",
		"sunday's revision is 1",
		"the next slot is 2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
