package brokertest

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// patience is how long a test waits for something that should happen at once.
const patience = 20 * time.Second

// markers is the prefix of the topics that watchers use for themselves. The access rules leave an operator no other.
const markers = "roadforce/v1/campus/brokertest/"

// Message is what a Watcher saw.
type Message struct {
	Topic   string
	Payload []byte
	// Retained is set if the broker held the message before the watcher subscribed.
	// To Publish, it means that the broker should hold it.
	Retained bool
}

// Watcher collects the messages that match a filter. It does not outlive a restart of
// the broker. Its methods fail the test on error, so they belong on the test's goroutine.
type Watcher struct {
	t      testing.TB
	client mqtt.Client
	grown  chan struct{}

	mu       sync.Mutex
	messages []Message
	seen     map[[2]string]bool // topics and payloads
	cursor   int                // of Next
}

// Watch returns once the subscription stands and the retained messages have arrived.
func (s *Server) Watch(filter string) *Watcher {
	s.t.Helper()
	w := &Watcher{t: s.t, grown: make(chan struct{}, 1), seen: map[[2]string]bool{}}
	w.client = s.connect(w.receive)
	s.t.Cleanup(func() { w.client.Disconnect(0) })
	// A message that NATS took just before the first subscription, and has not yet
	// indexed, comes only with the second.
	for range 2 {
		w.roundTrip()
		await(s.t, w.client.Subscribe(filter, 0, nil))
	}
	w.roundTrip()
	return w
}

// Retained returns what the broker holds under a filter, as far as it gives that to one subscriber.
func (s *Server) Retained(filter string) []Message {
	s.t.Helper()
	w := s.Watch(filter)
	defer w.client.Disconnect(0)
	return slices.DeleteFunc(w.Messages(), func(m Message) bool { return !m.Retained })
}

// roundTrip retains a marker and subscribes until the broker hands it back. By then the
// broker has indexed all earlier retained messages, and all that it had sent has arrived.
func (w *Watcher) roundTrip() {
	w.t.Helper()
	marker, returned := markers+rand.Text(), make(chan struct{})
	hear := sync.OnceFunc(func() { close(returned) })
	await(w.t, w.client.Publish(marker, 1, true, "marker"))
	for pause := time.Millisecond; pause < patience; pause *= 2 {
		await(w.t, w.client.Subscribe(marker, 0, func(_ mqtt.Client, m mqtt.Message) {
			if m.Retained() {
				hear()
			}
		}))
		select {
		case <-returned:
			await(w.t, w.client.Publish(marker, 1, true, ""))
			return
		case <-time.After(pause):
		}
	}
	w.t.Fatal("the broker does not retain messages")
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
		SetUsername(s.login[0]).SetPassword(s.login[1]).SetAutoReconnect(false).SetDefaultPublishHandler(handler))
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
	w.mu.Lock()
	defer w.mu.Unlock()
	key := [2]string{m.Topic(), string(m.Payload())}
	if strings.HasPrefix(m.Topic(), markers) || (m.Retained() && w.seen[key]) {
		return
	}
	w.seen[key] = true
	w.messages = append(w.messages, Message{m.Topic(), m.Payload(), m.Retained()})
	select {
	case w.grown <- struct{}{}:
	default:
	}
}

// Messages returns everything that the broker has sent the watcher so far, in order,
// including what was still on its way.
func (w *Watcher) Messages() []Message {
	w.t.Helper()
	w.roundTrip()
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
