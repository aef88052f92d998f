// Package road learns what the road adds to a vehicle's acceleration.
//
// A Recorder cuts a drive into experiences, which vehicles share. A Survey lays the
// experiences near a path along it, fits the road together with each vehicle's
// calibration, and returns a Profile. docs/map.md gives the mathematics.
package road

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Limits of one experience.
const (
	MaxSamples = 1024
	MaxBytes   = 256 << 10
	// TileMargin is how far, in metres, an experience may stray from its tile. It keeps
	// a road that runs along a border from being cut to shreds.
	TileMargin = 25.0
	// WorstAccuracy is the largest error of a fix, in metres, that still tells one road from the next.
	WorstAccuracy = 15.0
	bestAccuracy  = 0.001
)

// ID is the SHA-256 of an experience's bytes.
type ID [sha256.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Mark is enough of an ID to know it again. The zero Mark is none, and its text is empty.
type Mark [8]byte

// Mark returns the start of the id.
func (id ID) Mark() Mark { return Mark(id[:len(Mark{})]) }

// MarshalText implements encoding.TextMarshaler.
func (m Mark) MarshalText() ([]byte, error) {
	if m == (Mark{}) {
		return nil, nil
	}
	return hex.AppendEncode(nil, m[:]), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mark) UnmarshalText(text []byte) error {
	if len(text) != 0 && len(text) != 2*len(m) {
		return errors.New("a mark is 16 hexadecimal digits")
	}
	_, err := hex.Decode(m[:], text)
	return err
}

// Date returns a Unix time, or 0 if it is from before 2000, as that of a clock that was never set is.
func Date(unix float64) float64 {
	const year2000 = 946684800
	if unix >= year2000 {
		return unix
	}
	return 0
}

// Sample is one stretch of a pass, about a cell long. Unknown values are NaN.
type Sample struct {
	// Time is when the stretch ended, in seconds since the experience began.
	Time float64
	// At is where it ended.
	At geo.Point

	// The rest are means over the stretch.
	WheelSpeed  float64 // m/s, as the sensor read it
	GroundSpeed float64 // m/s, from the fixes
	Throttle    float64 // 0 to 1
	Brake       float64 // 0 to 1
	RPM         float64
	Power       float64 // W
}

// Header says who had an experience, and when.
type Header struct {
	// Spec is the data sheet that the vehicle had then, so an experience needs nothing
	// else to be read, whatever has changed since.
	Spec        vehicle.Spec        `json:"spec"`
	Calibration vehicle.Calibration `json:"calibration"`
	// Trip names one run of the daemon or one log, and Part counts its experiences.
	// Consecutive parts follow on without a break.
	Trip string `json:"trip"`
	Part int    `json:"part"`
	// Revision counts the times that a trip's log was read again in another way, as with a
	// corrected spec. Only the latest revision counts.
	Revision int `json:"revision,omitempty"`
	// Generation is that of the last order to forget the vehicle, as far as it knew. An order
	// erases the generations before its own, so it needs no vehicle's clock to be right.
	Generation int64 `json:"generation,omitempty"`
	// Private says that it was outside the vehicle's site, and is never to be shared.
	Private bool `json:"private,omitempty"`
	// Start is Unix time, or 0 if the trip is undated.
	Start float64 `json:"t,omitempty"`
	// Accuracy is the standard deviation of the positions on each axis, in metres.
	Accuracy float64 `json:"accuracy_m"`
	// Context is what held as it began.
	Context Context `json:"context,omitempty"`
	// Automatic says that the daemon drove some of it.
	Automatic bool `json:"automatic,omitempty"`
}

// Experience is one pass through one map tile. It is immutable: only New and Decode
// make one, and nothing may change it afterwards.
type Experience struct {
	Header
	Samples []Sample

	tile    geo.Tile
	id      ID
	encoded []byte
	use     Use
}

// ID identifies the experience.
func (e *Experience) ID() ID { return e.id }

// Bytes returns the JSON that is stored and shared.
func (e *Experience) Bytes() []byte { return e.encoded }

// Vehicle is the id of the vehicle that had the experience.
func (e *Experience) Vehicle() string { return e.Spec.ID }

type tripKey struct{ vehicle, trip string }

func (e *Experience) tripKey() tripKey { return tripKey{e.Spec.ID, e.Trip} }

// Tile is where the experience began. It stays within TileMargin of there.
func (e *Experience) Tile() geo.Tile { return e.tile }

// Compare orders experiences from the oldest to the newest, with undated ones first.
// The order is total, so it is the same on every vehicle.
func (e *Experience) Compare(other *Experience) int {
	return cmp.Or(cmp.Compare(e.Start, other.Start), cmp.Compare(e.Trip, other.Trip),
		cmp.Compare(e.Part, other.Part), bytes.Compare(e.id[:], other.id[:]))
}

// Within tells whether all of the experience lies in an area.
func (e *Experience) Within(area *geo.Area) bool {
	return !slices.ContainsFunc(e.Samples, func(s Sample) bool { return !area.Contains(s.At) })
}

// Length is how far the wheels went, in metres.
func (e *Experience) Length() (metres float64) {
	clock := 0.0
	for _, s := range e.Samples {
		metres, clock = metres+math.Abs(s.WheelSpeed)*(s.Time-clock), s.Time
	}
	return metres
}
