package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"roadforce/mechanisms/geo"
)

const (
	// tilesAtOnce keeps a round of subscriptions within brokerQueue while no more than
	// seven vehicles have filled their slots there.
	tilesAtOnce = 8
	// brokerQueue is how many messages Mosquitto queues for a client by default. It drops
	// the rest without a word.
	brokerQueue = 1000
	// echoInterval is how often an unanswered barrier is sent again, since it may have been dropped too.
	echoInterval = time.Second
	// retryInterval is how long a refused subscription is left alone.
	retryInterval = 10 * time.Second
)

// receiver is the subscribing half of one connection.
type receiver struct {
	link *Link
	ctx  context.Context // ends when nothing more is to be received

	heard  atomic.Uint32          // counts messages, other than on the sync topic
	nonce  atomic.Pointer[string] // that the barrier waits for
	echoed signal

	// Only follow's goroutine uses these. A tile that was asked for is true if it was granted.
	asked map[geo.Tile]bool
}

func newReceiver(ctx context.Context, l *Link) *receiver {
	return &receiver{link: l, ctx: ctx, echoed: newSignal(), asked: map[geo.Tile]bool{}}
}

// handle takes each message in the order in which the broker sent them. While it blocks,
// paho reads no further.
func (r *receiver) handle(topic string, payload []byte) {
	if r.ctx.Err() != nil {
		return
	}
	if topic == r.link.topics.sync {
		if nonce := r.nonce.Load(); nonce != nil && *nonce == string(payload) && r.nonce.CompareAndSwap(nonce, nil) {
			r.echoed.raise()
		}
		return
	}
	r.heard.Add(1)
	if len(payload) == 0 { // a slot was cleared
		return
	}
	arrival, err := r.link.topics.arrival(topic, payload)
	if err != nil {
		r.link.refuse(topic, err)
		return
	}
	select {
	case r.link.arrivals <- arrival:
	case <-r.ctx.Done():
	}
}

// follow keeps the subscriptions in line with Want, until the connection or r.ctx ends.
func (r *receiver) follow(c *client) error {
	// If this is refused, the barrier reports it.
	if _, err := c.subscribe(r.link.topics.sync); err != nil {
		return err
	}
	retry := time.NewTicker(retryInterval)
	defer retry.Stop()
	for r.ctx.Err() == nil {
		wanted, missing := r.link.wants()
		if err := r.leaveAllBut(c, wanted); err != nil {
			return err
		}
		r.reportRefusals(missing)
		if missing = slices.DeleteFunc(missing, r.refused); len(missing) > 0 {
			if err := r.fetch(c, missing[:min(len(missing), tilesAtOnce)]); err != nil {
				return err
			}
			continue
		}
		select {
		case <-r.link.newWant:
		case <-retry.C:
			maps.DeleteFunc(r.asked, func(_ geo.Tile, granted bool) bool { return !granted })
		case <-c.alive.Done():
			return context.Cause(c.alive)
		case <-r.ctx.Done():
		}
	}
	return r.ctx.Err()
}

func (r *receiver) refused(tile geo.Tile) bool {
	granted, asked := r.asked[tile]
	return asked && !granted
}

func (r *receiver) leaveAllBut(c *client, wanted []geo.Tile) error {
	unwanted := maps.Clone(r.asked)
	for _, tile := range wanted {
		delete(unwanted, tile)
	}
	var filters []string
	for tile := range unwanted {
		filters = append(filters, r.link.topics.tile(tile))
		delete(r.asked, tile)
	}
	return c.unsubscribe(filters...)
}

func (r *receiver) reportRefusals(missing []geo.Tile) {
	if i := slices.IndexFunc(missing, r.refused); i >= 0 {
		r.link.setDenied(fmt.Errorf("the broker refuses the subscription to %s", r.link.topics.tile(missing[i])))
	} else if len(missing) == 0 {
		r.link.setDenied(nil)
	}
}

// fetch subscribes to tiles and waits for their retained messages. If so many come that
// the broker may have dropped some, it asks for each half again.
func (r *receiver) fetch(c *client, tiles []geo.Tile) error {
	filters := make([]string, len(tiles))
	for i, tile := range tiles {
		filters[i] = r.link.topics.tile(tile)
	}
	before := r.heard.Load()
	granted, err := c.subscribe(filters...)
	if err != nil {
		return err
	}
	if err := r.barrier(c); err != nil {
		return err
	}
	if half := len(tiles) / 2; half > 0 && r.heard.Load()-before >= brokerQueue {
		if err := r.fetch(c, tiles[:half]); err != nil {
			return err
		}
		return r.fetch(c, tiles[half:])
	}
	for i, tile := range tiles {
		r.asked[tile] = granted[filters[i]]
	}
	r.link.setArrived(slices.DeleteFunc(slices.Clone(tiles), r.refused))
	return nil
}

// barrier returns once all that the broker has queued for this client has been handled.
// MQTT does not mark the end of the retained messages, so it sends a message to itself,
// which queues behind them.
func (r *receiver) barrier(c *client) error {
	topic, nonce := r.link.topics.sync, `{"nonce":"`+rand.Text()+`"}`
	r.nonce.Store(&nonce)
	for silence := 0; ; silence++ {
		before := r.heard.Load()
		if err := c.tell(topic, []byte(nonce)); err != nil {
			return err
		}
		select {
		case <-r.echoed:
			return nil
		case <-c.alive.Done():
			return context.Cause(c.alive)
		case <-r.ctx.Done():
			return r.ctx.Err()
		case <-time.After(echoInterval):
		}
		if r.heard.Load() != before || len(r.link.arrivals) == arrivalQueue {
			silence = 0
		} else if silence > 0 {
			r.link.setDenied(fmt.Errorf("the broker does not echo %s, which the vehicle must be allowed to write and read", topic))
		}
	}
}
