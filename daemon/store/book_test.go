package store

import (
	"math"
	"path/filepath"
	"testing"

	"roadforce/mechanisms/care"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/rules"
)

// book has a passage of the van and one of the bus.
func book(t *testing.T) *care.Book {
	t.Helper()
	b := &care.Book{
		Passages: []*care.Passage{
			{Vehicle: "van", Time: 1.8e9, Lat: 48.5, Lon: 9.1, Course: 90, Along: 25, Share: 1, Of: 5, Slid: 0.1, Context: road.Context{"temperature": -2.5}, Outlook: care.Outlook{Grip: 1, Unseen: 9}},
			{Vehicle: "bus", Generation: 3, Time: 1.8e9 + 60, Lat: 48.5, Lon: 9.1, Share: 0.6, Of: 5, Automatic: true, Outlook: care.Outlook{Grip: 0.1}},
		},
		Rules:     []care.Rule{{Condition: rules.Condition{{Name: "temperature", Low: math.Inf(-1), High: 2}}, Pace: care.Careful, Gain: 6, Error: 2, Evidence: care.Evidence{Normal: care.Tally{Passes: 1, Slid: 1}}}},
		Basis:     "basis",
		News:      1,
		Decisions: []care.Decision{{Time: 1.8e9, Place: "bridge", Why: "careful", Acted: true}},
	}
	must(t, b.Population.Learn(rules.Episode{Situation: rules.Situation{"temperature": rules.Number(0)}, Action: care.Careful}, func() float64 { return 0.5 }))
	return b
}

func TestForgettingAVehicleTakesItOutOfEveryBook(t *testing.T) {
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup.db")
	s := open(t, dir)
	must(t, s.KeepBook("cart", book(t)))
	_, err := s.Backup(t.Context(), backup)
	must(t, err)
	stored := func(s *Store) {
		t.Helper()
		b, outdated, err := s.decodeBook("cart", s.records.get(books+"cart"))
		if err != nil || outdated || len(b.Passages) != 1 || b.Passages[0].Vehicle != "bus" || b.Rules != nil || b.Population.Len() > 0 {
			t.Fatalf("%+v, %t, %v", b, outdated, err)
		}
	}
	must(t, s.Forget("van", 1))
	must(t, s.Tidy(t.Context(), Budget{}))
	stored(s)
	must(t, s.KeepBook("cart", book(t))) // by a daemon that had it in hand
	stored(s)

	must(t, s.Forget("cart", 1))
	must(t, s.Tidy(t.Context(), Budget{}))
	if b, outdated, _ := s.decodeBook("cart", s.records.get(books+"cart")); outdated || len(b.Decisions) > 0 {
		t.Error("its own decisions are left:", b.Decisions)
	}

	elsewhere := t.TempDir()
	other := open(t, elsewhere)
	must(t, other.Forget("van", 1))
	must(t, other.Close())
	_, err = Restore(t.Context(), elsewhere, backup)
	must(t, err)
	stored(open(t, elsewhere))
}
