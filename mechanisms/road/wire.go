package road

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// briefestSample is the shortest that a peer's sample may be, in seconds.
const briefestSample = 0.005

// wire is an experience as it is stored and shared.
type wire struct {
	Header
	Tile    string            `json:"tile"`
	Columns map[string]column `json:"samples"`
}

// column holds one quantity of every sample. A value is Scale times the running sum
// of Delta, except at the indices in Unknown.
type column struct {
	Scale   float64 `json:"scale"`
	Delta   deltas  `json:"delta"`
	Unknown []int   `json:"unknown,omitempty"`
}

// deltas are most of a message, so they are read without reflection.
type deltas []int64

// UnmarshalJSON is given only valid JSON.
func (d *deltas) UnmarshalJSON(text []byte) error {
	inside, listed := bytes.CutPrefix(text, []byte("["))
	if inside = bytes.TrimSpace(bytes.TrimSuffix(inside, []byte("]"))); !listed || len(inside) == 0 {
		return json.Unmarshal(text, (*[]int64)(d))
	}
	*d = make(deltas, 0, min(MaxSamples, bytes.Count(inside, []byte(","))+1))
	for number := range bytes.SplitSeq(inside, []byte(",")) {
		n, err := strconv.ParseInt(string(bytes.TrimSpace(number)), 10, 64)
		if err != nil {
			return errors.New("a delta is not a whole number")
		}
		*d = append(*d, n)
	}
	return nil
}

// row is a Sample with its position in degrees.
type row struct {
	Sample
	geo.LatLon
}

// quantity describes one column.
type quantity struct {
	name      string
	scale     float64
	low, high float64
	required  bool
	field     func(*row) *float64
}

var quantities = []quantity{
	{"t_s", 1e-3, 0, 86400, true, func(r *row) *float64 { return &r.Time }},
	{"lat_deg", 1e-7, -90, 90, true, func(r *row) *float64 { return &r.Lat }},
	{"lon_deg", 1e-7, -180, 180, true, func(r *row) *float64 { return &r.Lon }},
	{"wheel_speed_m_s", 1e-3, -vehicle.MaxSpeed, vehicle.MaxSpeed, true, func(r *row) *float64 { return &r.WheelSpeed }},
	{"ground_speed_m_s", 1e-2, -vehicle.MaxSpeed, vehicle.MaxSpeed, false, func(r *row) *float64 { return &r.GroundSpeed }},
	{"throttle", 1e-3, 0, 1, false, func(r *row) *float64 { return &r.Throttle }},
	{"brake", 1e-3, 0, 1, false, func(r *row) *float64 { return &r.Brake }},
	{"rpm", 1, 0, vehicle.MaxRPM, false, func(r *row) *float64 { return &r.RPM }},
	{"power_w", 0.1, -vehicle.MaxPower, vehicle.MaxPower, false, func(r *row) *float64 { return &r.Power }},
}

// New encodes samples as an experience. The result holds them as they were rounded, so
// its author reads exactly what its peers will.
func New(header Header, samples []Sample) (*Experience, error) {
	if len(samples) == 0 {
		return nil, errors.New("an experience needs samples")
	}
	rows := make([]row, len(samples))
	for i, s := range samples {
		rows[i] = row{s, s.At.LatLon()}
	}
	w := wire{Header: header, Tile: geo.TileAt(rows[0].LatLon).String(), Columns: map[string]column{}}
	for _, q := range quantities {
		if c := q.encode(rows); len(c.Unknown) < len(rows) {
			w.Columns[q.name] = c
		}
	}
	encoded, err := json.Marshal(w)
	if err != nil {
		return nil, fmt.Errorf("encode experience: %w", err)
	}
	return w.experience(encoded)
}

// Decode reads an experience and checks that it is physically possible. It keeps encoded.
func Decode(encoded []byte) (*Experience, error) {
	if len(encoded) > MaxBytes {
		return nil, fmt.Errorf("experience of %d bytes is over the limit of %d", len(encoded), MaxBytes)
	}
	var w wire
	if err := json.Unmarshal(encoded, &w); err != nil {
		return nil, fmt.Errorf("decode experience: %w", err)
	}
	return w.experience(encoded)
}

