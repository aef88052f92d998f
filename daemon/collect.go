package daemon

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"roadforce/daemon/board"
)

// collector takes over garbage collection in a real-time process, and gives up the priority while
// it collects. Go's sweeper spins, without yielding, until other sweepers are done; under SCHED_FIFO
// on one core they never would be.
type collector struct {
	board     board.Board
	allocated [1]metrics.Sample
	collected uint64 // what had been allocated by the last collection
	percent   int
}

// goRealTime returns a nil collector if the process may not be a real-time one.
func goRealTime(b board.Board) (*collector, error) {
	// A goroutine that waits in a system call keeps its processor for up to 10 ms. With too few, a
	// command would wait that long behind the sensors.
	const processors = 16
	runtime.GOMAXPROCS(processors)
	if err := b.SetRealTime(true); err != nil {
		return nil, err
	}
	_ = b.SetRealTime(false)
	c := &collector{board: b, allocated: [1]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}, percent: debug.SetGCPercent(-1)}
	return c, c.collect()
}

// tidy collects soon while nothing depends on the loop, and otherwise only when it must.
func (c *collector) tidy(armed bool) error {
	const soon, must = 2 << 20, 48 << 20 // bytes
	if c == nil {
		return nil
	}
	if garbage := c.total() - c.collected; garbage > must || (garbage > soon && !armed) {
		return c.collect()
	}
	return nil
}

func (c *collector) total() uint64 {
	metrics.Read(c.allocated[:])
	return c.allocated[0].Value.Uint64()
}

func (c *collector) collect() error {
	_ = c.board.SetRealTime(false) // giving it up is never refused
	runtime.GC()                   // which also sweeps
	c.collected = c.total()
	return c.board.SetRealTime(true)
}

// stop makes the process an ordinary one again.
func (c *collector) stop() {
	if c != nil {
		_ = c.board.SetRealTime(false)
		debug.SetGCPercent(c.percent)
	}
}
