package fleet

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker"
	"roadforce/rig/broker/brokertest"
)

func TestNewcomerLearnsFromAVehicleThatHasGone(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	tiles := route(3)
	van := newMember(t, b.URL(), "van").run()
	first, second := van.drive(tiles[0], 0), van.drive(tiles[1], 1)
	van.drive(tiles[2], 2)
	van.stop()

	cart := newMember(t, b.URL(), "cart")
	cart.Want(tiles[:2])
	got := cart.run().until(synced)
	if len(got) != 2 || got[first.ID()].From != "van" || got[second.ID()].From != "van" {
		t.Errorf("got %v", got)
	}
}

func TestSyncedMeansThatEverythingHasArrived(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tiles, vehicles, laps int }{
		"along a route": {35, 2, 16},
		"more than Mosquitto's queue in one round": {tilesAtOnce, 9, 16},
		"more than Mosquitto's queue in one tile":  {1, 70, 16},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := brokertest.Start(t)
			want := fill(t, b, route(c.tiles), c.vehicles, c.laps, 2)
			cart := newMember(t, b.URL(), "cart")
			cart.Want(route(c.tiles))
			if got := len(cart.run().until(synced)); got != want {
				t.Errorf("%d of %d arrived", got, want)
			}
		})
	}
}

func TestNewcomerWaitsForARestartedBrokerToFindItsMessages(t *testing.T) {
	t.Parallel()
	dir, tiles := t.TempDir(), route(1500)
	start := func() *broker.Broker {
		b, err := broker.Start(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(b.Close)
		return b
	}
	b := start()
	van := newMember(t, b.URL(), "van")
	for lap, tile := range tiles {
		van.drive(tile, lap)
	}
	if err := Deliver(t.Context(), van.options); err != nil {
		t.Fatal(err)
	}
	b.Close()

	cart := newMember(t, start().URL(), "cart")
	cart.Want(tiles[len(tiles)-8:])
	if got := len(cart.run().until(synced)); got != 8 {
		t.Errorf("%d of the last 8 arrived", got)
	}
}

func TestWantMovesTheSubscriptions(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	behind, here, ahead := route(3)[0], route(3)[1], route(3)[2]
	cart := newMember(t, b.URL(), "cart").run()
	cart.Want([]geo.Tile{behind, here, here})
	cart.until(synced)
	if cart.Want([]geo.Tile{here}); !cart.Status().Synced {
		t.Error("dropping a tile ended the sync")
	}
	cart.Want([]geo.Tile{here, ahead})
	cart.until(synced)

	missed, relayed := pass(t, "van", behind, 0, 10), pass(t, "van", ahead, 1, 10)
	b.Publish(retained(missed), brokertest.Message{Topic: root + "experience/" + ahead.String() + "/bus/7", Payload: relayed.Bytes()})
	cart.wantNext(relayed, "bus")

	cart.Want([]geo.Tile{behind})
	if got := cart.until(synced); len(got) != 1 || got[missed.ID()].From != "van" {
		t.Errorf("on returning it got %v", got)
	}
}

func TestUnreadArrivalsHoldUpTheSyncButNotTheFarewell(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	fill(t, b, route(1), 16, 16, 100)
	cart := newMember(t, b.URL(), "cart").run()
	cart.until(synced)
	if cart.Want(route(1)); cart.Status().Synced {
		t.Fatal("it is synced at once")
	}
	<-cart.Arrivals()
	cart.drive(home, 0)
	if cart.Status().Synced {
		t.Fatal("it is synced with most still to come")
	}
	cart.stop()
	if status := held(b)["vehicle/cart/status"]; status != `{"status":"offline"}` || cart.unsent() != 0 {
		t.Errorf("it ends %s with %d unsent", status, cart.unsent())
	}
}

func TestJunkIsRefusedAndStarvesNothing(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	good, under := pass(t, "van", home, 0, 10), root+"experience/"+home.String()
	padded := func(size int) []byte {
		return append(bytes.Clone(good.Bytes()), bytes.Repeat([]byte(" "), size-len(good.Bytes()))...)
	}
	junk := map[string][]byte{
		"/junk/0":   []byte("\x00\xff\nnot JSON"),
		"/junk/1":   []byte(`{"tile":"\u001b[2J"}`),
		"/junk/2":   pass(t, "van", route(2)[1], 0, 10).Bytes(),
		"/junk/3":   padded(road.MaxBytes + 1),
		"/junk/4":   padded(3 * maxPacket),
		"/a=b\"c/0": good.Bytes(),
	}
	messages := []brokertest.Message{retained(good)}
	for topic, payload := range junk {
		messages = append(messages, brokertest.Message{Topic: under + topic, Payload: payload, Retained: true})
	}
	b.Publish(messages...)

	var log bytes.Buffer
	cart := newMember(t, b.URL(), "cart")
	cart.log = slog.New(slog.NewTextHandler(&log, nil))
	cart.Want(route(1))
	if got := cart.run().until(synced); len(got) != 1 || got[good.ID()].From != "van" {
		t.Errorf("got %v", got)
	}
	later := pass(t, "van", home, 1, 10)
	b.Publish(brokertest.Message{Topic: under + "/junk/0", Retained: true}, retained(later))
	cart.wantNext(later, "van")
	if s := cart.Status(); s != (Status{Connected: true, Synced: true, Refused: len(junk)}) {
		t.Errorf("the status is %+v", s)
	}
	cart.stop()
	if text := log.String(); strings.Count(text, "\n") != 2 || strings.Count(text, "refused a message") != 1 {
		t.Errorf("want one connection and one complaint, got:\n%s", text)
	}
}

// BenchmarkSync is a newcomer's wait for a route of 7 km that three vehicles have driven.
func BenchmarkSync(b *testing.B) {
	server, tiles := brokertest.Start(b), route(35)
	want := fill(b, server, tiles, 3, 1, 200)
	for b.Loop() {
		cart := newMember(b, server.URL(), "cart")
		cart.Want(tiles)
		if got := len(cart.run().until(synced)); got != want {
			b.Fatalf("%d of %d arrived", got, want)
		}
		cart.stop()
	}
}

// BenchmarkLeaveFrozenBroker is the longest that Run takes to return.
func BenchmarkLeaveFrozenBroker(b *testing.B) {
	network := brokertest.Start(b).Proxy()
	for b.Loop() {
		cart := newMember(b, network.URL(), "cart").run()
		cart.until(connected)
		network.Freeze()
		cart.stop()
		network.Cut()
	}
}
