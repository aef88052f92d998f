package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"roadforce/mechanisms/road"
)

// batchSize is how many experiences may await acknowledgement at once.
const batchSize = 16

// Outbox holds a vehicle's experiences until the broker has them.
type Outbox interface {
	// Outbox returns up to limit unsent experiences, oldest first. It may return some
	// together with an error about others.
	Outbox(vehicle string, limit int) ([]Outgoing, error)
	// Sent removes one that the broker has acknowledged.
	Sent(e *road.Experience) error
}

// Outgoing is an experience and the slot to publish it in. It is an alias, so that an
// Outbox can name the same type without importing this package.
type Outgoing = struct {
	Experience *road.Experience
	Slot       int
}

// sender empties a vehicle's outbox over one connection.
type sender struct {
	client  *client
	options Options
	topics  topics
	// fault is told of trouble with the outbox, which is no reason to drop the connection.
	fault func(error)
}

func (s sender) sendSpec() error {
	spec, err := json.Marshal(s.options.Spec)
	if err != nil {
		return fmt.Errorf("encode spec: %w", err)
	}
	_, err = s.client.retain(message{s.topics.spec, spec})
	return err
}

// sendBatch sends the oldest few experiences, and tells whether there may be more.
func (s sender) sendBatch() (more bool, err error) {
	outbox, id := s.options.Outbox, s.options.Spec.ID
	batch, err := outbox.Outbox(id, batchSize)
	if err != nil {
		s.fault(err)
	}
	messages := make([]message, len(batch))
	for i, o := range batch {
		messages[i] = message{s.topics.experience(o.Experience.Tile(), id, o.Slot), o.Experience.Bytes()}
	}
	acknowledged, err := s.client.retain(messages...)
	for _, o := range batch[:acknowledged] {
		if fault := outbox.Sent(o.Experience); fault != nil {
			s.fault(fault)
			return false, err // or the same batch would go round for ever
		}
	}
	return len(batch) > 0, err
}

// drain sends batches until the outbox is empty or ctx has ended.
func (s sender) drain(ctx context.Context) (err error) {
	for more := true; more && err == nil && ctx.Err() == nil; {
		more, err = s.sendBatch()
	}
	return err
}

// Deliver connects once, sends the spec and all of the outbox, and disconnects. It leaves
// the vehicle's status alone, and does not disturb a Link of the same vehicle.
//
// It fails at once if nothing listens, and after 5 s if the broker does not answer.
// What was not acknowledged stays in the outbox.
func Deliver(ctx context.Context, o Options) error {
	c, err := connect(ctx, o, mqtt.NewClientOptions().SetClientID(clientID(o)+":replay"))
	if err != nil {
		return err
	}
	defer c.close()
	var faults error
	s := sender{client: c, options: o, topics: newTopics(o), fault: func(err error) { faults = errors.Join(faults, err) }}
	if err := s.sendSpec(); err != nil {
		return err
	}
	if err := s.drain(ctx); err != nil {
		return err
	}
	return errors.Join(faults, ctx.Err(), c.disconnect())
}
