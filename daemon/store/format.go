package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Everything in this file is the released format, which later releases must go on reading.

const formatVersion = 1

var (
	metaBucket    = []byte("roadforce")
	versionKey    = []byte("format")
	recordsBucket = []byte("records")
)

// A key is words joined by spaces. A space sorts before every character of a name, so
// keys sort as their words do.

const (
	experiences  = "experience "
	outboxes     = "outbox "
	supersedings = "superseded "
	trips        = "trip "
	forgottens   = "forgotten "
	exclusions   = "excluded "
	places       = "places "
	books        = "care "
	// slots are not read, and a map that is rewritten loses them.
	slots = "slot "
	// private ends the key of an experience that is never to be shared.
	private = " private"
)

func tilePrefix(tile geo.Tile) string { return experiences + tile.String() + " " }

func vehiclePrefix(tile geo.Tile, vehicle string) string { return tilePrefix(tile) + vehicle + " " }

func experienceKey(e *road.Experience) string {
	key := HoldingOf(e).key()
	if e.Private {
		key += private
	}
	return key
}

func (h Holding) key() string { return vehiclePrefix(h.Tile, h.Vehicle) + h.ID.String() }

func parseExperienceKey(key string) (h Holding, ok bool) {
	words := strings.Split(key, " ")
	if len(words) < 4 || len(words[3]) != 2*len(h.ID) {
		return h, false
	}
	_, noID := hex.Decode(h.ID[:], []byte(words[3]))
	tile, noTile := geo.ParseTile(words[1])
	h.Tile, h.Vehicle = tile, words[2]
	return h, noID == nil && noTile == nil
}

func outboxPrefix(vehicle string) string { return outboxes + vehicle + " " }

// outboxKey sorts as Experience.Compare does, because the bits of a positive float rise with it.
func outboxKey(e *road.Experience) string {
	start := math.Float64bits(math.Abs(e.Start))
	return fmt.Sprintf("%s%016x %s %016x %s", outboxPrefix(e.Vehicle()), start, e.Trip, e.Part, e.ID())
}

func supersededPrefix(vehicle string) string { return supersedings + vehicle + " " }

// supersededKey holds the marks of a vehicle's superseded experiences, the oldest first.
func supersededKey(tile geo.Tile, vehicle string) string {
	return supersededPrefix(vehicle) + tile.String()
}

func tripKey(vehicle, trip string) string { return trips + vehicle + " " + trip }

// tripBody is a trip's revision in four bytes, and the fingerprint of how its log was read.
func tripBody(revision int, fingerprint [sha256.Size]byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(revision)), fingerprint[:]...)
}

func parseTripBody(body []byte) (revision int) { return int(binary.BigEndian.Uint32(body)) }

func placesPrefix(vehicle string) string { return places + vehicle + " " }

// reelName is the key of a reel of places. Its body is place.Encode's.
type reelName struct {
	vehicle    string
	tile       geo.Tile
	generation int64
	trip       string
	part       int
}

func (n reelName) key() string {
	return fmt.Sprintf("%s%s %016x %s %016x", placesPrefix(n.vehicle), n.tile, n.generation, n.trip, n.part)
}

func parseReelKey(key string) (n reelName, ok bool) {
	var tile string
	_, err := fmt.Sscanf(key, places+"%s %s %x %s %x", &n.vehicle, &tile, &n.generation, &n.trip, &n.part)
	if err == nil {
		n.tile, err = geo.ParseTile(tile)
	}
	return n, err == nil
}

// tombstone is an order to forget a vehicle's experiences from before a generation.
type tombstone struct {
	generation int64
	erased     bool // none of their bytes is left in the file
}

// body is the generation in eight bytes, and erased in one.
func (t tombstone) body() []byte {
	body := append(binary.BigEndian.AppendUint64(nil, uint64(t.generation)), 0)
	if t.erased {
		body[8] = 1
	}
	return body
}

func parseTombstone(body []byte) tombstone {
	if len(body) != 9 {
		return tombstone{}
	}
	return tombstone{int64(binary.BigEndian.Uint64(body)), body[8] == 1}
}

// origin is the vehicle id under which an experience came, and the fleet that it belongs to, if any.
type origin struct{ from, fleet string }

// body is the origin on a line of its own, and then an experience's bytes.
func (o origin) body(encoded []byte) []byte {
	return append([]byte(strings.TrimSpace(o.from+" "+o.fleet)+"\n"), encoded...)
}

func parseExperienceBody(body []byte) (o origin, encoded []byte) {
	line, encoded, _ := bytes.Cut(body, []byte("\n"))
	o.from, o.fleet, _ = strings.Cut(string(line), " ")
	return o, encoded
}

// outboxBody is a byte that is not read, and the key of the experience.
func outboxBody(e *road.Experience) []byte { return append([]byte{0}, experienceKey(e)...) }

func parseOutboxBody(body []byte) (key string) { return string(body[min(1, len(body)):]) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the key too, so that a sound body under a damaged key is noticed.
func checksum(key, body []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, body)
}

// seal returns the value that is stored for a body, which is never empty.
func seal(key, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, checksum(key, body)), body...)
}

// unseal returns the body of a value, or nil if it is corrupt.
func unseal(key, value []byte) []byte {
	if len(value) <= crc32.Size || binary.BigEndian.Uint32(value) != checksum(key, value[crc32.Size:]) {
		return nil
	}
	return value[crc32.Size:]
}
