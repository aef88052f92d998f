package hardware

import (
	"errors"
	"fmt"
	"math"
	"time"

	"roadforce/actuators/vesc"
	"roadforce/config"
	"roadforce/daemon/board"
)

// MakeSafe writes the safe state to every output, whatever another process left there. They are
// written side by side, so one that fails or hangs does not hold up the rest. It takes under a second.
func MakeSafe(cfg *config.Config, b board.Board) error {
	const patience = 900 * time.Millisecond
	w := newWiring(cfg, b)
	plugs := w.plugs()
	results := make([]chan error, len(plugs))
	for i, plug := range plugs {
		results[i] = make(chan error, 1)
		go func() { results[i] <- w.makeSafe(plug) }()
	}
	var failures error
	deadline := time.Now().Add(patience)
	for i, plug := range plugs {
		status := part{name: plug.name, remedy: plug.remedy}
		select {
		case err := <-results[i]:
			status.note(err)
		case <-time.After(max(time.Millisecond, time.Until(deadline))):
			status.note(errHung)
		}
		failures = errors.Join(failures, status.status().failure())
	}
	return failures
}

func (w wiring) makeSafe(plug plug) error {
	safe := order{speed: math.NaN(), last: true}
	if h := w.cfg.Hardware; plug.name == "drive_output" && h.DriveOutput.Device == config.OnVESC {
		port, err := w.board.Serial(h.VESC.Serial, vesc.Quiet)
		if err != nil {
			return err
		}
		link := vesc.NewLink(port)
		defer link.Close()
		w.motor.link.Store(link)
		// The first try can be lost in a packet that a killed process left half sent. The report
		// is how to know that anyone listens.
		for range 4 {
			if v, err := link.Read(); err == nil {
				if v.ERPM == 0 {
					safe.speed = 0
				}
				break
			}
		}
		w.motor.wasTried()
	}
	out, err := plug.open()
	if err != nil {
		return err
	}
	defer out.Close()
	_, err = out.apply(safe, 0)
	return err
}

var errHung = errors.New("a transfer has hung")

// failure is nil for a part that works.
func (s Status) failure() error {
	if s.Err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w. %s", s.Name, s.Err, s.Remedy)
}
