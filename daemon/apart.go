package daemon

import (
	"encoding/gob"
	"errors"
	"io"
	"log/slog"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/mechanisms/geo"
)

// Keep is the keeper's process, for a daemon that is at the other end of in and out. It returns
// when that daemon stops or dies, and the process must then exit.
func Keep(in io.Reader, out io.Writer, log *slog.Logger) error {
	_ = board.Local{}.SetRealTime(false) // inherited, if the loop's process has it; giving it up is never refused
	notes, answers := gob.NewDecoder(in), gob.NewEncoder(out)
	var h hello
	if err := notes.Decode(&h); err != nil {
		return err
	}
	faults := newFaults(log)
	k, err := h.startKeeper(faults)
	if err != nil {
		return answers.Encode(answer{err.Error(), errors.As(err, new(FatalError))})
	}
	if err := answers.Encode(answer{}); err == nil {
		go sendAdvice(answers, k.queues)
	}
	for {
		var n note
		switch err := notes.Decode(&n); {
		case err != nil || n.Farewell:
			k.stop(n.Farewell)
			return nil //nolint:nilerr // whatever ended the daemon has said why
		case n.Tick != nil:
			k.queues.put(*n.Tick)
		case n.Report != nil:
			k.queues.report(*n.Report)
		default:
			faults.mirror(n.Faults)
		}
	}
}

func (h *hello) startKeeper(faults *faults) (*keeper, error) {
	cfg, err := config.Parse(h.ConfigPath, h.ConfigText)
	var route *geo.Route
	if err == nil && h.Route != nil {
		route = &geo.Route{Along: h.Along, Speed: h.Speed}
		route.Path, _, err = geo.NewPath(h.Route, h.Closed)
	}
	if err != nil {
		return nil, err
	}
	policy, err := cfg.LoadPolicy(pathOf(route))
	if err != nil {
		return nil, Fatal(err)
	}
	return startKeeper(cfg, route, policy, newQueues(cfg, true), faults, h.About)
}

func sendAdvice(out *gob.Encoder, q *queues) {
	for {
		var a advice
		select {
		case o := <-q.stops:
			a.Order = &o
		case o := <-q.orders:
			a.Order = &o
		case s := <-q.sightings:
			a.Sighting = &s
		case c := <-q.charts:
			if a.Chart = (&plainChart{Path: c.path, Profile: c.profile.Plain(), Pace: c.pace}); c.path != 0 {
				a.Chart.Points = c.profile.Path().Points()
			}
		}
		if out.Encode(a) != nil {
			return
		}
	}
}
