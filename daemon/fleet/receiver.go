package fleet

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

const (
	// tilesAtOnce keeps a round of subscriptions within brokerQueue while no more than
	// seven vehicles have filled their slots there.
	tilesAtOnce = 8
	// brokerQueue is how many messages Mosquitto queues for a client by default. It drops
	// the rest without a word.
	brokerQueue = 1000
	// retryInterval is how long a refused subscription is left alone.
	retryInterval = 10 * time.Second
)

// receiver is the subscribing half of one connection.
type receiver struct {
	link *Link
	ctx  context.Context // ends when nothing more is to be received

	heard   atomic.Uint32 // counts messages, other than on the sync topic
	awaited atomic.Pointer[echo]

	// asked holds the tiles that were asked for, and whether they were granted. Only follow's goroutine uses it.
	asked map[geo.Tile]bool
}

func newReceiver(ctx context.Context, l *Link) *receiver {
	return &receiver{link: l, ctx: ctx, asked: map[geo.Tile]bool{}}
}

// handle takes each message in the order in which the broker sent them. While it blocks,
// paho reads no further.
func (r *receiver) handle(_ mqtt.Client, m mqtt.Message) {
	if r.ctx.Err() != nil {
		return
	}
	topic, payload := m.Topic(), m.Payload()
	if topic == r.link.topics.sync {
		if e := r.awaited.Load(); e != nil && e.retained == m.Retained() && bytes.Equal(e.payload, payload) {
			e.heard.raise()
		}
		return
	}
	r.heard.Add(1)
	if len(payload) == 0 && !strings.HasPrefix(topic, r.link.topics.hazards) { // a slot was cleared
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
	retry := time.NewTicker(retryInterval)
	defer retry.Stop()
	for settled := false; r.ctx.Err() == nil; {
		wanted, missing := r.link.wants()
		if err := r.leaveAllBut(c, wanted); err != nil {
			return err
		}
		r.reportRefusals(missing)
		if missing = slices.DeleteFunc(missing, r.refused); len(missing) > 0 {
			if !settled {
				if err := r.settle(c); err != nil {
					return err
				}
				settled = true
			}
			if err := r.fetch(c, missing[:min(len(missing), tilesAtOnce)]); err != nil {
				return err
			}
			continue
		}
		settled = false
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
		filters = append(filters, r.link.topics.tile(tile), r.link.topics.hazard(tile, "+"))
		delete(r.asked, tile)
	}
	return c.unsubscribe(filters...)
}

func (r *receiver) reportRefusals(missing []geo.Tile) {
	if i := slices.IndexFunc(missing, r.refused); i >= 0 {
		r.link.setDenied(fmt.Errorf("the broker refuses the subscription to %s or %s", r.link.topics.tile(missing[i]), r.link.topics.hazard(missing[i], "+")))
	} else if len(missing) == 0 {
		r.link.setDenied(nil)
	}
}

// fetch subscribes to tiles and waits for their retained messages.
func (r *receiver) fetch(c *client, tiles []geo.Tile) error {
	filters, hazards := make([]string, len(tiles)), make([]string, len(tiles))
	for i, tile := range tiles {
		filters[i], hazards[i] = r.link.topics.tile(tile), r.link.topics.hazard(tile, "+")
	}
	// Hazards go first, so that no crowd of experiences pushes them out of the broker's queue.
	warned, err := c.subscribe(hazards...)
	if err != nil {
		return err
	}
	granted, crowded, err := r.take(c, filters...)
	if err != nil {
		return err
	}
	for i, tile := range tiles {
		if crowded {
			if err := r.fetchAgain(c, tile); err != nil {
				return err
			}
		}
		r.asked[tile] = granted[filters[i]] && warned[hazards[i]]
	}
	r.link.setArrived(slices.DeleteFunc(slices.Clone(tiles), r.refused))
	return nil
}

// fetchAgain asks for a tile alone and, if even that is too much, for one slot at a time.
// That is enough while fewer than brokerQueue vehicles have driven there.
func (r *receiver) fetchAgain(c *client, tile geo.Tile) error {
	if _, crowded, err := r.take(c, r.link.topics.tile(tile)); err != nil || !crowded {
		return err
	}
	for slot := range road.Slots {
		filter := r.link.topics.slot(tile, slot)
		if _, _, err := r.take(c, filter); err != nil {
			return err
		}
		if err := c.unsubscribe(filter); err != nil {
			return err
		}
	}
	return nil
}

// take subscribes, and waits for the retained messages. They were crowded if so many came
// that the broker may have dropped others.
func (r *receiver) take(c *client, filters ...string) (granted map[string]bool, crowded bool, err error) {
	before := r.heard.Load()
	if granted, err = c.subscribe(filters...); err == nil {
		err = r.barrier(c)
	}
	return granted, r.heard.Load()-before >= brokerQueue, err
}
