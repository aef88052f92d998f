package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"roadforce/rig/broker/brokertest"
)

func cartSpec(t *testing.T) string {
	t.Helper()
	encoded, err := json.Marshal(spec("cart"))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestWhatAVehicleLeavesOnTheBroker(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	all := b.Watch(root + "#")
	cart := newMember(t, b.URL(), "cart")
	cart.Health([]byte(`{"mode":"stale"}`))
	cart.Health([]byte(`{"mode":"observe"}`))
	cart.run()
	if m := all.Next(); m.Topic != root+"vehicle/cart/status" || string(m.Payload) != `{"status":"online"}` {
		t.Errorf("it began with %s on %s", m.Payload, m.Topic)
	}
	all.Wait(says(`{"mode":"observe"}`))
	cart.State([]byte(`{"t":1}`))
	if m := all.Wait(says(`{"t":1}`)); m.Topic != root+"vehicle/cart/state" {
		t.Errorf("the state is on %s", m.Topic)
	}
	e := cart.drive(home, 0)
	cart.Health([]byte(`{"mode":"drive"}`))
	cart.stop()

	want := map[string]string{
		"vehicle/cart/status":            `{"status":"offline"}`,
		"vehicle/cart/spec":              cartSpec(t),
		"vehicle/cart/health":            `{"mode":"drive"}`,
		"experience/r35465c32045/cart/0": string(e.Bytes()),
		"holdings/r35465c32045/cart":     fmt.Sprintf(`{"count":1,"digest":"%.16s","slots":["%.16[1]s"]}`, e.ID()),
	}
	if diff := cmp.Diff(want, held(b)); diff != "" {
		t.Errorf("retained (-want +got):\n%s", diff)
	}
	if slices.ContainsFunc(all.Messages(), says(`{"mode":"stale"}`)) {
		t.Error("a replaced health was sent")
	}
	if s := cart.Status(); s.Connected() || s.Err != nil || cart.unsent() != 0 {
		t.Errorf("it ends with %+v and %d unsent", s, cart.unsent())
	}
}

func TestBriefLifeStillDelivers(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	cart := newMember(t, b.URL(), "cart")
	for _, tile := range route(40) {
		cart.drive(tile, 0)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	cart.Run(ended)
	if got := held(b); len(got) != 82 || got["vehicle/cart/status"] != `{"status":"offline"}` || cart.unsent() != 0 {
		t.Errorf("the broker holds %d topics, with %s, and %d are unsent", len(got), got["vehicle/cart/status"], cart.unsent())
	}
}

func TestBrokerComesLateAndRestarts(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	b.Stop()
	cart := newMember(t, b.URL(), "cart")
	if s := cart.Status(); s != (Status{}) {
		t.Errorf("before the first attempt the status is %+v", s)
	}
	cart.Health([]byte(`{"mode":"drive"}`))
	cart.Want(route(1))
	cart.run()

	for lap := range 2 {
		cart.until(failing)
		own := cart.drive(route(2)[1], lap)
		if s := cart.Status(); s.Connected() || s.Synced || cart.unsent() == 0 {
			t.Fatalf("with no broker the status is %+v and %d are unsent", s, cart.unsent())
		}
		b.Restart()
		cart.until(synced)
		due := map[string]bool{`{"status":"online"}`: true, cartSpec(t): true, `{"mode":"drive"}`: true, string(own.Bytes()): true}
		for all := b.Watch(root + "#"); len(due) > 0; {
			delete(due, string(all.Next().Payload))
		}
		peers := pass(t, "van", home, lap, 10)
		b.Publish(retained(peers))
		cart.await(peers)
		b.Stop()
	}
}

func TestLostConnectionLeavesTheWillAndResends(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	network, all := b.Proxy(), b.Watch(root+"#")
	cart := newMember(t, network.URL(), "cart").run()
	all.Wait(says(cartSpec(t)))
	network.Freeze()
	e := cart.drive(home, 0)
	network.Cut()
	for _, payload := range []string{`{"status":"lost"}`, `{"status":"online"}`, string(e.Bytes())} {
		all.Wait(says(payload))
	}
}

func TestFrozenBrokerHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before connecting", "in mid-drive"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			network := brokertest.Start(t).Proxy()
			cart := newMember(t, network.URL(), "cart")
			if when == "before connecting" {
				network.Freeze()
				cart.run()
			} else {
				cart.run().until(Status.Connected)
				network.Freeze()
			}
			for lap, tile := range route(50) {
				cart.State(make([]byte, 512<<10)) // enough to fill the socket
				cart.Health([]byte("{}"))
				cart.Want(route(lap))
				cart.drive(tile, lap)
			}
			cart.stop()
			if s := cart.Status(); cart.unsent() != 50 || s.Connected() || s.Err == nil {
				t.Errorf("it ends with %+v and %d unsent", s, cart.unsent())
			}
		})
	}
}

