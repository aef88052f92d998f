package fleet

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
)

// passes returns some laps by each of some vans, in each tile.
func passes(tb testing.TB, tiles []geo.Tile, vans, laps int) (all []*road.Experience) {
	tb.Helper()
	for _, tile := range tiles {
		for i := range vans * laps {
			all = append(all, pass(tb, fmt.Sprint("van", i/laps), tile, i%laps, 4))
		}
	}
	return all
}

// onceEach tells whether the broker holds each of some experiences once, and no others.
func onceEach(b *brokertest.Server, experiences []*road.Experience) bool {
	var want []string
	for _, e := range experiences {
		want = append(want, string(e.Bytes()))
	}
	return slices.Equal(slices.Sorted(maps.Values(shelved(b))), slices.Sorted(slices.Values(want)))
}

func TestANewcomerGetsFiveThousandExperiencesWhoseAuthorsAreOff(t *testing.T) {
	for name, c := range map[string]struct{ tiles, vans, laps int }{"along a route": {25, 25, 8}, "from many vehicles in two tiles": {2, 313, 8}} {
		t.Run(name, func(t *testing.T) {
			b, tiles := brokertest.Start(t), route(c.tiles)
			for i := range c.vans {
				van := newMember(t, b.URL(), fmt.Sprint("van", i))
				for lap := range c.tiles * c.laps {
					van.drive(tiles[lap%c.tiles], lap)
				}
				if err := Deliver(t.Context(), van.options); err != nil {
					t.Fatal(err)
				}
			}
			cart := newMember(t, b.URL(), "cart").wanting(tiles...).run().until(synced)
			if got, want := cart.count(tiles...), c.tiles*c.vans*c.laps; got != want || want < 5000 || cart.Status().Missing != 0 {
				t.Errorf("%d of %d arrived, and the status is %+v", got, want, cart.Status())
			}
		})
	}
}

func TestOneRelaysSlotsMayOutnumberTheBrokersQueue(t *testing.T) {
	t.Parallel()
	b, all := brokertest.Start(t), passes(t, route(1), 300, 4)
	bus := newMember(t, b.URL(), "bus").learn(all...)
	bus.drive(home, 0)
	if err := Deliver(t.Context(), bus.options); err != nil {
		t.Fatal(err)
	}
	if got := newMember(t, b.URL(), "cart").wanting(home).run().until(synced).count(home); got != len(all)+1 {
		t.Errorf("%d of %d arrived", got, len(all)+1)
	}
	if n, err := Forget(t.Context(), access(b.URL()), "van7"); n != 4 || err != nil {
		t.Errorf("Forget = %d, %v", n, err)
	}
}

func TestWhatTheBrokerDropsIsAskedForByName(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	van := newMember(t, b.URL(), "van").run()
	first, second := van.drive(home, 0), van.drive(home, 1)
	van.stop()
	var dropped atomic.Int32
	network := b.Proxy()
	network.Meddle(func(m brokertest.Message, _ bool) brokertest.Fate {
		if strings.Contains(m.Topic, "/experience/") && dropped.Add(1) <= 2 {
			return brokertest.Lost
		}
		return brokertest.Delivered
	})
	if cart := newMember(t, network.URL(), "cart").wanting(home).run().until(synced); !cart.has(first, second) {
		t.Errorf("it is synced with %d of 2", cart.count(home))
	}
}

func TestWhatTheBrokerHasLostIsKnownToBeMissingAndComesFromAPeer(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	network := b.Proxy()
	bus := newMember(t, network.URL(), "bus").wanting(home).run().until(synced)
	van := newMember(t, b.URL(), "van").run()
	e := van.drive(home, 0)
	van.stop()
	bus.await(e)

	network.Meddle(func(brokertest.Message, bool) brokertest.Fate { return brokertest.Lost }) // so the bus does not see it go
	b.Publish(brokertest.Message{Topic: retained(e).Topic, Retained: true})
	cart := newMember(t, b.URL(), "cart").wanting(home).run().until(func(s Status) bool { return s.Missing == 1 })
	network.Meddle(nil)
	cart.await(e)
	cart.until(func(s Status) bool { return s.Missing == 0 })
}

