package broker

import (
	"fmt"
	"strings"
	"testing"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

func TestSpeaksOnlyMQTTOnLoopback(t *testing.T) {
	b, err := Start(t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if want := fmt.Sprint("tcp://127.0.0.1:", b.Port()); b.URL() != want || b.Port() <= 0 {
		t.Errorf("URL = %s, with port %d", b.URL(), b.Port())
	}
	if address := b.server.Addr(); address != nil {
		t.Errorf("NATS clients can connect at %s", address)
	}
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(b.URL()).SetClientID("test"))
	defer client.Disconnect(0)
	if token := client.Connect(); token.Wait() && token.Error() != nil {
		t.Error(token.Error())
	}
}

func TestPortIsTakenUntilClose(t *testing.T) {
	first, err := Start(t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Start(t.TempDir(), first.Port()); err == nil || !strings.Contains(err.Error(), "address already in use") {
		t.Errorf("got %v", err)
	}
	first.Close()
	second, err := Start(t.TempDir(), first.Port())
	if err != nil {
		t.Fatal(err)
	}
	second.Close()
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		broker, err := Start(b.TempDir(), 0)
		if err != nil {
			b.Fatal(err)
		}
		broker.Close()
	}
}
