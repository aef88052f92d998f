// Package fleet is a vehicle's link to the others, over MQTT. It publishes what the vehicle says of
// itself, takes its commands, and keeps its store and the broker alike: docs/fleet.md says how.
// An Operator looks at a fleet and instructs it from outside.
//
// The broker may be absent, slow or frozen at any time. No method of a Link but Run ever waits for it.
package fleet

import (
	"bytes"
	"cmp"
	"context"
	crand "crypto/rand"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

const (
	// The pause between attempts to connect doubles from the shortest to the longest.
	shortestPause = 50 * time.Millisecond
	longestPause  = time.Second
	// Once Run's context has ended, experiences have drainTime and the whole farewell has
	// leaveTime. Both fit well within the 5 s that the daemon has to exit.
	drainTime = 1500 * time.Millisecond
	leaveTime = 2 * time.Second
)

// Options say who a vehicle is and where its fleet meets.
type Options struct {
	Access
	// Version names the build, in the status.
	Version string
	Spec    vehicle.Spec
	Store   *store.Store
	// Site is where experiences and hazards may be shared from.
	Site *geo.Area
	// Log may be nil.
	Log *slog.Logger
}

// Link is one vehicle's connection to its fleet. It is safe for concurrent use.
type Link struct {
	options      Options
	id, instance string
	topics       topics
	db           *store.Store
	feed         *store.Feed
	log          *slog.Logger

	hazards  chan Hazard
	commands chan Command
	replies  chan []byte

	newWant, newHazard, newHealth, newSample, changed signal
	health, state, dynamics                           atomic.Pointer[[]byte]
	reviewDue                                         atomic.Bool // there is a new order to forget, or a rumour of one
	received                                          atomic.Int64

	hopped time.Time // when a librarian last left a stale broker

	handling sync.Mutex // the handler of one connection may outlast it
	limits   limits
	ledger   ledger

	statusMu      sync.Mutex
	status        Status
	wanted        []geo.Tile        // replaced, never changed
	arrived       map[geo.Tile]bool // has a key for each wanted tile
	warnings      map[geo.Tile]warning
	facts         map[string]Fact
	twin          twin
	heardSay      map[string]rumour
	refused       int
	blamed        map[string]int
	lastComplaint time.Time // about a refused message
}

// New returns a link that does nothing until Run. The store joins its fleet.
func New(o Options) *Link {
	o.Store.Join(o.Fleet)
	return &Link{
		options: o, id: o.Spec.ID, instance: crand.Text()[:10], topics: topicsOf(o.Fleet),
		db: o.Store, feed: o.Store.Watch(), log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		hazards: make(chan Hazard, 4096), commands: make(chan Command, 64), replies: make(chan []byte, 64),
		newWant: newSignal(), newHazard: newSignal(), newHealth: newSignal(), newSample: newSignal(), changed: newSignal(),
		ledger: newLedger(), warnings: map[geo.Tile]warning{}, facts: map[string]Fact{}, heardSay: map[string]rumour{}, blamed: map[string]int{},
	}
}

// Run keeps the link connected until ctx ends. Call it once. After any failure it tries the next address.
//
// It then sends what is in the outbox, the latest health and the status offline, making
// one last attempt at each address if need be. That takes at most 2.5 s whatever the broker
// does, and no time if nothing listens.
func (l *Link) Run(ctx context.Context) {
	leaving, cancel := outlive(ctx, leaveTime)
	defer cancel()
	draining, cancel := outlive(ctx, drainTime)
	defer cancel()

	brokers := l.options.order(l.id)
	for pause, turn, last := shortestPause, 0, 0; ; turn++ {
		if ctx.Err() != nil {
			last++
		}
		began := time.Now()
		err := l.serve(lifetimes{running: ctx, draining: draining, leaving: leaving}, brokers[turn%len(brokers)])
		l.setDisconnected(err)
		if err == nil || last == len(brokers) || leaving.Err() != nil {
			return
		}
		if pause = min(2*pause, longestPause); time.Since(began) > keepAlive || turn < len(brokers) {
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
	l.newSample.raise()
}

// Dynamics is like State, for its own topic.
func (l *Link) Dynamics(payload []byte) {
	l.dynamics.Store(new(bytes.Clone(payload)))
	l.newSample.raise()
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
