package store

import (
	"slices"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

func relay(t *testing.T, s *Store, e *road.Experience, from string) bool {
	t.Helper()
	added, err := s.Receive(e, from)
	must(t, err)
	return added
}

func TestExcludingAVehicleRemovesWhatItRelayedToo(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	own, relayed, vouched, later := pass{vehicle: "bus"}.make(t), pass{vehicle: "van"}.make(t), pass{vehicle: "van", lap: 1}.make(t), pass{vehicle: "van", lap: 2}.make(t)
	if _, err := s.Receive(own, "two\nlines"); err == nil {
		t.Error("an impossible id was accepted")
	}
	for _, e := range []*road.Experience{own, relayed, vouched} {
		relay(t, s, e, "bus")
	}
	s.Confirm(HoldingOf(vouched), "van")
	s.Confirm(HoldingOf(relayed), "tram") // it came first from the bus
	must(t, s.Exclude("bus", true))

	s = reopen(t, s, dir)
	if wantTile(t, s, home, vouched); relay(t, s, later, "bus") || s.Shareable(HoldingOf(own), "cart") != nil || s.Shareable(HoldingOf(relayed), "cart") != nil {
		t.Error("an excluded vehicle's word is taken or passed on")
	}
	s.Confirm(HoldingOf(relayed), "tram")
	wantTile(t, s, home, relayed, vouched)
	must(t, s.Exclude("bus", false))
	wantTile(t, reopen(t, s, dir), home, own, relayed, vouched)
}

func TestTheConfigsExclusionsAreNeitherStoredNorLifted(t *testing.T) {
	dir, e := t.TempDir(), pass{vehicle: "van"}.make(t)
	s := open(t, dir)
	receive(t, s, e)
	s.Shun([]string{"van"})
	if err := s.Exclude("van", false); err == nil {
		t.Error("a command overruled the config")
	}
	wantTile(t, s, home)
	wantTile(t, reopen(t, s, dir), home, e)
}

func TestWhatMayBeShared(t *testing.T) {
	s := Volatile()
	loner, secret := pass{vehicle: "loner"}.make(t), pass{private: true, lap: 1}.make(t)
	record(t, s, loner, secret) // two vehicles take turns on one folder, and the first has no fleet
	s.Join("quarry")
	own, unsent, peers := pass{lap: 2}.make(t), pass{lap: 3}.make(t), pass{vehicle: "van"}.make(t)
	record(t, s, own, unsent)
	sent(t, s, own)
	receive(t, s, peers)
	shareable := func(want ...*road.Experience) {
		t.Helper()
		var got []*road.Experience
		for _, h := range s.Holdings(home) {
			if e := s.Shareable(h, "cart"); e != nil {
				got = append(got, e)
			}
		}
		slices.SortFunc(got, (*road.Experience).Compare)
		wantSame(t, got, want)
	}
	shareable(peers, own, unsent)
	wantOutbox(t, s, "cart", unsent)
	wantTile(t, s, home, loner, secret, own, unsent, peers)

	s.Join("campus")
	shareable(unsent)
	s.Confirm(HoldingOf(peers), "van")
	shareable(peers, unsent)
}

func TestAFeedTellsOfEachChangeOnce(t *testing.T) {
	s := Volatile()
	feed := s.Watch()
	record(t, s, pass{}.laps(t, 3)...)
	<-feed.Ready()
	if tiles, rules := feed.Take(); !slices.Equal(tiles, []geo.Tile{home}) || rules {
		t.Errorf("got %v, %t", tiles, rules)
	}
	record(t, s, pass{}.make(t))
	must(t, s.Exclude("van", true))
	if tiles, rules := feed.Take(); len(tiles) > 0 || !rules {
		t.Errorf("got %v, %t", tiles, rules)
	}
}

func TestWhatIsRelayedNeverSupersedesTheAuthorsOwnWord(t *testing.T) {
	s, earlier, later := Volatile(), pass{}.make(t), pass{lap: 1}.make(t)
	record(t, s, earlier)
	forged := pass{trip: "forged", lap: 100}.laps(t, 12)
	for _, e := range forged {
		relay(t, s, e, "liar")
	}
	record(t, s, later)
	wantTile(t, s, home, append(forged[4:], earlier, later)...)
	must(t, s.Exclude("liar", true))
	wantTile(t, s, home, earlier, later)
}
