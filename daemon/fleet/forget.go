package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
)

// order is the payload of a forget topic.
type order struct {
	Generation int64 `json:"generation"`
}

func decodeOrder(payload []byte) (o order, err error) {
	const largest = 1 << 53 // that every reader of JSON holds exactly
	if err := json.Unmarshal(payload, &o); err != nil {
		return order{}, fmt.Errorf("decode order to forget: %w", err)
	}
	if o.Generation < 1 || o.Generation > largest {
		return order{}, errors.New("an order to forget needs a generation from 1 to 2^53")
	}
	return o, nil
}

// takeForget does nothing when the topic is cleared. What is erased stays so.
func (in *inbox) takeForget(l *letter) error {
	if len(l.payload) == 0 {
		return nil
	}
	o, err := decodeOrder(l.payload)
	if err != nil {
		return err
	}
	news := o.Generation > in.db.Rules().Generation(l.vehicle)
	if err = in.db.Forget(l.vehicle, o.Generation); news && err == nil {
		in.reviewDue.Store(true)
		in.stirred.raise()
	}
	return err
}

// rumour is an order to forget that a peer has had.
type rumour struct {
	generation int64
	from       string
}

// hearRumours passes over a generation that no operator could have given yet, since no order could overtake it.
func (in *inbox) hearRumours(from string, generations map[string]int64) {
	now, rules := time.Now(), in.db.Rules()
	in.statusMu.Lock()
	defer in.statusMu.Unlock()
	for id, generation := range generations {
		last, known := in.heardSay[id]
		if rules.Excludes(last.from) {
			last.generation = 0
		}
		possible := generation <= now.Add(24*time.Hour).Unix() || now.Before(surelyPast)
		if possible && generation > max(last.generation, rules.Generation(id)) && !rules.Excludes(from) && (known || len(in.heardSay) < store.MaxRules) {
			in.heardSay[id] = rumour{generation, from}
			in.reviewDue.Store(true)
		}
	}
}

// rumours returns the orders that peers have had and this vehicle has not, by the vehicle to be forgotten.
func (l *Link) rumours() map[string]rumour {
	rules := l.db.Rules()
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	rumours := maps.Clone(l.heardSay)
	maps.DeleteFunc(rumours, func(id string, r rumour) bool { return r.generation <= rules.Generation(id) || rules.Excludes(r.from) })
	return rumours
}

// Forget orders a fleet to erase all that a vehicle has shared so far, and clears that from the broker,
// where peers have relayed it too. It returns how many experiences it found there.
func Forget(ctx context.Context, a Access, vehicle string) (experiences int, err error) {
	name := rand.Text()[:10]
	e := &eraser{mirror: mirror{topic: topicsOf(a.Fleet).join("operator", name, string(kindSync))}, vehicle: vehicle, cleared: map[road.ID]int{}, erased: map[road.ID]bool{}}
	if e.operator, err = operate(ctx, a, name, e.handle); err != nil {
		return 0, err
	}
	defer e.leave()
	if err := e.follow(e.mirror.topic); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, e.retain(message{topic: e.mirror.topic})) }()
	if err = e.order(); err == nil {
		err = e.clearAll()
	}
	return len(e.erased), err
}

// eraser is one run of Forget.
type eraser struct {
	*operator
	mirror     mirror
	vehicle    string
	generation int64
	cleared    map[road.ID]int // how often, by the hash of a topic and what it held
	erased     map[road.ID]bool

	mu    sync.Mutex
	found map[string][]byte
}

func (e *eraser) handle(topic string, payload []byte, retained bool) {
	if topic == e.mirror.topic {
		e.mirror.hear(payload, retained)
		return
	}
	e.mirror.heard.Add(1)
	e.mu.Lock()
	defer e.mu.Unlock()
	if retained && e.found != nil {
		e.found[topic] = payload
	}
}

// list returns what the broker retains under a filter, or as much as it will give at once.
func (e *eraser) list(filter string) (map[string][]byte, error) {
	if settled, err := e.mirror.settle(e.client); err != nil || !settled && e.mirror.answered.Load() {
		return nil, cmp.Or(err, errStale)
	}
	e.mu.Lock()
	e.found = map[string][]byte{}
	e.mu.Unlock()
	err := e.mirror.peek(e.client, filter)
	if e.mirror.deaf() {
		err = fmt.Errorf("the broker does not echo %s; forgetting takes an operator's login", e.mirror.topic)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.found), err
}