func TestSlotsBoundWhatTheBrokerHolds(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	experiences := b.Watch(root + "experience/#")
	cart := newMember(t, b.URL(), "cart").run()
	want := map[string]string{}
	for lap := range 20 {
		e := cart.drive(home, lap)
		experiences.Wait(says(string(e.Bytes())))
		want[fmt.Sprint("r35465c32045/cart/", lap%8)] = string(e.Bytes())
	}
	cart.stop()
	if diff := cmp.Diff(want, shelved(b)); diff != "" {
		t.Errorf("retained (-want +got):\n%s", diff)
	}
}

func TestItFailsOverToAnyAddressThatAnswers(t *testing.T) {
	t.Parallel()
	b, dead := brokertest.Start(t), brokertest.Start(t)
	dead.Stop()
	routes := map[string]*brokertest.Proxy{}
	cart := newMember(t, dead.URL(), "cart")
	for range 2 {
		p := b.Proxy()
		routes[p.URL()], cart.options.Brokers = p, append(cart.options.Brokers, p.URL())
	}
	first := cart.run().until(Status.Connected).Status().Broker
	routes[first].Cut()
	cart.until(func(s Status) bool { return s.Connected() && s.Broker != first })
	b.Watch(root + "experience/#").Wait(says(string(cart.drive(home, 0).Bytes())))
}

func TestABrokerThatHandsOutNothingNewIsLeftOrReported(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	stale := b.Proxy()
	stale.Meddle(func(m brokertest.Message, up bool) brokertest.Fate {
		return map[bool]brokertest.Fate{true: brokertest.Lost}[m.Retained && !up]
	})
	e := pass(t, "van", home, 0, 10)
	b.Publish(retained(e))
	stuck, free := newMember(t, stale.URL(), "bus"), newMember(t, stale.URL(), "cart")
	if free.options.Brokers = []string{stale.URL(), b.URL()}; free.options.order("cart")[0] != stale.URL() {
		slices.Reverse(free.options.Brokers)
	}
	stuck.wanting(home).run()
	if !free.wanting(home).run().until(synced).has(e) || stuck.until(failing).Status().Synced {
		t.Errorf("one has %+v, and the other %+v", free.Status(), stuck.Status())
	}
	stale.Meddle(nil)
	stuck.await(e)
}

func TestTwoVehiclesWithOneIDAreBothReportedAndBothHeard(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	first := newMember(t, b.URL(), "cart").wanting(home).run().until(synced)
	first.stop()
	b.Publish(brokertest.Message{Topic: root + "vehicle/cart/sync", Payload: []byte(`{"nonce":"a","instance":"yesterday"}`), Retained: true})
	network := b.Proxy()
	first = newMember(t, network.URL(), "cart").wanting(home).run().until(synced)
	network.Cut()
	if first.until(failing).until(synced).Status().Twin {
		t.Fatal("a restart or a lost connection was taken for a twin")
	}

	second := newMember(t, b.URL(), "cart").wanting(home).run()
	for _, m := range []*member{first, second} {
		m.until(func(s Status) bool { return s.Twin && s.Synced })
	}
	one, other := first.drive(home, 0), second.drive(home, 1)
	first.await(other)
	second.await(one)
}

func TestSimilarNamesDoNotShareASession(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	long := strings.Repeat("x", 64)
	ids := map[string]bool{}
	for _, names := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a_b", "c"}, {"a", "b_c"}, {"a", "c"}, {long, long}} {
		m := newMember(t, b.URL(), names[1])
		m.options.Fleet = names[0]
		m.again().run().until(Status.Connected)
		ids[clientID(names[:]...)] = true
	}
	if len(ids) != 6 {
		t.Errorf("the client ids are %v", ids)
	}
}

func TestDeliver(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	statuses := b.Watch(root + "vehicle/cart/status")
	daemon := newMember(t, b.URL(), "cart").run()
	statuses.Next()

	replay := newMember(t, b.URL(), "cart")
	for _, tile := range route(40) {
		replay.drive(tile, 0)
	}
	if err := Deliver(t.Context(), replay.options); err != nil || replay.unsent() != 0 {
		t.Fatalf("Deliver got %v and left %d unsent", err, replay.unsent())
	}
	if n := len(statuses.Messages()); n != 1 || !daemon.Status().Connected() {
		t.Errorf("there were %d statuses, and the daemon has %+v", n, daemon.Status())
	}
	if n := len(held(b)); n != 82 {
		t.Errorf("the broker holds %d topics", n)
	}

	b.Stop()
	replay.drive(home, 1)
	if err := Deliver(t.Context(), replay.options); err == nil || replay.unsent() != 1 {
		t.Errorf("with no broker Deliver got %v and left %d unsent", err, replay.unsent())
	}
}
