package store

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

func TestLappingKeepsTheNewestAndOtherStreets(t *testing.T) {
	s := open(t, t.TempDir())
	other, peers, laps := pass{street: 3}.make(t), pass{vehicle: "van"}.make(t), pass{lap: 1}.laps(t, 20)
	receive(t, s, peers)
	record(t, s, other)
	record(t, s, laps[:10]...)
	must(t, s.Flush())
	record(t, s, laps[10:]...)

	own := append([]*road.Experience{other}, laps[12:]...)
	wantOutbox(t, s, "cart", own...)
	wantTile(t, s, home, append(own, peers)...)
}

func TestShortcutAgreesWithSuperseded(t *testing.T) {
	if dropped := road.Superseded(pass{}.laps(t, neverSuperseded)); len(dropped) > 0 {
		t.Errorf("road.Superseded drops %d of %d, which the store never asks it about", len(dropped), neverSuperseded)
	}
}

func TestAClockThatWasNeverSetNeitherLosesNorHidesPasses(t *testing.T) {
	s, dated, undated := Volatile(), pass{}.laps(t, 8), pass{trip: "tuesday", undated: true}.laps(t, 10)
	record(t, s, slices.Concat(dated, undated)...)
	wantTile(t, s, home, slices.Concat(dated, undated[2:])...)
}

func TestARevisionReplacesOneTrip(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for _, step := range []struct {
		fingerprint byte
		want        int
	}{{1, 0}, {1, 0}, {2, 1}, {2, 1}, {1, 2}} {
		if got, err := s.Revision("cart", "monday", [32]byte{step.fingerprint}); got != step.want || err != nil {
			t.Fatalf("Revision = %d, %v; want %d", got, err, step.want)
		}
		s = reopen(t, s, dir)
	}
	wrong, corrected := pass{}.laps(t, 3), pass{revision: 1}.laps(t, 2)
	tuesday, peers := pass{trip: "tuesday", lap: 9}.make(t), pass{vehicle: "van"}.make(t)
	record(t, s, append(wrong, tuesday, peers)...)
	record(t, s, corrected...)
	receive(t, s, wrong...) // the broker still holds them
	s = reopen(t, s, dir)
	wantTile(t, s, home, corrected[0], corrected[1], tuesday, peers)
	wantOutbox(t, s, "cart", corrected[0], corrected[1], tuesday)
}

func TestMarksAreBounded(t *testing.T) {
	s := Volatile()
	oldest, newer := pass{}.make(t), pass{lap: 1}.make(t)
	s.markSuperseded([]*road.Experience{oldest})
	s.markSuperseded(slices.Repeat([]*road.Experience{newer}, maxMarks))
	if s.wasSuperseded(oldest) || !s.wasSuperseded(newer) {
		t.Error("the oldest mark did not make way")
	}
}

// Whatever the order of arrivals, duplicates, flushes and restarts, the store holds what
// road.Superseded leaves of all that it was given, and queues what was recorded and not sent.
func TestStoreMatchesItsModel(t *testing.T) {
	shelves := [][]*road.Experience{
		append(pass{lap: 1}.laps(t, 14), pass{street: 2}.make(t)),
		pass{vehicle: "van"}.laps(t, 10),
		pass{tile: away}.laps(t, 3),
	}
	rapid.Check(t, func(rt *rapid.T) {
		dir := t.TempDir()
		s, err := Open(dir)
		must(rt, err)
		defer func() { s.Close() }()
		given, queued := map[*road.Experience]bool{}, map[*road.Experience]bool{}
		all := slices.Concat(shelves...)
		for _, e := range rapid.Permutation(slices.Concat(all, all)).Draw(rt, "arrivals") {
			switch rapid.IntRange(0, 11).Draw(rt, "step") {
			case 0, 2, 4, 6:
				if record(rt, s, e) == 1 {
					queued[e] = true
				}
				given[e] = true
			case 1, 3, 5, 7:
				receive(rt, s, e)
				given[e] = true
			case 8, 9:
				sent(rt, s, e)
				delete(queued, e)
			case 10:
				must(rt, s.Flush())
			case 11:
				must(rt, s.Close())
				s, err = Open(dir)
				must(rt, err)
			}
		}

		held := map[geo.Tile][]*road.Experience{}
		for _, shelf := range shelves {
			shelf = slices.DeleteFunc(slices.Clone(shelf), func(e *road.Experience) bool { return !given[e] })
			superseded := road.Superseded(shelf)
			for _, e := range shelf {
				if slices.Contains(superseded, e) {
					delete(queued, e)
				} else {
					held[e.Tile()] = append(held[e.Tile()], e)
				}
			}
		}
		wantTile(rt, s, home, held[home]...)
		wantTile(rt, s, away, held[away]...)
		maps.DeleteFunc(queued, func(e *road.Experience, _ bool) bool { return e.Vehicle() != "cart" })
		wantOutbox(rt, s, "cart", slices.SortedFunc(maps.Keys(queued), (*road.Experience).Compare)...)
	})
}
