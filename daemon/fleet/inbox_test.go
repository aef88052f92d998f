package fleet

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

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

	if cart := newMember(t, b.URL(), "cart").wanting(tiles[:2]...).run().until(synced); cart.count(tiles...) != 2 || !cart.has(first, second) {
		t.Errorf("it got %d", cart.count(tiles...))
	}
}

func TestSyncedMeansThatEverythingHasArrived(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tiles, vehicles, laps int }{
		"along a route": {35, 4, 8},
		"more than Mosquitto's queue in one round": {tilesAtOnce, 18, 8},
		"more than Mosquitto's queue in one tile":  {1, 140, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := brokertest.Start(t)
			want := fill(t, b, route(c.tiles), c.vehicles, c.laps, 2)
			cart := newMember(t, b.URL(), "cart")
			cart.Want(route(c.tiles))
			if got := cart.run().until(synced).count(route(c.tiles)...); got != want {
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
	if got := cart.run().until(synced).count(tiles...); got != 8 {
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

	cart.Want([]geo.Tile{here, ahead, route(4)[3]}) // by then the tile behind has been tended for the last time
	time.Sleep(4 * gatherFor)
	cart.until(synced)
	missed, relayed := pass(t, "van", behind, 0, 10), pass(t, "van", ahead, 1, 10)
	b.Publish(retained(missed), brokertest.Message{Topic: root + "experience/" + ahead.String() + "/bus/7", Payload: relayed.Bytes()})
	if cart.await(relayed); cart.has(missed) {
		t.Error("it still follows the tile behind")
	}

	cart.Want([]geo.Tile{behind})
	if !cart.until(synced).has(missed) {
		t.Error("it missed what came while it was away")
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
	if cart.run().until(synced).count(route(2)...) != 1 || !cart.has(good) {
		t.Errorf("it got %d", cart.count(route(2)...))
	}
	later := pass(t, "van", home, 1, 10)
	b.Publish(brokertest.Message{Topic: under + "/junk/0", Retained: true}, retained(later))
	cart.await(later)
	if s, n := cart.Status(), cart.Traffic(); !s.Synced || s.Err != nil || n.Refused != len(junk) || n.ByVehicle["junk"] != len(junk)-1 {
		t.Errorf("the status is %+v, with %+v", s, n)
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
		if got := cart.run().until(synced).count(tiles...); got != want {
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
		cart.until(Status.Connected)
		network.Freeze()
		cart.stop()
		network.Cut()
	}
}
