package brokertest

import (
	"crypto/rand"
	"slices"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// patience is how long a test waits for something that should happen at once.
const patience = 20 * time.Second

// Message is what a Watcher saw.
type Message struct {
	Topic   string
	Payload []byte
	// Retained is set if the broker held the message before the watcher subscribed.
	Retained bool
}

// Watcher collects the messages that match a filter. It does not outlive a restart of
// the broker. Its methods fail the test on error, so they belong on the test's goroutine.
type Watcher struct {
	t      testing.TB
	client mqtt.Client
	marker string // a topic of its own
	echo   chan struct{}
	grown  chan struct{}

	mu       sync.Mutex
	messages []Message
	cursor   int // of Next
}

// Watch returns once the subscription stands and the retained messages have arrived.
func (s *Server) Watch(filter string) *Watcher {
	s.t.Helper()
	w := &Watcher{t: s.t, marker: "brokertest/" + rand.Text(), echo: make(chan struct{}, 1), grown: make(chan struct{}, 1)}
	w.client = s.connect(w.receive)
	s.t.Cleanup(func() { w.client.Disconnect(0) })
	await(s.t, w.client.SubscribeMultiple(map[string]byte{filter: 0, w.marker: 0}, nil))
	w.Messages()
	return w
}

// Publish sends messages as a stranger would, and returns once the broker has acknowledged them.
func (s *Server) Publish(messages ...Message) {
	s.t.Helper()
	client := s.connect(nil)
	defer client.Disconnect(100)
	var tokens []mqtt.Token
	for _, m := range messages {
		tokens = append(tokens, client.Publish(m.Topic, 1, m.Retained, m.Payload))
	}
	for _, token := range tokens {
		await(s.t, token)
	}
}

func (s *Server) connect(handler mqtt.MessageHandler) mqtt.Client {
	s.t.Helper()
	client := mqtt.NewClient(mqtt.NewClientOptions().AddBroker(s.URL()).SetClientID(rand.Text()).
		SetAutoReconnect(false).SetDefaultPublishHandler(handler))
	await(s.t, client.Connect())
	return client
}

func await(tb testing.TB, token mqtt.Token) {
	tb.Helper()
	if !token.WaitTimeout(patience) {
		tb.Fatal("the broker does not answer")
	}
	if err := token.Error(); err != nil {
		tb.Fatal(err)
	}
}

func (w *Watcher) receive(_ mqtt.Client, m mqtt.Message) {
	signal := w.echo
	if m.Topic() != w.marker {
		w.mu.Lock()
		w.messages = append(w.messages, Message{m.Topic(), m.Payload(), m.Retained()})
		w.mu.Unlock()
		signal = w.grown
	}
	select {
	case signal <- struct{}{}:
	default:
	}
}

// Messages returns everything that the broker has sent the watcher so far, in order,
// including what was still on its way.
func (w *Watcher) Messages() []Message {
	w.t.Helper()
	await(w.t, w.client.Publish(w.marker, 0, false, "marker"))
	select {
	case <-w.echo:
	case <-time.After(patience):
		w.t.Fatal("the broker does not answer")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.messages)
}

// Next waits for the first message that Next and Wait have not yet passed.
func (w *Watcher) Next() Message {
	w.t.Helper()
	return w.Wait(func(Message) bool { return true })
}

// Wait passes over messages until one matches, and returns it.
func (w *Watcher) Wait(match func(Message) bool) Message {
	w.t.Helper()
	for deadline := time.After(patience); ; {
		w.mu.Lock()
		unread := w.messages[w.cursor:]
		w.mu.Unlock()
		for _, m := range unread {
			w.cursor++
			if match(m) {
				return m
			}
		}
		select {
		case <-w.grown:
		case <-deadline:
			w.t.Fatalf("the awaited message is not among the %d that came", w.cursor)
		}
	}
}