func (w *wire) experience(encoded []byte) (*Experience, error) {
	tile, err := geo.ParseTile(w.Tile)
	if err = errors.Join(err, w.validate()); err != nil {
		return nil, fmt.Errorf("experience: %w", err)
	}
	samples, err := w.samples(tile)
	if err != nil {
		return nil, fmt.Errorf("experience: %w", err)
	}
	return &Experience{Header: w.Header, Samples: samples, tile: tile, id: sha256.Sum256(encoded), encoded: encoded}, nil
}

func (h *Header) validate() error {
	switch {
	case !vehicle.ValidName(h.Trip):
		return fmt.Errorf("trip %.80q is not 1 to 64 letters, digits, _ and -", h.Trip)
	case h.Part < 0 || h.Revision < 0 || h.Generation < 0 || h.Start < 0:
		return errors.New("part, revision, generation and t must not be negative")
	case h.Accuracy < bestAccuracy || h.Accuracy > WorstAccuracy:
		return fmt.Errorf("accuracy_m is %g, outside %g to %g", h.Accuracy, bestAccuracy, WorstAccuracy)
	}
	return errors.Join(h.Spec.Validate(), h.Calibration.Validate(), h.Context.Validate())
}

func (w *wire) samples(tile geo.Tile) ([]Sample, error) {
	n := len(w.Columns["t_s"].Delta)
	if n < 1 || n > MaxSamples {
		return nil, fmt.Errorf("%d samples, outside 1 to %d", n, MaxSamples)
	}
	rows := make([]row, n)
	for _, q := range quantities {
		if err := q.decode(w.Columns[q.name], rows); err != nil {
			return nil, fmt.Errorf("%s: %w", q.name, err)
		}
	}
	// Half a tile's diagonal and the margin, with room to spare near the poles.
	const farthest = 1.5 * geo.TileSize
	centre := tile.Centre().Point()
	samples, before := make([]Sample, n), 0.0
	for i, r := range rows {
		r.At = r.Point()
		if r.Time < before+briefestSample {
			return nil, fmt.Errorf("time does not advance at sample %d", i)
		}
		if r.At.Distance(centre) > farthest {
			return nil, fmt.Errorf("sample %d lies outside tile %s", i, tile)
		}
		samples[i], before = r.Sample, r.Time
	}
	return samples, nil
}

func (q quantity) encode(rows []row) column {
	c := column{Scale: q.scale, Delta: make([]int64, len(rows))}
	var sum int64
	for i := range rows {
		value := *q.field(&rows[i])
		if math.IsNaN(value) {
			c.Unknown = append(c.Unknown, i)
			continue
		}
		c.Delta[i] = int64(math.Round(value/q.scale)) - sum
		sum += c.Delta[i]
	}
	return c
}

func (q quantity) decode(c column, rows []row) error {
	if c.Delta == nil && !q.required {
		for i := range rows {
			*q.field(&rows[i]) = math.NaN()
		}
		return nil
	}
	if len(c.Delta) != len(rows) || (q.required && len(c.Unknown) > 0) {
		return fmt.Errorf("%d values for %d samples", len(c.Delta)-len(c.Unknown), len(rows))
	}
	sum := 0.0
	for i, delta := range c.Delta {
		sum += float64(delta)
		value := sum * c.Scale
		if slack := q.scale / 2; !(value >= q.low-slack && value <= q.high+slack) {
			return fmt.Errorf("%g is outside %g to %g", value, q.low, q.high)
		}
		*q.field(&rows[i]) = value
	}
	for _, i := range c.Unknown {
		if i < 0 || i >= len(rows) {
			return fmt.Errorf("there is no sample %d", i)
		}
		*q.field(&rows[i]) = math.NaN()
	}
	return nil
}