// order publishes the order. Its generation is the time, so that it is later than any which the broker has lost.
func (e *eraser) order() error {
	topic := e.topics.join(kindForget, e.vehicle)
	found, err := e.list(topic)
	if err != nil {
		return err
	}
	last, _ := decodeOrder(found[topic])
	e.generation = max(time.Now().Unix(), last.Generation+1)
	// What it has relayed goes first. The order has every vehicle look for what the broker then lacks.
	if err := e.clear(e.topics.join(kindExperience, all, e.vehicle, all), func(_ string, payload []byte) (bool, error) {
		x, _ := road.Decode(payload)
		return x == nil || x.Vehicle() != e.vehicle, nil
	}); err != nil {
		return err
	}
	if err := e.clear(e.topics.join(kindHoldings, all, e.vehicle), everything); err != nil {
		return err
	}
	if err := e.retain(message{topic, encode(order{e.generation})}); err != nil {
		return err
	}
	if found, err = e.list(topic); err == nil {
		if now, _ := decodeOrder(found[topic]); now.Generation < e.generation {
			return fmt.Errorf("the broker did not keep %s; forgetting takes an operator's login", topic)
		}
	}
	return err
}

func everything(string, []byte) (bool, error) { return true, nil }

func (e *eraser) clearAll() error {
	err := e.clear(e.topics.relayed(all, e.vehicle, all), func(topic string, _ []byte) (bool, error) {
		levels := strings.Split(topic, "/")
		relay, tile := levels[len(levels)-4], levels[len(levels)-1]
		if err := e.clearRelay(tile, relay); err != nil {
			return false, err
		}
		// They list what is gone. The relay says them again when it next looks at the tile.
		return true, e.retain(message{topic: e.topics.join(kindHoldings, tile, relay)})
	})
	if err == nil {
		err = e.clear(e.topics.join(kindExperience, all, e.vehicle, all), e.erases)
	}
	for _, filter := range []string{e.topics.join(kindHazard, all, e.vehicle), e.topics.join(kindHoldings, all, e.vehicle), e.topics.relayed(e.vehicle, all, all)} {
		if err == nil {
			err = e.clear(filter, everything)
		}
	}
	return err
}

// clearRelay goes by name through the slots of a relay that has more than the broker gives at once.
func (e *eraser) clearRelay(tile, relay string) error {
	filter := e.topics.join(kindExperience, tile, relay, all)
	found, err := e.list(filter)
	if err != nil || len(found) < brokerQueue/2 {
		return errors.Join(err, e.clear(filter, e.erases))
	}
	for n := 0; n < MaxInTile && err == nil; n++ {
		err = e.clear(e.topics.join(kindExperience, tile, relay, numbered(relay, n).name), e.erases)
	}
	return err
}

func (e *eraser) erases(_ string, payload []byte) (bool, error) {
	x, _ := road.Decode(payload)
	erased := x != nil && x.Vehicle() == e.vehicle && x.Generation < e.generation
	if erased {
		e.erased[x.ID()] = true
	}
	return erased, nil
}

// clear clears the topics under a filter that pass a test. The broker gives only so many at once, so it
// goes round until none is left, but clears nothing more than mostTries times: what a vehicle puts back, knowing of the order, may stay.
func (e *eraser) clear(filter string, doomed func(topic string, payload []byte) (bool, error)) error {
	for {
		found, err := e.list(filter)
		if err != nil {
			return err
		}
		var clearings []message
		for topic, payload := range found {
			if sum := sha256.Sum256(append([]byte(topic), payload...)); e.cleared[sum] < mostTries {
				e.cleared[sum]++
				if yes, err := doomed(topic, payload); err != nil {
					return err
				} else if yes {
					clearings = append(clearings, message{topic: topic})
				}
			}
		}
		if err := e.retain(clearings...); err != nil || len(clearings) == 0 {
			return err
		}
	}
}
