package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// lifetimes are the stages of Run, each of which ends after the one before.
type lifetimes struct {
	running  context.Context // everything is sent and received
	draining context.Context // experiences may still be sent
	leaving  context.Context // the connection may stay open
}

// session is one connection. Its own goroutine publishes what the vehicle says of itself, so that
// none of that waits for the librarian's.
type session struct {
	*inbox
	client *client
}

// attend connects, and calls use with the inbox at work. The connection ends when that returns.
func (l *Link) attend(life lifetimes, broker string, options *mqtt.ClientOptions, returning bool, use func(session, *librarian) error) error {
	var working sync.WaitGroup
	defer working.Wait()
	open, hangUp := context.WithCancel(life.leaving)
	defer hangUp()
	in := newInbox(life.running, open, l)
	in.returning = returning
	c, err := connect(open, l.options.Access, broker, options.SetDefaultPublishHandler(in.handle))
	if err != nil {
		return err
	}
	working.Go(in.work)
	return use(session{in, c}, &librarian{inbox: in, client: c})
}

// serve makes one connection and uses it until it fails, or until the vehicle has said
// farewell, when it returns nil.
func (l *Link) serve(life lifetimes, broker string) error {
	id, returning := l.identity()
	options := mqtt.NewClientOptions().SetClientID(id).SetBinaryWill(l.topics.vehicle(l.id, kindStatus), l.options.status(lost), 1, true)
	return l.attend(life, broker, options, returning, func(s session, librarian *librarian) error {
		l.setConnected(broker)
		if _, err := s.client.subscribe(l.topics.vehicle(l.id, kindCommand), l.topics.join(kindContext, all)); err != nil {
			return err
		}
		if err := s.greet(); err != nil {
			return err
		}
		shelved := make(chan struct{})
		go func() {
			defer close(shelved)
			if err := librarian.run(life.running); err != nil {
				s.client.end(err)
			}
		}()
		defer func() {
			s.client.close()
			<-shelved
		}()
		if err := s.publish(life.running); err != nil {
			return err
		}
		select {
		case <-s.briefed:
			if err := s.sendHazards(); err != nil {
				return err
			}
		case <-s.client.alive.Done():
		case <-life.draining.Done():
		}
		select {
		case <-shelved:
		case <-life.draining.Done():
		}
		return s.farewell()
	})
}

func (s session) greet() error {
	if err := s.sendStatus(online); err != nil {
		return err
	}
	// The broker may have lost what it retained, and the last connection may have left work.
	s.newHazard.raise()
	s.newHealth.raise()
	return s.sendSpec()
}

// publish sends whatever is due until ctx ends.
func (s session) publish(ctx context.Context) (err error) {
	beat := time.NewTicker(twinBeat)
	defer beat.Stop()
	var hazards signal // one from before an order to forget must not go out
	for briefed := s.briefed; err == nil && ctx.Err() == nil; {
		select {
		case <-briefed:
			briefed, hazards = nil, s.newHazard
		case <-hazards:
			err = s.sendHazards()
		case <-s.newHealth:
			err = s.sendHealth()
		case <-s.newSample:
			err = s.sendSamples()
		case reply := <-s.replies:
			err = s.client.tell(message{s.topics.vehicle(s.id, kindReply), reply}, false)
		case <-beat.C:
			err = s.beat()
		case <-s.client.alive.Done():
			err = context.Cause(s.client.alive)
		case <-ctx.Done():
		}
	}
	return err
}

func (s session) farewell() error {
	for _, step := range []func() error{s.sendSamples, s.sendHealth, func() error { return s.sendStatus(offline) }} {
		if err := step(); err != nil {
			return err
		}
	}
	return s.client.disconnect()
}

func (s session) sendStatus(status string) error {
	return s.client.retain(message{s.topics.vehicle(s.id, kindStatus), s.options.status(status)})
}

func (s session) sendSpec() error {
	spec, err := json.Marshal(s.options.Spec)
	if err != nil {
		return fmt.Errorf("encode spec: %w", err)
	}
	return s.client.retain(message{s.topics.vehicle(s.id, kindSpec), spec})
}

func (s session) sendHealth() error {
	if health := s.health.Load(); health != nil {
		return s.client.retain(message{s.topics.vehicle(s.id, kindHealth), *health})
	}
	return nil
}

func (s session) sendSamples() error {
	send := func(k kind, latest *atomic.Pointer[[]byte]) error {
		if payload := latest.Swap(nil); payload != nil {
			return s.client.tell(message{s.topics.vehicle(s.id, k), *payload}, false)
		}
		return nil
	}
	return errors.Join(send(kindState, &s.state), send(kindDynamics, &s.dynamics))
}

// Deliver connects once, sends the spec and all of the outbox, and disconnects. It leaves
// the vehicle's status alone, and does not disturb a Link of the same vehicle.
//
// It fails at once if nothing listens, and after 5 s if the broker does not answer.
// What the broker has not taken stays in the outbox.
func Deliver(ctx context.Context, o Options) (err error) {
	l := New(o)
	l.instance = ""
	ended, end := context.WithCancel(ctx)
	end()
	for _, broker := range o.order(l.id) {
		options := mqtt.NewClientOptions().SetClientID(clientID(o.Fleet, l.id, "replay"))
		err = l.attend(lifetimes{ended, ctx, ctx}, broker, options, false, func(s session, librarian *librarian) error {
			if err := s.sendSpec(); err != nil {
				return err
			}
			if err := librarian.run(ended); err != nil {
				return err
			}
			return s.client.disconnect()
		})
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	if err == nil && l.db.Unsent(l.id) > 0 {
		return errors.New("the broker did not take them all, or peers say that this vehicle was forgotten")
	}
	return err
}
