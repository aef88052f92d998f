package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"
)

// MQTT does not tell a client when it has all of the retained messages. So the receiver
// sends messages to itself, on its sync topic, and learns it from when they come back.

// echoInterval is the longest wait for an echo before asking again.
const echoInterval = time.Second

// echo is a message that the receiver expects back.
type echo struct {
	payload  []byte
	retained bool
	heard    signal
}

func (r *receiver) expect(retained bool) *echo {
	e := &echo{payload: []byte(`{"nonce":"` + rand.Text() + `"}`), retained: retained, heard: newSignal()}
	r.awaited.Store(e)
	return e
}

func (r *receiver) await(c *client, e *echo, limit time.Duration) (heard bool, err error) {
	select {
	case <-e.heard:
		return true, nil
	case <-time.After(limit):
		return false, nil
	case <-c.alive.Done():
		return false, context.Cause(c.alive)
	case <-r.ctx.Done():
		return false, r.ctx.Err()
	}
}

// settle returns once the broker can hand out all that it has retained so far, and leaves
// the sync topic subscribed to. NATS indexes retained messages in the background, after
// acknowledging them and again after a restart, and a subscription misses those that it
// has not reached. It goes in order, so it has reached them all once it hands out a new one.
//
// If that never comes it gives up after two seconds, and the barrier finds any fault.
func (r *receiver) settle(c *client) error {
	topic, e := r.link.topics.sync, r.expect(true)
	if _, err := c.retain(message{topic, e.payload}); err != nil {
		return err
	}
	for limit := echoInterval / 512; limit <= echoInterval; limit *= 2 {
		if granted, err := c.subscribe(topic); err != nil || !granted[topic] {
			return err
		}
		if heard, err := r.await(c, e, limit); err != nil || heard {
			return err
		}
	}
	return nil
}

// barrier returns once all that the broker has queued for this client has been handled.
// It repeats its message, which a full queue drops like any other.
func (r *receiver) barrier(c *client) error {
	topic, e := r.link.topics.sync, r.expect(false)
	for silent := 0; ; {
		before := r.heard.Load()
		if err := c.tell(topic, e.payload); err != nil {
			return err
		}
		if heard, err := r.await(c, e, echoInterval); err != nil || heard {
			return err
		}
		if r.heard.Load() != before || len(r.link.arrivals) == arrivalQueue {
			silent = 0 // it is behind other messages
		} else if silent++; silent == 2 {
			r.link.setDenied(fmt.Errorf("the broker does not echo %s, which the vehicle must be allowed to write and read", topic))
		}
	}
}
