package fleet

import (
	"strings"
	"testing"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
)

// erased waits until a vehicle has had the order to forget van0, and carries it out as its daemon would.
func (m *member) erased() *member {
	m.tb.Helper()
	eventually(m.tb, m.id+" gets the order", func() bool { return m.db.Rules().Generation("van0") > 0 })
	if err := m.db.Tidy(m.tb.Context(), store.Budget{}); err != nil {
		m.tb.Fatal(err)
	}
	return m
}

func traceOfVan0(b *brokertest.Server) (topic string) {
	for topic, payload := range held(b) {
		if strings.Contains(topic+payload, "van0") && !strings.HasPrefix(topic, "forget/") && !strings.Contains(payload, `"forgotten"`) {
			return topic
		}
	}
	return ""
}

func TestForgetErasesEverywhereAndNoRefillBringsItBack(t *testing.T) {
	t.Parallel()
	b, tiles := brokertest.Start(t), route(3)
	all := passes(t, tiles, 2, 2)
	var doomed, others []*road.Experience
	for _, e := range all {
		if e.Vehicle() == "van0" {
			doomed = append(doomed, e)
		} else {
			others = append(others, e)
		}
	}
	// The bus relays some and is switched off. The author publishes the rest, and is too.
	bus := newMember(t, b.URL(), "bus").learn(all[:8]...).wanting(tiles...).run().until(synced)
	bus.stop()
	author := newMember(t, b.URL(), "van0").learn(all[8:]...).wanting(tiles[2]).run().until(synced)
	author.stop()
	stale := newMember(t, b.URL(), "tram").learn(all...).learn(pass(t, "van0", route(9)[8], 0, 4)) // the cart has never been there
	cart := newMember(t, b.URL(), "cart").wanting(tiles...).run().until(synced)
	cart.await(all...)

	if n, err := Forget(t.Context(), access(b.URL()), "van0"); n != len(doomed) || err != nil {
		t.Fatalf("Forget = %d, %v", n, err)
	}
	b.Publish(brokertest.Message{Topic: root + "vehicle/van0/status", Retained: true}, brokertest.Message{Topic: root + "vehicle/van0/spec", Retained: true},
		brokertest.Message{Topic: root + "vehicle/van0/sync", Retained: true})
	if cart.erased().count(tiles...) != len(others) {
		t.Errorf("the cart holds %d", cart.count(tiles...))
	}
	eventually(t, "the broker has only the others'", func() bool { return onceEach(b, others) })
	bus.again().wanting(tiles...).run().erased().until(synced).stop()
	if topic := traceOfVan0(b); topic != "" || !onceEach(b, others) {
		t.Errorf("the broker still has %q", topic)
	}

	// The broker loses the order too, and a vehicle that never had it returns.
	b.Restart()
	eventually(t, "the cart refills the broker", func() bool { return onceEach(b, others) && len(b.Retained(root+"holdings/#")) == len(tiles) })
	stale.wanting(tiles...).run().until(func(s Status) bool { return s.Synced && s.Strays == "van0 (says cart)" })
	time.Sleep(6 * relayAfter)
	stale.stop()
	if topic := traceOfVan0(b); topic != "" || !stale.has(doomed...) {
		t.Errorf("the broker has %q again, or a peer's word has erased something", topic)
	}
	if _, err := Forget(t.Context(), access(b.URL()), "van0"); err != nil {
		t.Fatal(err)
	}
	if stale.again().run().erased().count(tiles...) != len(others) {
		t.Error("a second order did not reach it")
	}
}

func TestARefillThatCameBeforeTheRumourIsTakenBack(t *testing.T) {
	t.Parallel()
	b, all := brokertest.Start(t), passes(t, route(1), 2, 1)
	newMember(t, b.URL(), "tram").learn(all...).wanting(home).run()
	eventually(t, "the tram refills the broker", func() bool { return onceEach(b, all) })
	cart := newMember(t, b.URL(), "cart")
	if err := cart.db.Forget("van0", 5); err != nil {
		t.Fatal(err)
	}
	cart.wanting(home).run().until(synced)
	eventually(t, "the tram clears it", func() bool { return onceEach(b, all[1:]) && traceOfVan0(b) == "" })
	if cart.until(func(s Status) bool { return s.Strays == "" }).count(home) != 1 {
		t.Errorf("the cart took %d", cart.count(home))
	}
}

func TestForgettingARelayCostsOthersNothingAndEndsItsHazards(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	bus := newMember(t, b.URL(), "bus")
	e := bus.drive(home, 0)
	van := newMember(t, b.URL(), "van0").learn(e).wanting(home).run().until(synced)
	van.stop()
	bus.run()
	eventually(t, "the bus takes the relay's copy for delivered", func() bool { return bus.unsent() == 0 })
	van = van.again()
	van.Warn(Hazard{Tile: home, From: "van0", Slide: &road.Slide{Grip: 0.1, Line: []geo.Point{home.Centre().Point()}, Heading: home.Centre().Heading(0)}})
	if _, err := Forget(t.Context(), access(b.URL()), "van0"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the bus publishes it", func() bool { return shelved(b)[home.String()+"/bus/0"] != "" })
	if van.run().erased().stop(); len(b.Retained(root+"hazard/#")) > 0 {
		t.Error("a slide from before the order was published")
	}
}

func TestALyingRumourIsNamedAndEndsWithItsSendersExclusion(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	b.Publish(brokertest.Message{Topic: root + "holdings/" + home.String() + "/liar", Payload: []byte(`{"slots":[],"forgotten":{"bus":5,"tram":9000000000000}}`), Retained: true})
	bus := newMember(t, b.URL(), "bus").wanting(home).run().until(func(s Status) bool { return s.Strays == "bus (says liar)" })
	e := bus.drive(home, 0)
	if err := bus.db.Exclude("liar", true); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the bus publishes", func() bool { return onceEach(b, []*road.Experience{e}) && bus.Status().Strays == "" })
}
