package daemon

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"

	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/csvlog"
)

// Replay is a log that has been checked, and can be learnt from as some vehicle.
type Replay struct {
	log  *csvlog.Log
	trip road.Trip
}

// NewReplay checks a whole log without touching the map.
func NewReplay(cfg *config.Config, path string, options csvlog.Options) (*Replay, error) {
	log, err := csvlog.Open(path, options)
	if err != nil {
		return nil, err
	}
	spec := cfg.Vehicle
	switch throttle, power := log.Has(csvlog.Throttle), log.Has(csvlog.Power); {
	case !log.Has(csvlog.Lat) || !log.Has(csvlog.Lon):
		return nil, fmt.Errorf("%s: no positions; if it has them, name their columns with --column lat=NAME --column lon=NAME", path)
	case !throttle && !power:
		return nil, fmt.Errorf("%s: no throttle and no power; if it has one, name its column with --column throttle=NAME or --column power=NAME", path)
	case !throttle:
		spec.Engine = vehicle.Engine{Meter: &vehicle.Meter{}}
	case !power && cfg.ThrottleModel() != nil:
		return nil, fmt.Errorf("%s has a throttle but no power: %w", path, cfg.ThrottleModel())
	}
	// A trip is named by its content, so that the same log is always the same trip.
	digest := log.Digest()
	return &Replay{log, road.Trip{Name: hex.EncodeToString(digest[:8]), Spec: spec, Cell: cfg.Map.Cell, Dated: log.Dated()}}, nil
}

// Notes says what was inferred about the log.
func (r *Replay) Notes() []string { return r.log.Notes() }

// Lesson is what a log gave.
type Lesson struct {
	Metres      float64
	Experiences int
	Added       int // those that the map did not hold yet
	Replaced    int // earlier ones from the same log, made with another spec or cell
}

// Learn adds the log's experiences to a map. Learning the same log again changes nothing.
func (r *Replay) Learn(ctx context.Context, db *store.Store) (Lesson, error) {
	var lesson Lesson
	made := map[geo.Tile]map[road.ID]bool{}
	record := func(e *road.Experience) error {
		if made[e.Tile()] == nil {
			made[e.Tile()] = map[road.ID]bool{}
		}
		if !made[e.Tile()][e.ID()] {
			made[e.Tile()][e.ID()] = true
			lesson.Experiences, lesson.Metres = lesson.Experiences+1, lesson.Metres+e.Length()
		}
		added, err := db.Record(e)
		if added {
			lesson.Added++
		}
		if err == nil && db.Buffered() > flushAt {
			err = db.Flush()
		}
		return errors.Join(err, ctx.Err())
	}
	if err := r.cut(record); err != nil {
		return lesson, err
	}
	for tile, ids := range made {
		removed, err := db.Withdraw(tile, r.trip.Spec.ID, r.trip.Name, func(id road.ID) bool { return ids[id] })
		if lesson.Replaced += removed; err != nil {
			return lesson, err
		}
	}
	if lesson.Replaced > 0 {
		// The old experiences may have kept some of the new ones out.
		if err := r.cut(record); err != nil {
			return lesson, err
		}
	}
	lesson.Added = min(lesson.Added, lesson.Experiences)
	return lesson, nil
}

// cut sends the log the way that a live vehicle's readings go, and passes on its experiences.
func (r *Replay) cut(keep func(*road.Experience) error) error {
	keepAll := func(experiences []*road.Experience, err error) error {
		for _, e := range experiences {
			if err == nil {
				err = keep(e)
			}
		}
		return err
	}
	const rate = 1 // a log's fixes are never late, so the screen needs no memory
	screen, recorder := control.NewScreen(rate), road.NewRecorder(r.trip)
	for reading, err := range r.log.Readings() {
		if err != nil {
			return err
		}
		screen.Apply(&reading)
		if err := keepAll(recorder.Add(control.Observation(&reading, vehicle.Nominal()))); err != nil {
			return err
		}
	}
	return keepAll(recorder.Flush())
}

// Share sends the vehicle's unsent experiences to its fleet, if it has one. What cannot be
// sent waits in the map for the next run.
func Share(ctx context.Context, cfg *config.Config, db *store.Store, log *slog.Logger) error {
	if cfg.Fleet == nil || db.Unsent(cfg.Vehicle.ID) == 0 {
		return nil
	}
	return fleet.Deliver(ctx, fleetOptions(cfg, db, log))
}