func TestAnEmptiedBrokerIsRefilledWithOneCopyOfEach(t *testing.T) {
	t.Parallel()
	b, tiles := brokertest.Start(t), route(12)
	all := passes(t, tiles, 3, 2)
	var holders []*member
	for _, id := range []string{"bus", "tram", "cart"} {
		holders = append(holders, newMember(t, b.URL(), id).learn(all...).wanting(tiles...).run())
	}
	// This one has tiles that nobody wants just now.
	far := passes(t, route(200)[12:], 1, 1)
	holders = append(holders, newMember(t, b.URL(), "lorry").learn(far...).run())
	for range 2 {
		eventually(t, "the broker has each once", func() bool { return onceEach(b, slices.Concat(all, far)) })
		for topic := range shelved(b) {
			if !slices.ContainsFunc(holders, func(m *member) bool { return strings.Split(topic, "/")[1] == m.id }) {
				t.Fatalf("a relay wrote to %s", topic)
			}
		}
		b.Restart()
	}
	eventually(t, "it is refilled", func() bool { return onceEach(b, slices.Concat(all, far)) })
	for _, m := range holders {
		m.stop()
	}
	if cart := newMember(t, b.URL(), "newcomer").wanting(route(200)...).run().until(synced); !cart.has(all...) || !cart.has(far...) {
		t.Errorf("a newcomer got %d", cart.count(route(200)...))
	}
}

func TestVehiclesThatAgreeSaySoAndThenFallSilent(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	fleet := []*member{newMember(t, b.URL(), "van").wanting(home).run(), newMember(t, b.URL(), "cart").wanting(home).run()}
	all := []*road.Experience{fleet[0].drive(home, 0), fleet[1].drive(home, 0)}
	for _, m := range fleet {
		m.await(all...)
		m.stop()
	}
	var digests []road.Mark
	for _, m := range b.Retained(root + "holdings/#") {
		var h holdings
		if err := json.Unmarshal(m.Payload, &h); err != nil || h.Count != 2 {
			t.Errorf("%s: %s", m.Topic, m.Payload)
		}
		digests = append(digests, h.Digest)
	}
	if len(digests) != 2 || digests[0] != digests[1] {
		t.Errorf("the digests are %v", digests)
	}

	traffic := b.Watch(root + "+/" + home.String() + "/#")
	before := len(traffic.Messages())
	fleet[0].again().wanting(home).run().until(synced).stop()
	fleet[1].again().run().until(synced).stop()
	if news := traffic.Messages()[before:]; len(news) > 0 {
		t.Errorf("a restart published %s", news[0].Topic)
	}
}

func TestAWipedVehicleOverwritesNothingAndGetsItsOwnBack(t *testing.T) {
	t.Parallel()
	for name, wanted := range map[string][]geo.Tile{"on its route": {home}, "in a backlog": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := brokertest.Start(t)
			before := newMember(t, b.URL(), "cart").run()
			all := []*road.Experience{before.drive(home, 0), before.drive(home, 1)}
			before.stop()
			wiped := newMember(t, b.URL(), "cart").wanting(wanted...)
			all = append(all, wiped.drive(home, 7))
			if wiped.run().stop(); !onceEach(b, all) || !wiped.has(all...) {
				t.Errorf("the broker has %v", slices.Collect(maps.Keys(shelved(b))))
			}
		})
	}
}

