package board

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"roadforce/sensors"
)

// monotonicAtZero is what the kernel's monotonic clock read, in seconds, when sensors.Now read 0.
// Of several tries, the one that was interrupted least gives the highest value.
var monotonicAtZero = func() float64 {
	best := math.Inf(-1)
	for range 8 {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // it cannot fail for this clock
		best = max(best, float64(now.Nano())/1e9-sensors.Now())
	}
	return best
}()

// Epoch implements Board. The kernel marks its clock unsynchronised from boot, and again whenever
// someone sets it, until a time service says otherwise.
func (Local) Epoch() sensors.Value {
	if state, err := unix.Adjtimex(&unix.Timex{}); err != nil || state == unix.TIME_ERROR {
		return sensors.Value{}
	}
	return sensors.Measured(float64(time.Now().UnixMicro())/1e6 - sensors.Now())
}

// Priority is the loop's under SCHED_FIFO: below the kernel's interrupt threads, at 50, which
// its devices depend on.
const Priority = 40

// SetRealTime implements Board. Threads and processes that are started later inherit it.
func (Local) SetRealTime(on bool) error {
	attr := unix.SchedAttr{Size: unix.SizeofSchedAttr, Policy: unix.SCHED_FIFO, Priority: Priority}
	if !on {
		const niceness = 20 // getpriority gives this less the nice value, which an ordinary user may not lower
		priority, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
		attr.Policy, attr.Priority, attr.Nice = unix.SCHED_NORMAL, 0, int32(niceness-priority)
	}
	// A thread that is born during a sweep may have its parent's old policy.
	for done := map[string]bool{}; ; {
		threads, err := os.ReadDir("/proc/self/task")
		if threads = slices.DeleteFunc(threads, func(t os.DirEntry) bool { return done[t.Name()] }); err != nil || len(threads) == 0 {
			return err
		}
		for _, t := range threads {
			id, _ := strconv.Atoi(t.Name())
			if err := unix.SchedSetAttr(id, &attr, 0); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("SCHED_FIFO at priority %d: %w", Priority, err)
			}
			done[t.Name()] = true
		}
	}
}

// SleepUntil implements Board.
func (Local) SleepUntil(t float64) {
	until := unix.NsecToTimespec(int64(1e9 * (monotonicAtZero + t)))
	for interrupted := true; interrupted; {
		interrupted = unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &until, nil) == unix.EINTR
	}
}
