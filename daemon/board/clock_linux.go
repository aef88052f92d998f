package board

import (
	"fmt"
	"math"
	"time"
	"unsafe"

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

// Prioritise implements Board.
func (Local) Prioritise() error {
	attr := unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: Priority, Flags: unix.SCHED_FLAG_RESET_ON_FORK}
	if err := unix.SchedSetAttr(0, &attr, 0); err != nil {
		return fmt.Errorf("SCHED_FIFO at priority %d: %w", Priority, err)
	}
	return nil
}

// SleepUntil implements Board. A goroutine that wakes from a system call has to win a processor
// back from Go's scheduler, which can take milliseconds on a busy board. So it wakes early for that,
// and sleeps the rest of the way without telling the scheduler.
func (Local) SleepUntil(t float64) {
	const early = 2e-3 // s
	first := unix.NsecToTimespec(int64(1e9 * (monotonicAtZero + t - early)))
	for interrupted := true; interrupted; {
		interrupted = unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &first, nil) == unix.EINTR
	}
	last := unix.NsecToTimespec(int64(1e9 * (monotonicAtZero + t)))
	for interrupted := true; interrupted; {
		interrupted = sleepRaw(&last) == unix.EINTR
	}
}

// sleepRaw is a function of its own so that the garbage collector, whose signal interrupts the
// sleep, finds a point at which to stop this goroutine.
//
//go:noinline
func sleepRaw(until *unix.Timespec) unix.Errno {
	_, _, errno := unix.RawSyscall6(unix.SYS_CLOCK_NANOSLEEP, unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, uintptr(unsafe.Pointer(until)), 0, 0, 0)
	return errno
}
