package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// operator is a connection from outside the fleet.
type operator struct {
	*client
	topics topics
	name   string
}

// operate connects to the first address that answers. Its handler is called for one message at a time.
func operate(ctx context.Context, a Access, name string, handle func(topic string, payload []byte, retained bool)) (o *operator, err error) {
	o = &operator{topics: topicsOf(a.Fleet), name: name}
	for _, broker := range a.Brokers {
		options := mqtt.NewClientOptions().SetClientID(clientID("operator", name)).
			SetDefaultPublishHandler(func(_ mqtt.Client, m mqtt.Message) { handle(m.Topic(), m.Payload(), m.Retained()) })
		if o.client, err = connect(ctx, a, broker, options); err == nil {
			return o, nil
		}
		err = fmt.Errorf("%s: %w", broker, err)
	}
	return nil, err
}

func (o *operator) leave() {
	_ = o.disconnect() // it has no will
	o.close()
}

func (o *operator) follow(filters ...string) error {
	granted, err := o.subscribe(filters...)
	if err == nil && !granted {
		return fmt.Errorf("the broker refuses one of the subscriptions %q; that takes an operator's login", filters)
	}
	return err
}

// Report is something that a vehicle has said of itself. It is not to be trusted.
type Report struct {
	Fleet, Vehicle string
	// Topic is status, health or state.
	Topic    string
	Payload  []byte
	Retained bool
}

// Observe passes on what vehicles say of themselves until ctx ends, and then returns nil. With no
// fleet's name it follows every fleet. It calls ready once it has subscribed.
func Observe(ctx context.Context, a Access, ready func(), report func(Report)) error {
	if a.Fleet == "" {
		a.Fleet = all
	}
	o, err := operate(ctx, a, rand.Text()[:10], func(topic string, payload []byte, retained bool) {
		if levels := strings.Split(topic, "/"); len(levels) == 6 {
			if at, err := topicsOf(levels[2]).parse(topic); err == nil {
				report(Report{levels[2], at.vehicle, string(at.kind), payload, retained})
			}
		}
	})
	if err != nil {
		return err
	}
	defer o.close()
	// One at a time, so that each has the broker's queue to itself.
	for _, k := range []kind{kindStatus, kindHealth, kindState} {
		if err := o.follow(o.topics.vehicle(all, k)); err != nil {
			return err
		}
	}
	ready()
	if <-o.alive.Done(); ctx.Err() != nil {
		return nil
	}
	return context.Cause(o.alive)
}

// Send gives a command an id and an expiry, sends it to a vehicle, and returns the reply as it came.
// If the vehicle refuses, the error says why.
func Send(ctx context.Context, a Access, vehicle string, c Command) (json.RawMessage, error) {
	const life, patience = 5 * time.Second, 15 * time.Second
	c.ID = rand.Text()[:16]
	replies := make(chan []byte, 1)
	var reply Reply
	o, err := operate(ctx, a, c.ID, func(_ string, payload []byte, _ bool) {
		var r struct{ ID string }
		if json.Unmarshal(payload, &r) == nil && r.ID == c.ID && len(replies) == 0 {
			replies <- payload
		}
	})
	if err != nil {
		return nil, err
	}
	defer o.leave()
	if err := o.follow(o.topics.vehicle(vehicle, kindReply)); err != nil {
		return nil, err
	}
	if c.Expires = float64(time.Now().Add(life).UnixMilli()) / 1e3; c.Verb == Stop {
		c.Expires += longestLife // or a vehicle whose clock is ahead could not be stopped
	}
	payload, err := json.Marshal(c)
	if err == nil {
		err = o.tell(message{o.topics.vehicle(vehicle, kindCommand), payload}, true)
	}
	if err != nil {
		return nil, err
	}
	limit := life
	if c.Verb == Map {
		limit = patience
	}
	select {
	case payload := <-replies:
		if err := json.Unmarshal(payload, &reply); err != nil || !reply.OK {
			return nil, errors.Join(err, fmt.Errorf("%s refused: %.300q", vehicle, reply.Error))
		}
		return payload, nil
	case <-time.After(limit):
		return nil, fmt.Errorf("no reply from %s in fleet %s: it is not connected, or this login may not send commands", vehicle, a.Fleet)
	case <-o.alive.Done():
		return nil, context.Cause(o.alive)
	}
}
