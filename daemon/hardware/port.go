package hardware

import (
	"math"
	"sync/atomic"
	"time"

	"roadforce/actuators"
	"roadforce/sensors"
)

// order is what the outputs are to do. The zero order is the safe state.
type order struct {
	actuators.Command
	speed float64 // by the wheels, or NaN
	// beat toggles the heartbeat, and last leaves it low.
	beat, last bool
	// silent keeps a VESC from hearing of it.
	silent bool
	// breaks counts the times that the cut-off may have given the vehicle other signals than ours.
	breaks int
	// brakeLost has the drive do what braking it can.
	brakeLost bool
}

// port works one output from a goroutine of its own, since a bus may take any time and the loop
// may not wait. It also stands in for a loop that has stalled.
type port struct {
	orders latest[order]
	wake   chan struct{}

	worked   atomicFloat // when an order was last taken, or -Inf after a failure
	failures atomic.Uint32
	throttle atomicFloat

	seen uint32 // the failures that the loop knows of
}

type atomicFloat struct{ bits atomic.Uint64 }

func (f *atomicFloat) load() float64   { return math.Float64frombits(f.bits.Load()) }
func (f *atomicFloat) store(v float64) { f.bits.Store(math.Float64bits(v)) }

func (p *port) give(o order) {
	p.orders.put(o)
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// working tells whether every order since the last call was taken, and one of them lately.
func (p *port) working(now, patience float64) bool {
	seen := p.seen
	p.seen = p.failures.Load()
	return p.seen == seen && now-p.worked.load() <= patience
}

// watchdog says what a port does when no order comes.
type watchdog struct {
	stall, tick time.Duration
	stop        actuators.Command
}

// serve applies orders until the crew is dismissed, and then the safe state.
func (p *port) serve(c *crew, status *part, open func() (outlet, error), dog watchdog) {
	w := worker{port: p, status: status, open: open, last: order{speed: math.NaN()}}
	defer w.finish()
	for silence := time.NewTimer(0); ; {
		select {
		case <-c.ctx.Done():
			return
		case <-p.wake:
			silence.Reset(dog.stall)
			w.apply(p.orders.get())
		case <-silence.C:
			o := order{speed: math.NaN(), breaks: w.last.breaks, brakeLost: w.last.brakeLost}
			if w.last.Driving {
				o.Command, o.Throttle = dog.stop, min(dog.stop.Throttle, w.last.Throttle)
			}
			silence.Reset(dog.tick)
			w.apply(o)
		}
	}
}

// worker is the part of a port that only its goroutine touches.
type worker struct {
	*port
	status *part
	open   func() (outlet, error)

	outlet        outlet // nil until it is open
	last          order
	applied, shut float64 // when
}

func (w *worker) apply(o order) {
	const reopenAfter = 0.1 // s
	now := sensors.Now()
	dt := now - w.applied
	w.last, w.applied = o, now
	var err error
	if w.outlet == nil {
		if now-w.shut < reopenAfter && !o.last {
			return
		}
		var opened outlet
		if opened, err = w.open(); err == nil {
			w.outlet = opened
		}
	}
	var throttle float64
	if err == nil {
		throttle, err = w.outlet.apply(o, dt)
	}
	if w.status.note(err); err == nil {
		w.throttle.store(throttle)
		w.worked.store(sensors.Now())
		return
	}
	w.worked.store(math.Inf(-1))
	w.failures.Add(1)
	// It is opened afresh at once for the first order after a failure, which is the one to stop.
	if w.outlet != nil {
		w.outlet.Close()
		w.outlet = nil
	} else {
		w.shut = now
	}
}

func (w *worker) finish() {
	if w.apply(order{speed: w.last.speed, last: true}); w.outlet != nil {
		w.outlet.Close()
	}
}
