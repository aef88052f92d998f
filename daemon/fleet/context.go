package fleet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"roadforce/mechanisms/vehicle"
)

// mostFacts is how many names of context a vehicle keeps.
const mostFacts = 256

// Fact is the payload of a context topic.
type Fact struct {
	// Value is a float64, a bool, or a string of up to 128 bytes.
	Value any `json:"value"`
	// Expires is Unix time, or 0 for never.
	Expires float64 `json:"expires,omitempty"`
}

// decodeFact also takes a value by itself, and a word without its quotes.
func decodeFact(payload []byte) (f Fact, err error) {
	payload = bytes.TrimSpace(payload)
	switch {
	case bytes.HasPrefix(payload, []byte("{")):
		err = json.Unmarshal(payload, &f)
	case json.Valid(payload):
		err = json.Unmarshal(payload, &f.Value)
	case vehicle.ValidName(string(payload)):
		f.Value = string(payload)
	}
	if err != nil {
		return Fact{}, fmt.Errorf("decode context: %w", err)
	}
	switch v := f.Value.(type) {
	case float64, bool:
		return f, nil
	case string:
		if len(v) <= 128 {
			return f, nil
		}
	}
	return Fact{}, errors.New("context needs a value: a number, true or false, or a text of up to 128 bytes")
}

// Context returns what is known of today, by name, at a Unix time. It holds through a lost connection.
func (l *Link) Context(now float64) map[string]any {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	values := map[string]any{}
	for name, f := range l.facts {
		if f.Expires == 0 || f.Expires > now {
			values[name] = f.Value
		}
	}
	return values
}

func (in *inbox) takeContext(l *letter) (err error) {
	var f Fact
	if len(l.payload) > 0 {
		if f, err = decodeFact(l.payload); err != nil {
			return err
		}
	}
	in.statusMu.Lock()
	defer in.statusMu.Unlock()
	if delete(in.facts, l.vehicle); len(in.facts) >= mostFacts {
		return fmt.Errorf("there are %d names of context already", mostFacts)
	}
	if f.Value != nil {
		in.facts[l.vehicle], in.factsHeard[l.vehicle] = f, true
	} else {
		delete(in.factsHeard, l.vehicle)
	}
	return nil
}

// dropStaleFacts drops the context that this connection has not brought. It was cleared while the vehicle was away.
func (in *inbox) dropStaleFacts() {
	in.statusMu.Lock()
	defer in.statusMu.Unlock()
	maps.DeleteFunc(in.facts, func(name string, _ Fact) bool { return !in.factsHeard[name] })
}
