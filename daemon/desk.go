package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/fleet"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/sensors"
)

// desk carries out an operator's commands. Those for the loop are passed on at once, and never wait
// behind those that need the disk.
type desk struct {
	*workshop
	link *fleet.Link
}

var errBusy = errors.New("the vehicle is busy")

func (d *desk) run(ctx context.Context) {
	stops, queries := d.clerk(ctx, d.confirmStop), d.clerk(ctx, d.consult)
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-d.link.Commands():
			switch {
			case c.Verb != fleet.Map && c.Verb != fleet.Exclude && c.Verb != fleet.Include && d.cfg.Control.Mode != config.Drive:
				d.link.Answer(c, nil, errors.New("the daemon only observes"))
			case c.Verb == fleet.Stop:
				d.queues.instruct(order{Stop: true})
				stops(c)
			case c.Verb.Moves():
				d.link.Answer(c, nil, d.move(c))
			default:
				queries(c)
			}
		}
	}
}

// clerk returns a function that has commands answered in turn, on a goroutine of their own.
func (d *desk) clerk(ctx context.Context, answer func(fleet.Command) (any, error)) func(fleet.Command) {
	waiting := make(chan fleet.Command, 8)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case c := <-waiting:
				result, err := answer(c)
				d.link.Answer(c, result, err)
			}
		}
	}()
	return func(c fleet.Command) {
		select {
		case waiting <- c:
		default:
			d.link.Answer(c, nil, errBusy)
		}
	}
}

func (d *desk) move(c fleet.Command) error {
	o := order{Go: c.Verb == fleet.Go, Expires: int64(1e3 * c.Expires)}
	if c.Verb == fleet.Target {
		o.Target = sensors.Measured(*c.Speed)
	}
	switch {
	case !d.cfg.Fleet.AllowMotion:
		return errors.New("commands that can cause motion are off; [fleet] allow_motion turns them on")
	case o.Target.Known && d.about.Routed:
		return errors.New("the vehicle follows the speeds of its route")
	case latest(&d.board.report).Guard != actuators.Armed && o.Go:
		return errors.New("the vehicle is not armed")
	case !d.queues.instruct(o):
		return errBusy
	}
	return nil
}

// confirmStop waits for a report, made after the stop, in which nothing drives the vehicle.
func (d *desk) confirmStop(fleet.Command) (any, error) {
	const patience = 2 * time.Second
	before := d.board.report.Load()
	for began := time.Now(); time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		t := d.board.report.Load()
		if t != nil && (t.Guard == actuators.Tripped || t != before && (t.Guard == actuators.Disarmed || t.Guard == actuators.Locked)) {
			return map[string]actuators.State{"guard": t.Guard}, nil
		}
	}
	return nil, errors.New("the control loop is not ticking; it stops the vehicle at its next tick")
}

func (d *desk) consult(c fleet.Command) (result any, err error) {
	if c.Verb != fleet.Map {
		if err := d.db.Exclude(c.Vehicle, c.Verb == fleet.Exclude); err != nil {
			return nil, err
		}
		if err := d.db.Flush(); err != nil {
			return nil, fmt.Errorf("it holds until the daemon stops, and could not be stored: %w", err)
		}
		return map[string][]string{"excluded": append([]string{}, d.db.Rules().Excluded()...)}, nil
	}
	at, cell := geo.LatLon{Lat: *c.Lat, Lon: *c.Lon}.Point(), d.cfg.Map.Cell
	if !d.cfg.Site.Contains(at) {
		return nil, errors.New("that place is outside the vehicle's site")
	}
	defer func() { // the fit works on what strangers sent
		if cause := recover(); cause != nil {
			result, err = nil, fmt.Errorf("the fit failed: %v", cause)
		}
	}()
	spots := []Spot{}
	for _, s := range road.Near(at, max(10, 2*cell), cell, newAtlas(d.db, d.cfg.View(latest(&d.board.context)), func(damage error) { d.faults.set(storeCorrupt, damage) }).tile, latest(&d.board.warnings)) {
		if d.cfg.Site.Contains(s.Path().At(s.Along)) {
			spots = append(spots, placedSpot(s.Profile, s.Along, cell))
		}
	}
	return map[string][]Spot{"roads": spots}, nil
}
