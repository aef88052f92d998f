package daemon

import "sync/atomic"

// queue carries every tick from the loop to one reader, and drops those that do not fit.
type queue struct {
	ticks           chan tick // nil if there is no reader
	queued, dropped atomic.Uint64
	unbroken        bool // the last tick of this trip fitted
}

// put does not block or allocate. Only the loop may call it.
func (q *queue) put(t tick) {
	if q.ticks == nil {
		return
	}
	t.first = !q.unbroken
	select {
	case q.ticks <- t:
		q.queued.Add(1)
		q.unbroken = true
	default:
		q.dropped.Add(1)
		q.unbroken = false
	}
}

func (q *queue) close() {
	if q.ticks != nil {
		close(q.ticks)
	}
}
