package daemon

import (
	"sync/atomic"

	"roadforce/config"
	"roadforce/daemon/record"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/sensors"
)

// backlog is how many seconds of ticks may wait for a reader that is busy.
const backlog = 60

// tick is what the loop knew and did at one moment. It is plain values.
type tick struct {
	record.Tick
	// Path numbers the path that the status's distances are along: see chart.
	Path int
	// First marks a tick that does not follow on from the last one in the queue.
	First bool
	// Timing is of the ticks since the last report.
	Timing timing
}

// timing sums up some ticks, in seconds.
type timing struct {
	Ticks, Missed               uint64 // the second since the start
	Late, Latest, Took, Longest float64
}

func (t *timing) add(late, took float64, missed uint64) {
	t.merge(timing{1, missed, late, late, took, took})
}

func (t *timing) merge(u timing) {
	*t = timing{t.Ticks + u.Ticks, max(t.Missed, u.Missed), t.Late + u.Late, max(t.Latest, u.Latest), t.Took + u.Took, max(t.Longest, u.Longest)}
}

// order is an operator's word to the loop.
type order struct {
	Stop, Go bool
	Target   sensors.Value
	// Expires is in Unix milliseconds, by this computer's clock. A stop never does.
	Expires int64
}

// chart is the map of the road ahead. Its path has the number 0 if it is the route's.
type chart struct {
	profile *road.Profile
	path    int
	pace    geo.Pace
}

// queues are all that passes between the loop and the keeper.
type queues struct {
	learning  queue
	recording queue
	watching  queue            // for the spotter
	reports   chan tick        // a few a second, for the reporter
	charts    chan chart       // the newest
	sightings chan sensors.Fix // the newest from the camera
	// A stop has its own, so that it always fits.
	stops, orders chan order
}

// newQueues makes those for the keeper's own goroutines only where it is in this process.
func newQueues(cfg *config.Config, kept bool) *queues {
	q := &queues{
		reports: make(chan tick, 16), charts: make(chan chart, 1), sightings: make(chan sensors.Fix, 1),
		stops: make(chan order, 1), orders: make(chan order, 8),
	}
	open := func(to *queue, needed bool) {
		if needed {
			to.ticks = make(chan tick, int(backlog*min(cfg.Control.Rate, 200)))
		}
	}
	open(&q.learning, true)
	open(&q.recording, kept && cfg.Record != nil)
	open(&q.watching, kept && cfg.Camera != nil)
	return q
}

// put passes a tick on to be learnt from and recorded. One that is First begins a trip.
// It does not block or allocate, and only one goroutine may call it.
func (q *queues) put(t tick) {
	q.learning.put(&t)
	q.recording.put(&t)
	q.watching.put(&t)
}

// report tells whether the reporter had room for a tick.
func (q *queues) report(t tick) bool {
	select {
	case q.reports <- t:
		return true
	default:
		return false
	}
}

// replace puts a value in a channel that holds only the newest. Only one goroutine may send on it.
func replace[T any](newest chan T, value T) {
	select {
	case <-newest:
	default:
	}
	newest <- value
}

// nudge leaves a signal in a channel of one, unless it holds one already.
func nudge(signals chan struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}

// instruct passes an order on, and tells whether the loop will have it.
func (q *queues) instruct(o order) bool {
	to := q.orders
	if o.Stop {
		to = q.stops
	}
	select {
	case to <- o:
		return true
	default:
		return o.Stop
	}
}

// close tells those who read the ticks that there will be no more.
func (q *queues) close() {
	for _, each := range []*queue{&q.learning, &q.recording, &q.watching} {
		if each.ticks != nil {
			close(each.ticks)
		}
	}
	close(q.reports)
}

// queue carries every tick to one reader, and drops those that do not fit.
type queue struct {
	ticks           chan tick // nil if there is no reader
	queued, dropped atomic.Uint64
	unbroken        bool // the last tick fitted
}

func (q *queue) put(from *tick) {
	if q.ticks == nil {
		return
	}
	t := *from
	t.First = t.First || !q.unbroken
	select {
	case q.ticks <- t:
		q.queued.Add(1)
		q.unbroken = true
	default:
		q.dropped.Add(1)
		q.unbroken = false
	}
}
