// Package fleet is a vehicle's link to the others, over MQTT. It publishes the vehicle's
// status, spec, health, state, hazards and experiences, and brings in the hazards and
// experiences of the tiles that the vehicle wants.
//
// The broker may be absent, slow or frozen at any time. Only Run and Deliver ever wait for it.
package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

const (
	// The pause between attempts to connect doubles from the shortest to the longest.
	shortestPause = 50 * time.Millisecond
	longestPause  = time.Second
	// Once Run's context has ended, the outbox has drainTime and the whole farewell has
	// leaveTime. Both fit well within the 5 s that the daemon has to exit.
	drainTime = 1500 * time.Millisecond
	leaveTime = 2 * time.Second
	// arrivalQueue bounds the decoded experiences that wait for the reader, at some 100 kB each.
	arrivalQueue = 64
)

// Options say who a vehicle is and where its fleet meets.
type Options struct {
	// Broker has the form tcp://host:port or tls://host:port.
	Broker   string
	Username string
	// Login, if there is one, is asked before each connection, so a secret can be replaced.
	Login func() (password string, secure *tls.Config, err error)
	// Version names the build, in the status.
	Version string
	// Fleet and Spec.ID must pass vehicle.ValidName.
	Fleet  string
	Spec   vehicle.Spec
	Outbox Outbox
	// Log may be nil.
	Log *slog.Logger
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Log, slog.New(slog.DiscardHandler)) }

// Arrival is either an experience or a hazard from the broker. The vehicle's own come back too.
type Arrival struct {
	Experience *road.Experience
	Hazard     *Hazard
	// From is the vehicle id in its topic: the author, or a peer that relayed it.
	From string
}

// Link is one vehicle's connection to its fleet. It is safe for concurrent use, and no
// method but Run blocks.
type Link struct {
	options  Options
	topics   topics
	log      *slog.Logger
	arrivals chan Arrival

	wake, newWant, newHazard, newHealth, newState, changed signal
	health, state                                          atomic.Pointer[[]byte]

	mu            sync.Mutex
	status        Status
	wanted        []geo.Tile        // replaced, never changed
	arrived       map[geo.Tile]bool // has a key for each wanted tile
	unsent        map[geo.Tile]Hazard
	lastComplaint time.Time // about a refused message
}

// New returns a link that does nothing until Run.
func New(o Options) *Link {
	return &Link{
		options: o, topics: newTopics(o), log: o.logger(), arrivals: make(chan Arrival, arrivalQueue),
		wake: newSignal(), newWant: newSignal(), newHealth: newSignal(), newState: newSignal(), changed: newSignal(),
		newHazard: newSignal(), unsent: map[geo.Tile]Hazard{},
	}
}

// Run keeps the link connected until ctx ends. Call it once.
//
// It then sends what is in the outbox, the latest health and the status offline, making
// one last attempt to connect if need be. That takes at most 2.5 s whatever the broker
// does, and no time if nothing listens. Nobody need read Arrivals any longer.
func (l *Link) Run(ctx context.Context) {
	leaving, cancel := outlive(ctx, leaveTime)
	defer cancel()
	draining, cancel := outlive(ctx, drainTime)
	defer cancel()

	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		last, began := ctx.Err() != nil, time.Now()
		err := l.serve(lifetimes{running: ctx, draining: draining, leaving: leaving})
		l.setDisconnected(err)
		if err == nil || last || leaving.Err() != nil {
			return
		}
		if time.Since(began) > keepAlive {
			pause = shortestPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + rand.N(pause/2)): // so that a fleet does not return in step
		}
	}
}

// outlive returns a context that ends some time after ctx does.
func outlive(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// Arrivals delivers the experiences and hazards of the wanted tiles, some of them more than once.
// It is never closed. While it is full the link reads nothing from the broker, not even
// acknowledgements, so its reader should keep up.
func (l *Link) Arrivals() <-chan Arrival { return l.arrivals }

// Wake tells the link that the outbox has something new.
func (l *Link) Wake() { l.wake.raise() }

// Health publishes a copy of payload, retained, now and on every later connection.
// A newer one replaces one that is still waiting.
func (l *Link) Health(payload []byte) {
	l.health.Store(new(bytes.Clone(payload)))
	l.newHealth.raise()
}

// State publishes a copy of payload at most once, and not retained. A newer one replaces
// one that is still waiting.
func (l *Link) State(payload []byte) {
	l.state.Store(new(bytes.Clone(payload)))
	l.newState.raise()
}

// signal wakes one goroutine. Raising it again before that has looked changes nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
