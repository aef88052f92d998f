package fleet

import (
	"context"
	"sync"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// lifetimes are the stages of Run, each of which ends after the one before.
type lifetimes struct {
	running  context.Context // everything is sent and received
	draining context.Context // the outbox may still be sent
	leaving  context.Context // the connection may stay open
}

// serve makes one connection and uses it until it fails, or until the vehicle has said
// farewell, when it returns nil.
func (l *Link) serve(life lifetimes) error {
	receiving, stopReceiving := context.WithCancel(life.running)
	defer stopReceiving()
	r := newReceiver(receiving, l)
	c, err := connect(life.leaving, l.options, mqtt.NewClientOptions().
		SetClientID(clientID(l.options)).
		SetBinaryWill(l.topics.status, l.options.status(lost), 1, true).
		SetDefaultPublishHandler(r.handle))
	if err != nil {
		return err
	}
	l.setConnected()

	var following sync.WaitGroup
	defer following.Wait()
	defer c.close()
	following.Go(func() {
		if err := r.follow(c); receiving.Err() == nil {
			c.end(err)
		}
	})

	s := session{link: l, sender: sender{client: c, options: l.options, topics: l.topics, fault: func(err error) {
		l.log.Warn("cannot send all of the outbox", "error", err)
	}}}
	if err := s.greet(); err != nil {
		return err
	}
	if err := s.publish(life.running); err != nil {
		return err
	}
	return s.farewell(life.draining)
}

// session is the publishing half of one connection.
type session struct {
	sender
	link *Link
}

func (s session) greet() error {
	if err := s.sendStatus(online); err != nil {
		return err
	}
	// The broker may have lost what it retained, and the last connection may have left work.
	s.link.newHazard.raise()
	s.link.newHealth.raise()
	s.link.wake.raise()
	return s.sendSpec()
}

// publish sends whatever is due until ctx ends. The kinds take turns, so a backlog holds
// up the health for a batch or so and a hazard for one, and the state puts one message between two batches.
func (s session) publish(ctx context.Context) (err error) {
	for err == nil && ctx.Err() == nil {
		select {
		case <-s.link.wake:
			err = s.sendBacklog()
		case <-s.link.newHazard:
			err = s.sendHazards()
		case <-s.link.newHealth:
			err = s.sendHealth()
		case <-s.link.newState:
			err = s.sendState()
		case <-s.client.alive.Done():
			err = context.Cause(s.client.alive)
		case <-ctx.Done():
		}
	}
	return err
}

func (s session) sendBacklog() error {
	if err := s.sendHazards(); err != nil {
		return err
	}
	more, err := s.sendBatch()
	if more {
		s.link.wake.raise()
	}
	return err
}

func (s session) farewell(draining context.Context) error {
	if err := s.sendHazards(); err != nil {
		return err
	}
	if err := s.drain(draining); err != nil {
		return err
	}
	if err := s.sendState(); err != nil {
		return err
	}
	if err := s.sendHealth(); err != nil {
		return err
	}
	if err := s.sendStatus(offline); err != nil {
		return err
	}
	return s.client.disconnect()
}

func (s session) sendStatus(status string) error {
	_, err := s.client.retain(message{s.topics.status, s.options.status(status)})
	return err
}

func (s session) sendHealth() (err error) {
	if health := s.link.health.Load(); health != nil {
		_, err = s.client.retain(message{s.topics.health, *health})
	}
	return err
}

func (s session) sendState() error {
	if state := s.link.state.Swap(nil); state != nil {
		return s.client.tell(s.topics.state, *state)
	}
	return nil
}
