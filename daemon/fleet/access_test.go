package fleet

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
)

func login(b *brokertest.Server, user string) Access {
	a := access(b.URL())
	a.Username, a.Login = user, func() (string, *tls.Config, error) { return brokertest.Password, nil, nil }
	return a
}

func TestUnderTheShippedRulesAVehicleDoesAllOfItsWork(t *testing.T) {
	t.Parallel()
	b, relayed := brokertest.StartRuled(t, "cart", "van"), pass(t, "van0", home, 0, 10)
	b.Publish(brokertest.Message{Topic: root + "context/weather", Payload: []byte("rain"), Retained: true})
	said := b.Watch(root + "vehicle/#")
	cart, van := newMember(t, b.URL(), "cart").learn(relayed), newMember(t, b.URL(), "van")
	for _, m := range []*member{cart, van} {
		m.options.Access = login(b, m.id)
		m.wanting(home).run().until(synced)
	}
	van.await(relayed, cart.drive(home, 0))
	cart.Warn(Hazard{Tile: home, From: "cart", Slide: &road.Slide{Grip: 0.1, Line: []geo.Point{home.Centre().Point()}, Heading: home.Centre().Heading(0)}})
	if h := <-van.Hazards(); h.From != "cart" || van.Context(0)["weather"] != "rain" {
		t.Errorf("the van has %+v and %v", h, van.Context(0))
	}
	cart.State([]byte("{}"))
	cart.Dynamics([]byte("{}"))
	cart.Health([]byte("{}"))
	go func() { cart.Answer(<-cart.Commands(), nil, nil) }()
	if _, err := Send(t.Context(), login(b, "operator"), "cart", Command{Verb: Stop}); err != nil {
		t.Error(err)
	}
	for due := []string{"status", "spec", "health", "state", "dynamics", "reply", home.String()}; len(due) > 0; {
		topic := said.Next().Topic
		due = slices.DeleteFunc(due, func(leaf string) bool { return strings.Contains(topic, "/cart/") && strings.HasSuffix(topic, leaf) })
	}
	if n, err := Forget(t.Context(), login(b, "operator"), "van0"); n != 1 || err != nil || van.erased().has(relayed) || cart.Status().Err != nil {
		t.Errorf("Forget = %d, %v, and the cart has %+v", n, err, cart.Status())
	}
}

func TestUnderTheShippedRulesAVehicleCanDoNothingElse(t *testing.T) {
	t.Parallel()
	b, tile := brokertest.StartRuled(t, "cart", "van"), home.String()
	for _, topic := range []string{
		"vehicle/cart/command", "vehicle/van/command", "vehicle/van/status", "vehicle/van/reply", "vehicle/van/relayed/cart/" + tile,
		"experience/" + tile + "/van/0", "hazard/" + tile + "/van", "holdings/" + tile + "/van", "context/weather", "forget/van", "forget/cart", "hazard/" + tile + "/cart",
	} {
		b.As("cart").Try(root+topic, "1")
	}
	if got := slices.Collect(maps.Keys(held(b))); !slices.Equal(got, []string{"hazard/" + tile + "/cart"}) {
		t.Errorf("the cart wrote %v", got)
	}
	b.As("van").Try(root+"vehicle/van/state", "1")
	if b.As("cart").Overhear(root+"vehicle/van/state") || b.As("cart").Overhear(root+"vehicle/+/state") || !b.As("operator").Overhear(root+"vehicle/+/state") {
		t.Error("the cart can see where the van is, or the operator cannot")
	}
	if _, err := Forget(t.Context(), login(b, "cart"), "van"); err == nil {
		t.Error("Forget claims to work with a vehicle's login")
	}
	if err := Deliver(t.Context(), newMember(t, b.URL(), "stranger").options); err == nil {
		t.Error("a stranger got in")
	}
	imposter := newMember(t, b.URL(), "van")
	imposter.options.Access = login(b, "cart")
	imposter.drive(home, 0)
	if imposter.wanting(home).run().until(failing).stop(); len(shelved(b)) > 0 || imposter.unsent() != 1 {
		t.Errorf("with another's login it has %d unsent", imposter.unsent())
	}
}

func TestWithNoDateACertificateIsStillChecked(t *testing.T) {
	dirs := []string{t.TempDir(), t.TempDir()}
	roots := make([]*x509.CertPool, len(dirs))
	for i, dir := range dirs {
		err := brokertest.Issue(dir)
		authority, _ := os.ReadFile(filepath.Join(dir, "ca.pem"))
		if roots[i] = x509.NewCertPool(); err != nil || !roots[i].AppendCertsFromPEM(authority) {
			t.Fatal(err)
		}
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(dirs[0], "server.pem"), filepath.Join(dirs[0], "server.key"))
	if err != nil {
		t.Fatal(err)
	}
	for want, secure := range map[string]*tls.Config{
		"<nil>": {ServerName: "127.0.0.1", RootCAs: roots[0]}, "not 127.0.0.2": {ServerName: "127.0.0.2", RootCAs: roots[0]}, "unknown authority": {ServerName: "127.0.0.1", RootCAs: roots[1]},
	} {
		secure.Time = func() time.Time { return time.Unix(60, 0) }
		verifyWithoutDate(secure)
		if err := secure.VerifyConnection(tls.ConnectionState{PeerCertificates: []*x509.Certificate{pair.Leaf}}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
