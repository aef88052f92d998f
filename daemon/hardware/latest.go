package hardware

import "sync/atomic"

// latest passes the newest of some values from one goroutine to another, and neither ever waits.
// Each owns one of three slots, and swaps it for the spare. The zero latest holds a zero value,
// and so does a nil one.
type latest[T any] struct {
	slots [3]T
	// Slot numbers are stored so that zero gives each side another slot.
	spare            atomic.Uint32 // with the flag fresh
	writing, reading uint32        // exclusive-or 1 and 2
}

const fresh = 4

func (l *latest[T]) put(v T) {
	slot := l.writing ^ 1
	l.slots[slot] = v
	l.writing = l.spare.Swap(slot|fresh)&^fresh ^ 1
}

func (l *latest[T]) get() (v T) {
	if l == nil {
		return v
	}
	if l.spare.Load()&fresh != 0 {
		l.reading = l.spare.Swap(l.reading^2)&^fresh ^ 2
	}
	return l.slots[l.reading^2]
}
