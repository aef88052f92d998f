package daemon

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"roadforce/config"
	"roadforce/daemon/store"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// bookEvery is how often the book of care is stored while its rules stay the same. What a power cut loses
// of it is read again from the map.
const bookEvery = 30 * time.Minute

// tutor keeps the book of care: it reads the passes over the route, and learns rules from them. That may take seconds.
type tutor struct {
	*workshop
	course    *care.Course
	decisions chan care.Decision
	// wake says that there is work, and hurry that a rig waits for it.
	wake, hurry chan struct{}

	mu      sync.Mutex
	unread  map[geo.Tile]bool // nil for all
	working bool
}

func newTutor(w *workshop, course *care.Course) *tutor {
	t := &tutor{workshop: w, course: course, decisions: make(chan care.Decision, care.MaxDecisions), wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
	nudge(t.wake)
	return t
}

// changed notes that some tiles' experiences have, or any if none is named.
func (t *tutor) changed(tiles ...geo.Tile) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(tiles) == 0 {
		t.unread = nil
	}
	for _, tile := range tiles {
		if t.unread != nil {
			t.unread[tile] = true
		}
	}
	nudge(t.wake)
}

// behind tells whether there is news that the lessons do not show yet.
func (t *tutor) behind() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.working || t.unread == nil || len(t.unread) > 0
}

// run returns once ctx has ended and the book is in the store.
func (t *tutor) run(ctx context.Context) {
	const idle, briefest = 9, 2 * time.Second // it rests for nine times as long as it works
	id := t.cfg.Vehicle.ID
	book, err := t.db.Book(id)
	if err != nil {
		t.faults.set(storeCorrupt, err)
	}
	book.Drop(t.db.Rules().Refuses)
	book.Open(t.course)
	t.board.lessons.Store(book.Lessons())

	unsaved, saved := false, time.Now()
	save := func() {
		for range len(t.decisions) {
			book.Note(<-t.decisions)
			unsaved = true
		}
		if unsaved {
			t.faults.set(careFailed, t.db.KeepBook(id, book))
			unsaved, saved = false, time.Now()
		}
	}
	defer save()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(saved.Add(bookEvery))):
			save()
			saved = time.Now()
		case <-t.wake:
			began, before := time.Now(), book.Rules
			unsaved = t.study(ctx, book) || unsaved
			if !slices.EqualFunc(before, book.Rules, func(a, b care.Rule) bool { return a.Pace == b.Pace && a.Condition.String() == b.Condition.String() }) {
				unsaved = true
				save()
			}
			select {
			case <-ctx.Done():
			case <-t.hurry:
			case <-time.After(max(briefest, idle*time.Since(began))):
			}
		}
	}
}

// study takes in the news. It works on what strangers sent, and no fault in it may end the daemon.
func (t *tutor) study(ctx context.Context, book *care.Book) (changed bool) {
	t.mu.Lock()
	tiles := t.unread
	t.unread, t.working = map[geo.Tile]bool{}, true
	t.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			t.faults.set(careFailed, fmt.Errorf("%v", cause))
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.working = false
	}()
	changed, err := Study(ctx, book, t.db, t.cfg, tiles)
	if ctx.Err() == nil {
		t.faults.set(careFailed, err)
	}
	t.board.lessons.Store(book.Lessons())
	return changed
}

// Study brings an open book up to date with some tiles of a map, or with all if that is nil, and tells whether that
// changed it. It uses the passes whose grip would be this vehicle's in their own context.
func Study(ctx context.Context, book *care.Book, db *store.Store, cfg *config.Config, tiles map[geo.Tile]bool) (changed bool, err error) {
	changed = book.Drop(db.Rules().Refuses)
	basis := book.Basis
	changed = book.Read(tiles, func(tile geo.Tile) []*road.Experience {
		if ctx.Err() != nil {
			return nil
		}
		experiences, _ := db.Tile(tile) // the map's own fit reports damage
		return slices.DeleteFunc(slices.Clone(experiences), func(e *road.Experience) bool {
			return cfg.View(e.Context).From(road.TraitsOf(&e.Spec, e.Context)).Grip != ""
		})
	}) || changed
	err = book.Learn(rand.New(rand.NewPCG(1, 0)).Float64, func(float64) error { return ctx.Err() })
	return changed || book.Basis != basis && len(book.Passages) > 0, err
}
