package fleet

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// What the status topic says.
const online, offline, lost = "online", "offline", "lost"

func (o Options) status(status string) []byte {
	return encode(struct {
		Status  string `json:"status"`
		Version string `json:"version,omitempty"`
	}{status, o.Version})
}

// encode is for messages that hold no floating-point number, and so cannot fail.
func encode(message any) []byte {
	payload, _ := json.Marshal(message)
	return payload
}

// clientID joins the names with a character that they cannot hold and that NATS allows.
func clientID(names ...string) string { return "roadforce:" + strings.Join(names, ":") }

// kind is the first level of a topic, or the last of one of a vehicle's own.
type kind string

const (
	kindExperience kind = "experience"
	kindHazard     kind = "hazard"
	kindHoldings   kind = "holdings"
	kindContext    kind = "context"
	kindForget     kind = "forget"

	kindStatus   kind = "status"
	kindSpec     kind = "spec"
	kindHealth   kind = "health"
	kindState    kind = "state"
	kindDynamics kind = "dynamics"
	kindCommand  kind = "command"
	kindReply    kind = "reply"
	kindSync     kind = "sync"
)

// all stands for any name in a filter.
const all = "+"

// topics names one fleet's topics. It is their prefix.
type topics string

func topicsOf(fleet string) topics { return topics("roadforce/v1/" + fleet + "/") }

func (t topics) join(k kind, levels ...string) string {
	return string(t) + string(k) + "/" + strings.Join(levels, "/")
}

func (t topics) vehicle(id string, k kind) string { return t.join("vehicle", id, string(k)) }

// relayed is where a vehicle says that its slots in a tile hold some of an author's experiences.
func (t topics) relayed(relay, author, tile string) string {
	return t.join("vehicle", relay, "relayed", author, tile)
}

func (t topics) slot(tile geo.Tile, s slot) string {
	return t.join(kindExperience, tile.String(), s.vehicle, s.name)
}

// slot is one of a vehicle's topics for experiences in a tile.
type slot struct{ vehicle, name string }

func numbered(vehicle string, n int) slot { return slot{vehicle, strconv.Itoa(n)} }

// address is a topic, taken apart.
type address struct {
	kind kind
	tile geo.Tile
	// The vehicle is the one that the topic names, or for context, its name.
	slot
}

// parse does not trust the topic.
func (t topics) parse(topic string) (a address, err error) {
	rest, ours := strings.CutPrefix(topic, string(t))
	levels := strings.SplitN(rest, "/", 5)
	switch a.kind = kind(levels[0]); {
	case !ours:
	case a.kind == "vehicle" && len(levels) == 3:
		a.vehicle, a.kind = levels[1], kind(levels[2])
	case (a.kind == kindContext || a.kind == kindForget) && len(levels) == 2:
		a.vehicle = levels[1]
	case a.kind == kindExperience && len(levels) == 4 && vehicle.ValidName(levels[3]):
		a.name = levels[3]
		fallthrough
	case (a.kind == kindHazard || a.kind == kindHoldings) && len(levels) == 3:
		a.vehicle = levels[2]
		a.tile, err = geo.ParseTile(levels[1])
	}
	if err == nil && !vehicle.ValidName(a.vehicle) {
		return address{}, errors.New("the topic has no form that is known, or a name in it is not 1 to 64 letters, digits, _ and -")
	}
	return a, err
}
