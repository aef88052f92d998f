package daemon

import (
	"context"
	"errors"
	"image"
	"io"
	"math"
	"time"

	"roadforce/sensors"
	"roadforce/sensors/camera"
)

// eye brings pictures to the spotter, from a camera or a rig. A picture that finds it busy is dropped.
type eye struct {
	spotter *spotter
	shots   chan shot
}

// shot is a picture, and when it arrived.
type shot struct {
	picture func() (*image.Gray, error)
	// The time is by the loop's clock on a rig, and otherwise by this process's.
	time float64
	seen chan struct{} // closed once it has been, unless nil
}

func newEye(s *spotter) *eye {
	return &eye{spotter: s, shots: make(chan shot, 1)}
}

// run returns once the ticks have ended and the last places are in the store.
func (e *eye) run(ticks <-chan tick) {
	defer e.spotter.endTrip()
	// The two processes' clocks run alike from different starts. The quickest tick shows by how much.
	lead := math.Inf(1)
	follow := func(t tick) {
		lead = min(lead, sensors.Now()-t.Reading.Time)
		e.spotter.step(&t)
	}
	for {
		select {
		case t, open := <-ticks:
			if !open {
				return
			}
			follow(t)
		case s := <-e.shots:
			for range len(ticks) {
				follow(<-ticks)
			}
			if s.seen == nil {
				s.time -= lead
			}
			picture, err := s.picture()
			if e.spotter.faults.set(cameraFailed, err); err == nil {
				e.spotter.see(picture, s.time-e.spotter.cfg.Camera.Latency)
			}
			if s.seen != nil {
				close(s.seen)
			}
		}
	}
}

// show holds a rig until its picture has been seen, but not for so long that the link's 3 s run out.
func (e *eye) show(picture func() (*image.Gray, error), now float64) {
	const patience = 300 * time.Millisecond
	s := shot{picture, now, make(chan struct{})}
	replace(e.shots, s)
	select {
	case <-s.seen:
	case <-time.After(patience):
	}
}

// watch keeps the camera open until ctx ends. A recording starts again at its end.
func (e *eye) watch(ctx context.Context) {
	const retry = time.Second
	for ctx.Err() == nil {
		if err := e.film(ctx); !errors.Is(err, io.EOF) && ctx.Err() == nil {
			e.spotter.faults.set(cameraFailed, err)
			time.Sleep(retry)
		}
	}
}

func (e *eye) film(ctx context.Context) error {
	source, err := camera.Open(e.spotter.cfg.Camera.Path, e.spotter.cfg.Camera.Rate)
	if err != nil {
		return err
	}
	defer source.Close()
	for beat := time.Tick(sensors.Duration(1 / e.spotter.cfg.Camera.Rate)); ctx.Err() == nil; <-beat {
		picture, err := source.Next()
		if err != nil {
			return err
		}
		replace(e.shots, shot{picture: func() (*image.Gray, error) { return picture, nil }, time: sensors.Now()})
	}
	return nil
}
