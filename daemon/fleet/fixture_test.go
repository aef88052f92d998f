package fleet

import (
	"context"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/broker/brokertest"
)

const (
	root = "roadforce/v1/campus/"
	// patience only ends a test that hangs.
	patience = 30 * time.Second
)

// route returns n tiles in a row.
func route(n int) []geo.Tile {
	tiles := make([]geo.Tile, n)
	for i := range tiles {
		tiles[i] = geo.Tile{Row: 35465, Col: 32045 + int32(i)}
	}
	return tiles
}

var home = route(1)[0]

func spec(id string) vehicle.Spec {
	return vehicle.Spec{ID: id, Mass: 450, Engine: vehicle.Engine{Curve: &vehicle.Curve{MaxForce: 1900}}}
}

func pass(tb testing.TB, id string, tile geo.Tile, lap, length int) *road.Experience {
	tb.Helper()
	centre := tile.Centre()
	samples := make([]road.Sample, length)
	for i := range samples {
		samples[i] = road.Sample{
			Time: 0.2 * float64(i+1), At: centre.Point().Move(centre.Heading(90), float64(i)),
			WheelSpeed: 5, GroundSpeed: 5, Throttle: 0.3, RPM: math.NaN(), Power: math.NaN(),
		}
	}
	e, err := road.New(road.Header{Spec: spec(id), Calibration: vehicle.Nominal(), Trip: "monday", Part: lap, Accuracy: 0.3}, samples)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

// retained is e as its author would publish it.
func retained(e *road.Experience) brokertest.Message {
	topic := fmt.Sprintf("%sexperience/%s/%s/%d", root, e.Tile(), e.Vehicle(), e.Part%16)
	return brokertest.Message{Topic: topic, Payload: e.Bytes(), Retained: true}
}

// fill leaves each of some vehicles' passes through each tile on the broker, and returns how many.
func fill(tb testing.TB, b *brokertest.Server, tiles []geo.Tile, vehicles, laps, length int) int {
	tb.Helper()
	var messages []brokertest.Message
	for _, tile := range tiles {
		for i := range vehicles * laps {
			messages = append(messages, retained(pass(tb, fmt.Sprint("van", i/laps), tile, i%laps, length)))
		}
	}
	b.Publish(messages...)
	return len(messages)
}

// member is a vehicle with a link and a real store.
type member struct {
	*Link
	tb    testing.TB
	store *store.Store
	// stop ends Run and waits for it.
	stop func()
}

func newMember(tb testing.TB, url, id string) *member {
	tb.Helper()
	s := store.Volatile()
	return &member{Link: New(Options{Broker: url, Fleet: "campus", Spec: spec(id), Outbox: s}), tb: tb, store: s}
}

func (m *member) run() *member {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		m.Run(ctx)
	}()
	m.stop = sync.OnceFunc(func() {
		cancel()
		select {
		case <-done:
		case <-time.After(writeTimeout / 2): // before any of the connection's own timeouts
			m.tb.Error("Run does not return")
		}
	})
	m.tb.Cleanup(m.stop)
	return m
}

func (m *member) drive(tile geo.Tile, lap int) *road.Experience {
	m.tb.Helper()
	e := pass(m.tb, m.options.Spec.ID, tile, lap, 10)
	if _, err := m.store.Record(e); err != nil {
		m.tb.Fatal(err)
	}
	m.Wake()
	return e
}

func (m *member) unsent() int { return m.store.Unsent(m.options.Spec.ID) }

func connected(s Status) bool { return s.Connected }
func synced(s Status) bool    { return s.Synced }
func failing(s Status) bool   { return s.Err != nil }

// until waits for a status, and returns the experiences that had arrived by then.
func (m *member) until(reached func(Status) bool) map[road.ID]Arrival {
	m.tb.Helper()
	arrived := map[road.ID]Arrival{}
	for deadline := time.After(patience); !reached(m.Status()) || len(m.Arrivals()) > 0; {
		select {
		case a := <-m.Arrivals():
			arrived[a.Experience.ID()] = a
		case <-m.Changed():
		case <-deadline:
			m.tb.Fatalf("the status stays at %+v, after %d arrivals", m.Status(), len(arrived))
		}
	}
	return arrived
}

func (m *member) wantNext(e *road.Experience, from string) {
	m.tb.Helper()
	select {
	case a := <-m.Arrivals():
		if got := a.Experience; got.ID() != e.ID() || a.From != from {
			m.tb.Fatalf("lap %d in %s came from %s, want lap %d in %s from %s", got.Part, got.Tile(), a.From, e.Part, e.Tile(), from)
		}
	case <-time.After(patience):
		m.tb.Fatalf("nothing arrives, and the status is %+v", m.Status())
	}
}

// held returns what the broker retains, by topic under the fleet's root.
func held(b *brokertest.Server) map[string]string {
	held := map[string]string{}
	for _, m := range b.Watch(root + "#").Messages() {
		if m.Retained {
			held[m.Topic[len(root):]] = string(m.Payload)
		}
	}
	return held
}

func says(payload string) func(brokertest.Message) bool {
	return func(m brokertest.Message) bool { return string(m.Payload) == payload }
}
