package store

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

var (
	home = geo.Tile{Row: 35465, Col: 32045}
	away = geo.Tile{Row: 35466, Col: 32045}
)

// pass describes an experience. The zero pass is the cart's first lap of its home tile.
type pass struct {
	vehicle, trip    string
	tile             geo.Tile
	lap              int
	street           int     // streets run east, 20 m apart
	drift            float64 // metres north of the street
	revision         int
	samples          int
	generation       int64
	private, undated bool
}

func (p pass) make(t rapid.TB) *road.Experience {
	t.Helper()
	p.vehicle, p.trip = cmp.Or(p.vehicle, "cart"), cmp.Or(p.trip, "monday")
	p.tile, p.samples = cmp.Or(p.tile, home), cmp.Or(p.samples, 20)
	centre := p.tile.Centre()
	start := centre.Point().Move(centre.Heading(0), 20*float64(p.street)+p.drift)
	samples := make([]road.Sample, p.samples)
	for i := range samples {
		samples[i] = road.Sample{
			Time: 0.2 * float64(i+1), At: start.Move(centre.Heading(90), float64(i)),
			WheelSpeed: 5, GroundSpeed: 5, Throttle: 0.3, RPM: math.NaN(), Power: math.NaN(),
		}
	}
	spec := vehicle.Spec{ID: p.vehicle, Mass: 450, Engine: vehicle.Engine{Curve: &vehicle.Curve{MaxForce: 1900}}}
	header := road.Header{Spec: spec, Calibration: vehicle.Nominal(), Trip: p.trip, Part: p.lap, Revision: p.revision, Generation: p.generation, Private: p.private, Accuracy: 0.3}
	if !p.undated {
		header.Start = 1.8e9 + 60*float64(p.lap)
	}
	e, err := road.New(header, samples)
	must(t, err)
	return e
}

// laps returns n passes like p, one after another.
func (p pass) laps(t rapid.TB, n int) []*road.Experience {
	t.Helper()
	laps := make([]*road.Experience, n)
	for i := range laps {
		next := p
		next.lap += i
		laps[i] = next.make(t)
	}
	return laps
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(tb testing.TB, dir string) *Store {
	tb.Helper()
	s, err := Open(dir)
	must(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}

func reopen(t *testing.T, s *Store, dir string) *Store {
	t.Helper()
	must(t, s.Close())
	return open(t, dir)
}

// record returns how many of the experiences were added.
func record(t rapid.TB, s *Store, experiences ...*road.Experience) (n int) {
	t.Helper()
	for _, e := range experiences {
		added, err := s.Record(e)
		must(t, err)
		if added {
			n++
		}
	}
	return n
}

// receive returns how many of the experiences were added.
func receive(t rapid.TB, s *Store, experiences ...*road.Experience) (n int) {
	t.Helper()
	for _, e := range experiences {
		added, err := s.Receive(e, e.Vehicle())
		must(t, err)
		if added {
			n++
		}
	}
	return n
}

func wantSame(t rapid.TB, got, want []*road.Experience) {
	t.Helper()
	names := func(experiences []*road.Experience) (names []string) {
		for _, e := range experiences {
			names = append(names, outboxKey(e))
		}
		return names
	}
	if diff := gocmp.Diff(names(want), names(got)); diff != "" {
		t.Fatalf("experiences (-want +got):\n%s", diff)
	}
}

func wantTile(t rapid.TB, s *Store, tile geo.Tile, want ...*road.Experience) {
	t.Helper()
	got, err := s.Tile(tile)
	must(t, err)
	wantSame(t, got, slices.SortedFunc(slices.Values(want), (*road.Experience).Compare))
}

// wantOutbox checks a vehicle's whole outbox.
func wantOutbox(t rapid.TB, s *Store, vehicle string, want ...*road.Experience) {
	t.Helper()
	tiles, entries := map[geo.Tile]bool{}, map[string]string{}
	for _, e := range want {
		tiles[e.Tile()], entries[experienceKey(e)] = true, outboxKey(e)
	}
	if got := s.UnsentTiles(vehicle); !slices.Equal(got, slices.SortedFunc(maps.Keys(tiles), geo.Tile.Compare)) {
		t.Fatalf("the outbox has the tiles %v, want %v", got, tiles)
	}
	if diff := gocmp.Diff(entries, s.outbox(outboxPrefix(vehicle))); diff != "" || s.Unsent(vehicle) != len(want) {
		t.Fatalf("the outbox (-want +got):\n%s", diff)
	}
}

func sent(t rapid.TB, s *Store, experiences ...*road.Experience) {
	t.Helper()
	for _, e := range experiences {
		must(t, s.Sent(HoldingOf(e)))
	}
}

func readMap(t rapid.TB, dir string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, FileName))
	must(t, err)
	return content
}

func writeMap(t rapid.TB, dir string, content []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, FileName), content, 0o600))
}
