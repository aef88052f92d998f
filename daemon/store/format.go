package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// Everything in this file is the released format, which later releases must go on reading.

const formatVersion = "1"

var (
	metaBucket    = []byte("roadforce")
	versionKey    = []byte("format")
	recordsBucket = []byte("records")
)

// A key is words joined by spaces. A space sorts before every character of a name, so
// keys sort as their words do.

func tilePrefix(tile geo.Tile) string { return "experience " + tile.String() + " " }

func vehiclePrefix(tile geo.Tile, vehicle string) string { return tilePrefix(tile) + vehicle + " " }

func experienceKey(e *road.Experience) string {
	return vehiclePrefix(e.Tile(), e.Vehicle()) + e.ID().String()
}

func outboxPrefix(vehicle string) string { return "outbox " + vehicle + " " }

// outboxKey sorts as Experience.Compare does, because the bits of a positive float rise with it.
func outboxKey(e *road.Experience) string {
	start := math.Float64bits(math.Abs(e.Start))
	return fmt.Sprintf("%s%016x %s %016x %s", outboxPrefix(e.Vehicle()), start, e.Trip, e.Part, e.ID())
}

// slotKey holds the last slot that was given out, and then the mark of what each slot holds.
func slotKey(e *road.Experience) string { return "slot " + e.Vehicle() + " " + e.Tile().String() }

// supersededKey holds the marks of a vehicle's superseded experiences, the oldest first.
func supersededKey(tile geo.Tile, vehicle string) string {
	return "superseded " + vehicle + " " + tile.String()
}

func tripKey(vehicle, trip string) string { return "trip " + vehicle + " " + trip }

// tripBody is a trip's revision in four bytes, and the fingerprint of how its log was read.
func tripBody(revision int, fingerprint [sha256.Size]byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(revision)), fingerprint[:]...)
}

func parseTripBody(body []byte) (revision int) { return int(binary.BigEndian.Uint32(body)) }

const markSize = 8

// mark is enough of an experience's id to know it again.
func mark(e *road.Experience) []byte {
	id := e.ID()
	return id[:markSize]
}

// experienceBody is the id that an experience came under, a newline, and its bytes.
func experienceBody(e *road.Experience, from string) []byte {
	return append([]byte(from+"\n"), e.Bytes()...)
}

func parseExperienceBody(body []byte) (from string, encoded []byte) {
	name, encoded, _ := bytes.Cut(body, []byte("\n"))
	return string(name), encoded
}

// outboxBody is a slot in one byte, and the key of the experience.
func outboxBody(e *road.Experience, slot byte) []byte {
	return append([]byte{slot}, experienceKey(e)...)
}

func parseOutboxBody(body []byte) (slot int, key string) { return int(body[0]), string(body[1:]) }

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