func TestAnExperienceThatIsAcknowledgedAndDroppedIsSentAgain(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	var dropped atomic.Int32
	network := b.Proxy()
	network.Meddle(func(m brokertest.Message, up bool) brokertest.Fate {
		if up && strings.Contains(m.Topic, "/experience/") && dropped.Add(1) <= mostTries {
			return brokertest.Lost
		}
		return brokertest.Delivered
	})
	cart := newMember(t, network.URL(), "cart")
	e := cart.drive(home, 0)
	if err := Deliver(t.Context(), cart.options); err == nil || cart.unsent() != 1 {
		t.Fatalf("Deliver got %v, and left %d unsent", err, cart.unsent())
	}
	if err := Deliver(t.Context(), cart.options); err != nil || !onceEach(b, []*road.Experience{e}) {
		t.Errorf("Deliver got %v", err)
	}
}

func TestNothingOutsideTheSiteReachesTheBroker(t *testing.T) {
	t.Parallel()
	b, tiles := brokertest.Start(t), route(6)
	network := b.Proxy()
	network.Meddle(func(m brokertest.Message, _ bool) brokertest.Fate {
		if strings.Contains(m.Topic, tiles[5].String()) || strings.Contains(m.Topic, "/hazard/"+tiles[1].String()) {
			t.Errorf("it was told of %s, or told the broker", m.Topic)
		}
		return brokertest.Delivered
	})
	b.Publish(retained(pass(t, "bus", tiles[5], 0, 10)))
	cart := newMember(t, network.URL(), "cart").learn(pass(t, "van", tiles[5], 0, 10))
	site, err := geo.NewArea(geo.Circle(home.Centre(), 300))
	if err != nil {
		t.Fatal(err)
	}
	cart.options.Site = site
	// These were recorded before there was a site. The second leaves it.
	inside := cart.drive(home, 0)
	if _, err := cart.db.Record(pass(t, "cart", home, 1, 400)); err != nil {
		t.Fatal(err)
	}
	cart.drive(tiles[1], 2)
	cart.drive(tiles[5], 3)
	for _, line := range [][]geo.Point{{tiles[1].Centre().Point()}, {home.Centre().Point(), tiles[1].Centre().Point()}} {
		slide := &road.Slide{Vehicle: "cart", Grip: 0.1, Line: line, Heading: home.Centre().Heading(90)}
		cart.Warn(Hazard{Tile: slide.Tile(), From: "cart", Slide: slide})
	}
	cart.Warn(Hazard{Tile: tiles[1], From: "cart"})
	cart.wanting(tiles...).run().until(synced).stop()

	if got := shelved(b); len(got) != 2 || got[home.String()+"/cart/0"] != string(inside.Bytes()) || cart.unsent() != 0 {
		t.Errorf("beside the bus's it shared %v, and has %d unsent", slices.Collect(maps.Keys(got)), cart.unsent())
	}
	if slide, err := road.DecodeHazard("cart", []byte(held(b)["hazard/"+home.String()+"/cart"])); err != nil || len(slide.Line) != 1 {
		t.Errorf("its hazard is %+v, %v", slide, err)
	}
}

func TestAPeerThatIsElsewhereAnswersWhenItConnects(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	van := newMember(t, b.URL(), "van").run()
	e := van.drive(home, 0)
	van.stop()
	b.Publish(brokertest.Message{Topic: retained(e).Topic, Retained: true})
	cart := newMember(t, b.URL(), "cart").wanting(home).run()
	b.Watch(root + "holdings/+/cart").Next()
	van.again().run()
	cart.await(e)
}

func TestAnExperienceThatIsPassedOnAndNotKeptIsSentAgain(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	var failed atomic.Bool
	network := b.Proxy()
	network.Meddle(func(m brokertest.Message, up bool) brokertest.Fate {
		if up && strings.Contains(m.Topic, "/experience/") && !failed.Swap(true) {
			return brokertest.Unkept
		}
		return brokertest.Delivered
	})
	cart := newMember(t, network.URL(), "cart").wanting(home).run().until(synced)
	e := cart.drive(home, 0)
	if cart.stop(); !onceEach(b, []*road.Experience{e}) {
		t.Error("the broker does not have it")
	}
}
