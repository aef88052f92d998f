package daemon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"

	"roadforce/config"
	"roadforce/daemon/control"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/logs"
)

// Replay is a log that has been checked, and can be learnt from as some vehicle.
type Replay struct {
	log      *logs.Log
	trip     road.Trip
	accuracy float64
	notes    []string
}

// NewReplay checks a whole log without touching the map. An accuracy other than 0 stands
// for that of positions which state none.
func NewReplay(cfg *config.Config, path string, options logs.Options, accuracy float64) (*Replay, error) {
	log, err := logs.Open(path, options)
	if err != nil {
		return nil, err
	}
	spec, notes := cfg.Vehicle, log.Notes()
	switch throttle, power := log.Has(logs.Throttle), log.Has(logs.Power); {
	case !log.Has(logs.Lat) || !log.Has(logs.Lon):
		return nil, fmt.Errorf("%s: no positions; %s", path, log.WhyNo(logs.Lat))
	case !throttle && !power:
		return nil, fmt.Errorf("%s: no throttle and no power; %s", path, log.WhyNo(logs.Throttle, logs.Power))
	case !throttle:
		spec.Engine = vehicle.Engine{Meter: &vehicle.Meter{}}
	case !power && cfg.ThrottleModel() != nil:
		return nil, fmt.Errorf("%s has a throttle but no power: %w", path, cfg.ThrottleModel())
	}
	if !log.Has(logs.Accuracy) && accuracy == 0 {
		accuracy = control.AssumedAccuracy(cfg.Map.Cell)
		notes = append(notes, fmt.Sprintf("%s: positions are taken to be good to %g m, which sets how close two roads may lie; --accuracy says otherwise", path, accuracy))
	}
	// A trip is named by its content, so that the same log is always the same trip.
	identity := log.Identity()
	trip := road.Trip{Name: hex.EncodeToString(identity[:8]), Spec: spec, Cell: cfg.Map.Cell, Site: cfg.Site, Context: cfg.Context}
	return &Replay{log: log, trip: trip, accuracy: accuracy, notes: notes}, nil
}

// Notes says what was inferred about the log.
func (r *Replay) Notes() []string { return r.notes }

// Trip is the same for the same recording, whatever its file is called.
func (r *Replay) Trip() string { return r.trip.Name }

// Heights yields the log's altitudes, if it was opened for them.
func (r *Replay) Heights() iter.Seq2[logs.Height, error] { return r.log.Heights() }

// HasHeights tells whether there are any.
func (r *Replay) HasHeights() bool { return r.log.Has(logs.Altitude) }

// Lesson is what a log gave.
type Lesson struct {
	Metres      float64
	Experiences int
	Added       int  // those that the map did not hold yet
	Revised     bool // they replace what the log gave when it was read in another way
}

// Learn adds the log's experiences to a map. Learning the same log again changes nothing.
func (r *Replay) Learn(ctx context.Context, db *store.Store) (lesson Lesson, err error) {
	settings := []any{r.log.Digest(), r.trip.Spec, r.trip.Cell, r.accuracy}
	if r.trip.Generation = db.Rules().Generation(r.trip.Spec.ID); r.trip.Generation > 0 || r.trip.Site != nil {
		settings = append(settings, r.trip.Generation, r.trip.Site.Corners())
	}
	if len(r.trip.Context) > 0 {
		settings = append(settings, r.trip.Context)
	}
	way, err := json.Marshal(settings)
	if err != nil {
		return lesson, err
	}
	if r.trip.Revision, err = db.Revision(r.trip.Spec.ID, r.trip.Name, sha256.Sum256(way)); err != nil {
		return lesson, err
	}
	err = r.cut(func(e *road.Experience) error {
		lesson.Experiences, lesson.Metres = lesson.Experiences+1, lesson.Metres+e.Length()
		added, err := db.Record(e)
		if added {
			lesson.Added, lesson.Revised = lesson.Added+1, e.Revision > 0
		}
		if err == nil && db.Buffered() > store.FlushAt {
			err = db.Flush()
		}
		return errors.Join(err, ctx.Err())
	})
	return lesson, err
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
	observe, recorder := control.Observer(cmp.Or(r.accuracy, control.AssumedAccuracy(r.trip.Cell))), road.NewRecorder(r.trip)
	for reading, err := range r.log.Readings() {
		if err != nil {
			return err
		}
		if err := keepAll(recorder.Add(observe(reading))); err != nil {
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
