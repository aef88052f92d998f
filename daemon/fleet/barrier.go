package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"
)

// echoInterval is the longest wait for an echo before asking again.
const echoInterval = time.Second

// mirror tells a client when it has all of the retained messages, which MQTT does not. It sends
// messages to itself, and learns it from when they come back.
type mirror struct {
	topic string
	// instance names the process, so that two with one id notice each other.
	instance string

	awaited  atomic.Pointer[echo]
	heard    atomic.Uint32 // counts other messages, as each is handled
	waiting  atomic.Int32  // those that have come, and have yet to be
	answered atomic.Bool   // any echo has come
	doubted  atomic.Bool   // the broker took some, and returned none
}

// syncMessage is the payload of the sync topic.
type syncMessage struct {
	Nonce    string `json:"nonce"`
	Instance string `json:"instance,omitempty"`
}

// echo is a message that is expected back.
type echo struct {
	payload  []byte
	retained bool
	heard    signal
}

func (m *mirror) message() []byte { return encode(syncMessage{rand.Text(), m.instance}) }

func (m *mirror) expect(retained bool) *echo {
	e := &echo{payload: m.message(), retained: retained, heard: newSignal()}
	m.awaited.Store(e)
	return e
}

// hear takes a message on the mirror's topic, once all before it have been handled.
func (m *mirror) hear(payload []byte, retained bool) {
	if e := m.awaited.Load(); e != nil && bytes.Equal(e.payload, payload) {
		if m.answered.Store(true); e.retained == retained {
			e.heard.raise()
		}
	}
}

// deaf tells whether the broker's access rules seem to deny the topic.
func (m *mirror) deaf() bool { return m.doubted.Load() && !m.answered.Load() }

func (e *echo) await(c *client, limit time.Duration) (heard bool, err error) {
	select {
	case <-e.heard:
		return true, nil
	case <-time.After(limit):
		return false, nil
	case <-c.alive.Done():
		return false, context.Cause(c.alive)
	}
}

// settle returns once the broker can hand out all that it has retained so far, and leaves
// the topic subscribed to. NATS indexes retained messages in the background, after
// acknowledging them and again after a restart, and a subscription misses those that it
// has not reached. It goes in order, so it has reached them all once it hands out a new one.
//
// It gives up after two seconds. A node of a cluster can stay in that state for good.
func (m *mirror) settle(c *client) (settled bool, err error) {
	if m.deaf() {
		return false, nil
	}
	e := m.expect(true)
	for try, limit := 0, echoInterval/512; limit <= echoInterval; try, limit = try+1, 2*limit {
		if try%3 == 0 { // in case it was lost
			if err := c.retain(message{m.topic, e.payload}); err != nil {
				return false, err
			}
		}
		if granted, err := c.subscribe(m.topic); err != nil || !granted {
			return false, err
		}
		if heard, err := e.await(c, limit); err != nil || heard {
			return heard, err
		}
	}
	return false, nil
}

// barrier returns once all that the broker has queued for this client has been handled. It repeats its
// message, which a full queue drops like any other. If the mirror is deaf, it only waits for a lull.
func (m *mirror) barrier(c *client) error {
	const lull = 50 * time.Millisecond
	e := m.expect(false)
	for tries, silent := 0, 0; ; tries++ {
		before, limit := m.heard.Load(), min(echoInterval, 2*lull<<min(tries, 8))
		if m.deaf() {
			limit = lull
		}
		// An acknowledgement shows that silence is not the network's.
		if err := c.tell(message{m.topic, e.payload}, tries > 0); err != nil {
			return err
		}
		if heard, err := e.await(c, limit); err != nil || heard {
			return err
		}
		if m.heard.Load() != before || m.waiting.Load() > 0 {
			silent = 0 // it is behind other messages
		} else if silent++; silent == 4 {
			m.doubted.Store(true)
		}
		if silent > 0 && m.deaf() {
			return nil
		}
	}
}

// brokerQueue is how many messages Mosquitto queues for a client by default. It drops the rest without a word.
const brokerQueue = 1000

// fetch subscribes, and waits for the retained messages.
func (m *mirror) fetch(c *client, filters ...string) (granted bool, err error) {
	if granted, err = c.subscribe(filters...); err == nil {
		err = m.barrier(c)
	}
	return granted, err
}

// peek is fetch for filters that are not to stay.
func (m *mirror) peek(c *client, filters ...string) error {
	if _, err := m.fetch(c, filters...); err != nil {
		return err
	}
	return c.unsubscribe(filters...)
}
