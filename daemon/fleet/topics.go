package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// What the status topic says.
const online, offline, lost = "online", "offline", "lost"

func (o Options) status(status string) []byte {
	payload, _ := json.Marshal(struct { // strings cannot fail
		Status  string `json:"status"`
		Version string `json:"version,omitempty"`
	}{status, o.Version})
	return payload
}

// topics names one vehicle's topics.
type topics struct {
	status, spec, health, state, sync string
	experiences, hazards              string // the prefixes of all of the fleet's
}

func newTopics(o Options) topics {
	root := "roadforce/v1/" + o.Fleet
	own := root + "/vehicle/" + o.Spec.ID
	return topics{
		status: own + "/status", spec: own + "/spec", health: own + "/health", state: own + "/state", sync: own + "/sync",
		experiences: root + "/experience/", hazards: root + "/hazard/",
	}
}

// clientID joins the names with a character that they cannot hold and that NATS allows.
func clientID(o Options) string { return "roadforce:" + o.Fleet + ":" + o.Spec.ID }

func (t topics) experience(tile geo.Tile, vehicle string, slot int) string {
	return t.experiences + tile.String() + "/" + vehicle + "/" + strconv.Itoa(slot)
}

func (t topics) hazard(tile geo.Tile, vehicle string) string {
	return t.hazards + tile.String() + "/" + vehicle
}

// tile is the filter for every experience in a tile.
func (t topics) tile(tile geo.Tile) string { return t.experiences + tile.String() + "/+/+" }

// slot is the filter for one slot of every vehicle in a tile.
func (t topics) slot(tile geo.Tile, slot int) string { return t.experience(tile, "+", slot) }

// arrival reads a message on an experience's topic or a hazard's. It trusts neither.
func (t topics) arrival(topic string, payload []byte) (Arrival, error) {
	if strings.HasPrefix(topic, t.hazards) {
		h, err := t.readHazard(topic, payload)
		return Arrival{Hazard: h}, err
	}
	rest, ok := strings.CutPrefix(topic, t.experiences)
	levels := strings.Split(rest, "/")
	if !ok || len(levels) != 3 || !vehicle.ValidName(levels[1]) {
		return Arrival{}, errors.New("the topic does not end in tile/vehicle/slot")
	}
	if len(payload) > road.MaxBytes { // it may have been clipped, so its size is not known
		return Arrival{}, fmt.Errorf("over the limit of %d bytes", road.MaxBytes)
	}
	e, err := road.Decode(payload)
	if err != nil {
		return Arrival{}, err
	}
	if e.Tile().String() != levels[0] {
		return Arrival{}, fmt.Errorf("the experience belongs to tile %s", e.Tile())
	}
	return Arrival{Experience: e, From: levels[1]}, nil
}
