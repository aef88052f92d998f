package fleet

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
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
	tb testing.TB
	// stop ends Run and waits for it.
	stop func()
}

func access(urls ...string) Access { return Access{Brokers: urls, Fleet: "campus"} }

func newMember(tb testing.TB, url, id string) *member {
	tb.Helper()
	return &member{Link: New(Options{Access: access(url), Spec: spec(id), Store: store.Volatile()}), tb: tb}
}

// again returns the vehicle as it is after a restart.
func (m *member) again() *member { return &member{Link: New(m.options), tb: m.tb} }

func (m *member) wanting(tiles ...geo.Tile) *member {
	m.Want(tiles)
	return m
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
	e := pass(m.tb, m.id, tile, lap, 10)
	if _, err := m.db.Record(e); err != nil {
		m.tb.Fatal(err)
	}
	return e
}

// learn stores peers' experiences, as if they had come on an earlier day.
func (m *member) learn(experiences ...*road.Experience) *member {
	m.tb.Helper()
	for _, e := range experiences {
		if _, err := m.db.Receive(e, e.Vehicle()); err != nil {
			m.tb.Fatal(err)
		}
	}
	return m
}

func (m *member) unsent() int { return m.db.Unsent(m.id) }

func (m *member) count(tiles ...geo.Tile) (n int) {
	for _, tile := range tiles {
		n += len(m.db.Holdings(tile))
	}
	return n
}

func (m *member) has(experiences ...*road.Experience) bool {
	return !slices.ContainsFunc(experiences, func(e *road.Experience) bool {
		_, held := m.db.Holdings(e.Tile())[e.ID().Mark()]
		return !held
	})
}

func synced(s Status) bool  { return s.Synced }
func failing(s Status) bool { return s.Err != nil }

// until waits for a status.
func (m *member) until(reached func(Status) bool) *member {
	m.tb.Helper()
	for deadline := time.After(patience); !reached(m.Status()); {
		select {
		case <-m.Changed():
		case <-deadline:
			m.tb.Fatalf("the status of %s stays at %+v", m.id, m.Status())
		}
	}
	return m
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for began := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			tb.Fatalf("it never happens that %s", what)
		}
	}
}

func (m *member) await(experiences ...*road.Experience) {
	m.tb.Helper()
	eventually(m.tb, m.id+" gets the experiences", func() bool { return m.has(experiences...) })
}

// shelved returns the experiences that the broker retains, by topic under experience/.
func shelved(b *brokertest.Server) map[string]string {
	shelved := map[string]string{}
	for _, m := range b.Retained(root + "experience/#") {
		shelved[m.Topic[len(root+"experience/"):]] = string(m.Payload)
	}
	return shelved
}

// held returns what the broker retains, by topic under the fleet's root.
func held(b *brokertest.Server) map[string]string {
	held := map[string]string{}
	for _, m := range b.Retained(root + "#") {
		if !strings.HasSuffix(m.Topic, "/sync") {
			held[m.Topic[len(root):]] = string(m.Payload)
		}
	}
	return held
}

func says(payload string) func(brokertest.Message) bool {
	return func(m brokertest.Message) bool { return string(m.Payload) == payload }
}
