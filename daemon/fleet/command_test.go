package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"roadforce/rig/broker/brokertest"
)

func TestOnlyFreshCommandsAreCarriedOut(t *testing.T) {
	t.Parallel()
	b, now := brokertest.Start(t), time.Now().Unix()
	command := func(id string, life int64, rest string) brokertest.Message {
		return brokertest.Message{Topic: root + "vehicle/cart/command", Payload: fmt.Appendf(nil, `{"id":%q,"expires":%d,%s}`, id, now+life, rest)}
	}
	stale := command("left", 300, `"command":"stop"`)
	stale.Retained = true
	b.Publish(stale)
	replies := b.Watch(root + "vehicle/cart/reply")
	cart := newMember(t, b.URL(), "cart").run()
	wantRefusal := func(want string) {
		t.Helper()
		var r Reply
		if m := replies.Next(); json.Unmarshal(m.Payload, &r) != nil || r.OK || !strings.Contains(r.Error, want) {
			t.Errorf("got %s, want %q", m.Payload, want)
		}
	}
	wantRefusal("retained")
	b.Publish(command("first", 300, `"command":"stop"`), command("far", 1e9, `"command":"stop","note":"a stop has no horizon"`))
	for _, c := range []struct {
		want    string
		message brokertest.Message
	}{
		{"used before", command("first", 300, `"command":"stop"`)},
		{"has expired", command("old", -1, `"command":"stop"`)},
		{"at most 10 s", command("a", 300, `"command":"target","speed":1`)},
		{"at most 600 s", command("b", 9000, `"command":"exclude","vehicle":"van"`)},
		{"needs an id", command("", 5, `"command":"stop"`)},
		{"needs expires", command("c", -now, `"command":"stop"`)},
		{"needs a speed", command("d", 5, `"command":"target","speed":-1`)},
		{"needs lat and lon", command("e", 5, `"command":"map","lat":91,"lon":0`)},
		{"not a command", command("f", 5, `"command":"launch"`)},
		{"not a command", command("g", 5, `"command":`)},
	} {
		b.Publish(c.message)
		wantRefusal(c.want)
	}
	if got := []string{(<-cart.Commands()).ID, (<-cart.Commands()).ID}; len(cart.Commands()) > 0 || got[0] != "first" || got[1] != "far" {
		t.Errorf("it passed on %v and %d more", got, len(cart.Commands()))
	}

	var flood []brokertest.Message
	for i := range 3 * commandRate {
		flood = append(flood, command(fmt.Sprint(i), 5, `"command":"junk"`))
	}
	b.Publish(append(flood, command("last", 300, `"command":"stop"`))...)
	if c := <-cart.Commands(); c.ID != "last" {
		t.Errorf("after a flood it passed on %+v", c)
	}
}

func TestContext(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	say := func(name, payload string) {
		b.Publish(brokertest.Message{Topic: root + "context/" + name, Payload: []byte(payload), Retained: true})
	}
	for name, payload := range map[string]string{
		"weather": "rain", "temperature_c": " -2.5\n", "works": `{"value":true,"expires":2000}`, "event": `"open day"`, "list": "[1]", "empty": "{}", "essay": `"` + strings.Repeat("x", 200) + `"`,
	} {
		say(name, payload)
	}
	network := b.Proxy()
	cart := newMember(t, network.URL(), "cart").wanting(home).run().until(synced)
	if diff := cmp.Diff(map[string]any{"weather": "rain", "temperature_c": -2.5, "works": true, "event": "open day"}, cart.Context(1999)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	say("event", "")
	eventually(t, "a fact is cleared", func() bool { return len(cart.Context(2001)) == 2 })
	network.Freeze()
	say("weather", "")
	network.Cut()
	eventually(t, "one that was cleared meanwhile goes too", func() bool { return len(cart.Context(2001)) == 1 })
}
