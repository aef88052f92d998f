package hardware

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"roadforce/sensors"
)

// Status is how one part of the hardware is doing.
type Status struct {
	// Name is the part's table in the config, or its key there.
	Name string
	// Vital says that the vehicle will not be driven without it.
	Vital bool
	// Err is nil while it works, and Tried is set once it has worked or failed.
	Err    error
	Remedy string
	Tried  bool
}

// part keeps a device's status. The loop never touches it.
type part struct {
	name   string
	vital  bool
	remedy string // for an error that brings none

	mu              sync.Mutex
	err             error
	failed, checked float64
}

func (p *part) note(err error) {
	// An error stays for a while, so that a loose contact shows, and is logged once.
	const lingering = 1.0 // s
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.checked = sensors.Now(); err != nil {
		p.err, p.failed = err, p.checked
	} else if p.checked-p.failed > lingering {
		p.err = nil
	}
}

func (p *part) status() Status {
	const hung = 4.0 // s: longer than any device waits for news
	p.mu.Lock()
	defer p.mu.Unlock()
	s := Status{Name: p.name, Vital: p.vital, Err: p.err, Remedy: p.remedy, Tried: p.checked > 0}
	if s.Tried && sensors.Now()-p.checked > hung {
		s.Err = errHung
	} else if trouble, ok := errors.AsType[sensors.Trouble](p.err); ok {
		s.Remedy = trouble.Remedy
	}
	return s
}

// crew runs each device on a goroutine of its own.
type crew struct {
	ctx     context.Context
	dismiss func()
	working sync.WaitGroup
	parts   []*part
}

func newCrew() *crew {
	c := &crew{}
	c.ctx, c.dismiss = context.WithCancel(context.Background())
	return c
}

func (c *crew) add(name string, vital bool, remedy string) *part {
	p := &part{name: name, vital: vital, remedy: remedy}
	c.parts = append(c.parts, p)
	return p
}

// stop dismisses the crew, and reports whether it went in time. A transfer that hangs cannot be ended.
func (c *crew) stop(patience time.Duration) bool {
	c.dismiss()
	gone := make(chan struct{})
	go func() { c.working.Wait(); close(gone) }()
	select {
	case <-gone:
		return true
	case <-time.After(patience):
		return false
	}
}

// source is an open sensor. Close may come while Read waits.
type source[T any] interface {
	Read() (T, error)
	io.Closer
}

// A device that has failed is opened again at once, in case it was a glitch, and then at leisure.
const soonestRetry, latestRetry = 5 * time.Millisecond, 250 * time.Millisecond

// watch keeps a sensor open and reads it, resting for a time after each read.
func watch[T any](c *crew, p *part, rest time.Duration, open func() (source[T], error)) *latest[T] {
	newest := &latest[T]{}
	c.working.Go(func() {
		for retry := soonestRetry; c.ctx.Err() == nil; retry = min(2*retry, latestRetry) {
			s, err := open()
			if err == nil {
				shut := sync.OnceFunc(func() { s.Close() })
				forget := context.AfterFunc(c.ctx, shut)
				for ; err == nil; err = readOnce(s, p, newest, &retry) {
					if time.Sleep(rest); c.ctx.Err() != nil {
						break
					}
				}
				forget()
				shut()
			}
			if c.ctx.Err() != nil { // the error is from being closed
				return
			}
			p.note(err)
			time.Sleep(retry)
		}
	})
	return newest
}

// readOnce returns an error only if the sensor has to be opened again.
func readOnce[T any](s source[T], p *part, newest *latest[T], retry *time.Duration) error {
	v, err := s.Read()
	if _, passing := errors.AsType[sensors.Trouble](err); err != nil && !passing {
		return err
	}
	if p.note(err); err == nil {
		newest.put(v)
		*retry = soonestRetry
	}
	return nil
}

// reader makes a source of a function, and of whatever must be closed with it.
type reader[T any] struct {
	read func() (T, error)
	io.Closer
}

func (r reader[T]) Read() (T, error) { return r.read() }

// wrap hands something that was just opened to the device that takes it over, and closes it if
// that fails.
func wrap[C io.Closer, D any](opened C, err error, device func(C) (D, error)) (d D, _ error) {
	if err != nil {
		return d, err
	}
	if d, err = device(opened); err != nil {
		opened.Close()
	}
	return d, err
}
