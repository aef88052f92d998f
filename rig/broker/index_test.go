package broker

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/nats-io/nats-server/v2/server"
)

func TestEveryNodesIndexIsKeptOnAllThree(t *testing.T) {
	var routes []string
	for range 3 {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		routes = append(routes, free.Addr().String())
		free.Close()
	}
	users := []User{{Node, "nodes", "secret"}, {Vehicle, "cart", "sesame"}}
	var nodes []*Broker
	for i, route := range routes {
		b, err := Options{
			Dir: t.TempDir(), Listen: netip.MustParseAddrPort("127.0.0.1:0"), Users: users,
			Name: fmt.Sprint("node", i), Cluster: netip.MustParseAddrPort(route), Peers: slices.Delete(slices.Clone(routes), i, i+1),
		}.Start()
		if err != nil {
			t.Fatal(err)
		}
		defer b.Close()
		nodes = append(nodes, b)
	}
	for began, replicated := time.Now(), 0; replicated < 9; time.Sleep(200 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("there are %d copies of three indexes", replicated)
		}
		replicated = 0
		for _, b := range nodes {
			if !slices.ContainsFunc(nodes, func(b *Broker) bool { return b.server.JetStreamIsLeader() }) {
				break
			}
			client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(b.URL()).SetUsername("cart").SetPassword("sesame").SetProtocolVersion(4))
			client.Connect().Wait()
			client.Disconnect(0)
			if info, err := b.server.Jsz(&server.JSzOptions{}); err == nil {
				replicated += info.Consumers
			}
		}
	}
}
