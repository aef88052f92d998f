package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"roadforce/config"
	"roadforce/sensors"
)

// Service is the manager that runs the daemon. The zero Service is none.
type Service struct {
	// Notify takes a message of systemd's sd_notify.
	Notify func(state string)
	// Watchdog is how long the manager waits for a tick, or 0.
	Watchdog time.Duration
	// Dir is a folder that lasts as long as this run, for the files RunningConfig and healthFile.
	Dir string
	// Requests are honoured only while the vehicle is not armed.
	Requests <-chan Request
}

// RunningConfig is a copy of the config that the daemon runs with, which may since have been edited.
const RunningConfig = "running.toml"

const healthFile = "health.json"

// Request asks the daemon to end, without ever taking it from an armed vehicle.
type Request int

const (
	// StopUnlessArmed is refused if the vehicle is armed.
	StopUnlessArmed Request = iota + 1
	// RestartOnceDisarmed waits, and then has Run return ErrRestart.
	RestartOnceDisarmed
)

// ErrRestart is how Run asks to be run again.
var ErrRestart = errors.New("restarting, as asked")

// errAsked ends a daemon that was asked to stop.
var errAsked = errors.New("asked to stop")

// FatalError is one that starting again cannot cure.
type FatalError struct{ error }

// Fatal marks an error, unless it is nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return FatalError{err}
}

func (e FatalError) Unwrap() error { return e.error }

// pulse is what the loop shows of itself to its supervisor.
type pulse struct {
	ticks atomic.Uint64
	// waiting says that the loop has no tick to run, because a rig has not sent one.
	waiting atomic.Bool
	// interlock decides between arming and leaving, whichever comes first.
	interlock atomic.Int32
}

// The states of the interlock.
const (
	free = iota
	inCharge
	leaving
)

// claim tells whether the vehicle may be armed, or stay so.
func (p *pulse) claim() bool {
	return p.interlock.CompareAndSwap(free, inCharge) || p.interlock.Load() == inCharge
}

func (p *pulse) release() { p.interlock.CompareAndSwap(inCharge, free) }

// supervisor speaks to the service manager for the loop.
type supervisor struct {
	Service
	cfg    *config.Config
	pulse  *pulse
	faults *faults
	// unready says why the outputs are not known to be safe yet.
	unready func() error

	ready, resting bool
	status         string
	ticks          uint64
}

// begin leaves the config where `roadforce safe` finds it. It must come before any output is opened.
func (s *Service) begin(cfg *config.Config) error {
	if s.Dir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(s.Dir, RunningConfig), cfg.Text, 0o640)
}

// run returns when ctx ends, which it may bring about itself.
func (s *supervisor) run(ctx context.Context, end context.CancelCauseFunc) {
	const lookEvery = 50 * time.Millisecond
	defer s.notify("STOPPING=1")
	restart := false
	for look := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case request := <-s.Requests:
			switch {
			case request == RestartOnceDisarmed:
				restart = true
			case s.pulse.interlock.CompareAndSwap(free, leaving):
				end(errAsked)
			default:
				s.faults.log.Warn("asked to stop, but the vehicle is armed")
			}
		case <-look:
			if restart && s.pulse.interlock.CompareAndSwap(free, leaving) {
				end(ErrRestart)
			}
			s.report(restart)
			s.feed()
		}
	}
}

func (s *supervisor) report(restart bool) {
	status := map[bool]string{false: "disarmed", true: "armed"}[s.pulse.interlock.Load() == inCharge]
	if s.cfg.Control.Mode == config.Observe {
		status = "observing"
	}
	if restart {
		status += "; it restarts once it is disarmed"
	}
	if !s.ready {
		if err := s.unready(); err != nil {
			status = "not ready: " + err.Error()
		} else {
			s.ready = true
			defer s.notify("READY=1")
		}
	}
	if status != s.status {
		s.status = status
		s.notify("STATUS=" + strings.ReplaceAll(status, "\n", "; "))
	}
}

// feed feeds the watchdog if a tick was completed. A rig may pause for as long as it likes, and its
// vehicle with it, so the watchdog then rests.
func (s *supervisor) feed() {
	if s.Watchdog == 0 {
		return
	}
	ticks := s.pulse.ticks.Load()
	switch {
	case ticks != s.ticks:
		if s.resting || s.ticks == 0 {
			patience := max(s.Watchdog, sensors.Duration(4/s.cfg.Control.Rate))
			s.notify(fmt.Sprintf("WATCHDOG_USEC=%d", patience.Microseconds()))
		}
		s.notify("WATCHDOG=1")
		s.ticks, s.resting = ticks, false
	case s.pulse.waiting.Load() && !s.resting:
		s.notify("WATCHDOG_USEC=0")
		s.resting = true
	}
}

func (s *Service) notify(state string) {
	if s.Notify != nil {
		s.Notify(state)
	}
}
