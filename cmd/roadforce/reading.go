package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/store"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

// reading is a map that a command has open, as a config's vehicle sees it. The command goes on with
// what is sound, and damage makes it fail at the end.
type reading struct {
	db     *store.Store
	cfg    *config.Config
	damage error
}

// readMap lends a command the config's map. One that is not there yet is empty.
func readMap(cmd *cobra.Command, cfg *config.Config, use func(*reading) error) error {
	db, err := store.OpenReadOnly(cfg.Map.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		cmd.PrintErrf("there is no map in %s yet\n", cfg.Map.Dir)
		db = store.Volatile()
	} else if err != nil {
		return err
	}
	return (&reading{db: db, cfg: cfg}).lend(use)
}

// lend closes the map afterwards.
func (r *reading) lend(use func(*reading) error) error {
	defer r.db.Close()
	r.db.Shun(r.cfg.Map.Exclude)
	err := use(r)
	if r.damage != nil {
		err = errors.Join(err, fmt.Errorf("what could not be read is left out: %w", r.damage))
	}
	return err
}

func (r *reading) note(damage error) { r.damage = cmp.Or(r.damage, damage) }

// library is that of the config's vehicle and context, as they are now.
func (r *reading) library() road.Library { return daemon.Library(r.db, r.cfg, r.note) }

func (r *reading) tiles() []geo.Tile {
	tiles, damage := r.db.Tiles()
	r.note(damage)
	return tiles
}

// book is the vehicle's book of care for a route, or nil if it takes none there. Its rules are the daemon's own,
// unless the map has news for them.
func (r *reading) book(cmd *cobra.Command, route *geo.Route) (*care.Book, error) {
	course := r.cfg.Course(route)
	if course == nil {
		return nil, nil
	}
	book, damage := r.db.Book(r.cfg.Vehicle.ID)
	r.note(damage)
	book.Open(course)
	_, err := daemon.Study(cmd.Context(), book, r.db, r.cfg, nil)
	return book, err
}
