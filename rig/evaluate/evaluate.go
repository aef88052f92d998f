// Package evaluate asks of a map whether it helps. It leaves each vehicle, trip or pass out in turn, and
// has the map of the others predict how it accelerated. docs/evaluating.md gives the method.
package evaluate

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// By is what is left out at a time.
type By string

// The ways to leave out. Auto is the first of the others that leaves something in.
const (
	Auto    By = ""
	Vehicle By = "vehicle"
	Trip    By = "trip"
	Pass    By = "pass"
)

// Map is the experiences to be judged.
type Map struct {
	Tiles   []geo.Tile
	Library road.Library
	Cell    float64
	// Slopes may be nil.
	Slopes *Slopes
}

// Result is an evaluation.
type Result struct {
	By   By    `json:"by"`
	Rows []Row `json:"left_out"`
	All  Row   `json:"all"`
	// Driven is how many metres the map holds, and Tried how many of them were left out.
	Driven  float64 `json:"driven_m"`
	Tried   float64 `json:"tried_m"`
	Verdict Verdict `json:"verdict"`
	Summary string  `json:"summary"`
	// Slope is nil where there is no altitude.
	Slope *Agreement `json:"slope"`
}

// Row is the root-mean-square error in acceleration, in m/s², of each predictor.
type Row struct {
	Name     string  `json:"name"`
	Seconds  float64 `json:"seconds"`
	NoMap    float64 `json:"no_map_m_s2"`
	Map      float64 `json:"map_m_s2"`
	NoEngine float64 `json:"no_engine_m_s2"`
	Shifted  float64 `json:"shifted_m_s2"`
}

// Cut is the share of the error with no map that the map takes away.
func (r Row) Cut() float64 { return 1 - r.Map/r.NoMap }

// part names an experience.
type part struct {
	tile          geo.Tile
	id            road.ID
	vehicle, trip string
	number        int
	length        float64
}

// batch is consecutive parts of one trip, which are fitted together.
type batch []part

const (
	// partsAtOnce is some 7 km.
	partsAtOnce = 16
	// mostCells bounds the work. Of a larger map, batches are tried at even intervals.
	mostCells = 200_000
)

// Run calls progress with the share of the work that is done.
func Run(ctx context.Context, m Map, by By, progress func(share float64)) (*Result, error) {
	parts, r := m.index(), &Result{By: by, Rows: []Row{}}
	vehicles, trips := map[string]bool{}, map[[2]string]bool{}
	for _, p := range parts {
		vehicles[p.vehicle], trips[[2]string{p.vehicle, p.trip}], r.Driven = true, true, r.Driven+p.length
	}
	switch {
	case by != Auto:
	case len(vehicles) > 1:
		r.By = Vehicle
	case len(trips) > 1:
		r.By = Trip
	default:
		r.By = Pass
	}

	batches, windows, slope := batches(parts, r.By), map[[2]string][]window{}, &slopeTest{Slopes: m.Slopes}
	share := min(1, mostCells*m.Cell/r.Driven)
	for i, b := range batches {
		if progress(float64(i) / float64(len(batches))); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if math.Ceil(float64(i+1)*share) == math.Ceil(float64(i)*share) {
			continue
		}
		trip := [2]string{b[0].vehicle, b[0].trip}
		for _, trial := range road.HoldOut(m.fetch(b), m.Cell, m.without(b[0], r.By)) {
			windows[trip] = append(windows[trip], withShift(trial.Windows)...)
			slope.add(trial.Profile, m.Cell)
		}
		for _, p := range b {
			r.Tried += p.length
		}
	}

	var all []miss
	var gains []float64
	rows := map[string][]miss{}
	for _, trip := range slices.SortedFunc(maps.Keys(windows), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		name := trip[0]
		misses, gain := predict(windows[trip])
		if r.By != Vehicle && len(trips) > len(vehicles) {
			name += " " + trip[1]
		}
		if len(misses) > 0 {
			rows[name], all, gains = append(rows[name], misses...), append(all, misses...), append(gains, gain)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		r.Rows = append(r.Rows, summarise(name, rows[name]))
	}
	r.All, r.Slope = summarise("all", all), slope.result()
	r.judge(all, gains)
	return r, nil
}

func (m Map) index() (parts []part) {
	for _, tile := range m.Tiles {
		for _, e := range m.Library(tile) {
			parts = append(parts, part{tile, e.ID(), e.Vehicle(), e.Trip, e.Part, e.Length()})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(a.vehicle, b.vehicle), cmp.Compare(a.trip, b.trip), cmp.Compare(a.number, b.number))
	})
	return parts
}

func batches(parts []part, by By) (all []batch) {
	for i, p := range parts {
		if i == 0 || by == Pass || p.vehicle != parts[i-1].vehicle || p.trip != parts[i-1].trip || len(all[len(all)-1]) == partsAtOnce {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], p)
	}
	return all
}

func (m Map) fetch(b batch) (experiences []*road.Experience) {
	for _, p := range b {
		for _, e := range m.Library(p.tile) {
			if e.ID() == p.id {
				experiences = append(experiences, e)
			}
		}
	}
	return experiences
}

func (m Map) without(p part, by By) road.Library {
	return func(tile geo.Tile) []*road.Experience {
		return slices.DeleteFunc(slices.Clone(m.Library(tile)), func(e *road.Experience) bool {
			return e.Vehicle() == p.vehicle && (by == Vehicle || e.Trip == p.trip && (by == Trip || e.Part == p.number))
		})
	}
}
