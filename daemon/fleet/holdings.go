package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

const (
	// MaxInTile is how many experiences a vehicle takes into one tile, and so how many slots it may need there.
	MaxInTile = 8192
	// maxAsked is how many missing experiences one message may ask for.
	maxAsked = 256
	// maxRumours is how many orders to forget it may tell of.
	maxRumours = 64
)

// holdings is what a vehicle says of one tile.
type holdings struct {
	// Count and Digest stand for all that it holds there. The digest is the exclusive or of their marks.
	Count  int       `json:"count"`
	Digest road.Mark `json:"digest"`
	// Slots says what it has put into each of its slots. Whatever any vehicle holds is in some slot, so
	// these lists together are everything that there is.
	Slots []road.Mark `json:"slots"`
	// Missing is what others list and the broker will not give. Whoever holds one sends it again.
	Missing []road.Mark `json:"missing,omitempty"`
	// Forgotten is the generation of each order to forget that it has had from an operator.
	Forgotten map[string]int64 `json:"forgotten,omitempty"`
}

func decodeHoldings(payload []byte) (*holdings, error) {
	var h holdings
	if err := json.Unmarshal(payload, &h); err != nil {
		return nil, fmt.Errorf("decode holdings: %w", err)
	}
	if h.Slots == nil || h.Count < 0 || len(h.Slots) > MaxInTile || len(h.Missing) > maxAsked || len(h.Forgotten) > maxRumours {
		return nil, errors.New("holdings have no slots, or a list in them is too long")
	}
	for id := range h.Forgotten {
		if !vehicle.ValidName(id) {
			return nil, fmt.Errorf("%.80q is not a vehicle's id", id)
		}
	}
	return &h, nil
}

func digest(held map[road.Mark]store.Holding) (sum road.Mark) {
	for mark := range held {
		for i := range sum {
			sum[i] ^= mark[i]
		}
	}
	return sum
}

// weight is about the memory that it takes, in marks.
func (h *holdings) weight() int {
	if h == nil {
		return 0
	}
	return 32 + len(h.Slots) + len(h.Missing) + 12*len(h.Forgotten)
}

// offers tells whether two say the same, but for the count and the digest. Those change with every
// peer's pass, and are not worth a message of their own.
func (h *holdings) offers(other *holdings) bool {
	if h == nil || other == nil {
		return h == other
	}
	return slices.Equal(h.Slots, other.Slots) && slices.Equal(h.Missing, other.Missing) && maps.Equal(h.Forgotten, other.Forgotten)
}

func (h *holdings) equal(other *holdings) bool {
	return h.offers(other) && (h == nil || h.Count == other.Count && h.Digest == other.Digest)
}
