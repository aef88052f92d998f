package daemon

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"roadforce/actuators"
	"roadforce/sensors"
	"roadforce/sensors/riglink"
)

const (
	redialEvery = 20 * time.Millisecond
	// lastWord is how long a daemon that is stopping waits for one more frame to answer with the brake.
	lastWord = 100 * time.Millisecond
)

// onRig has no outputs of its own, so it is ready at once.
func (r *run) onRig(ctx context.Context) error {
	keeper, err := startKeeper(r.cfg, r.route, r.policy, r.loop.queues, r.faults, r.about())
	if err != nil {
		return err
	}
	r.loop.pulse.waiting.Store(true)
	var supervising sync.WaitGroup
	supervising.Go(func() { r.supervise(ctx, func() error { return nil }) })
	serveRig(ctx, r.cfg.Rig.Socket, r.loop, keeper, r.faults)
	supervising.Wait()
	keeper.stop(true)
	return nil
}

// serveRig runs the loop on a rig's frames until ctx ends. It waits for a rig that is not
// there yet, or has gone; each connection is a trip of its own.
func serveRig(ctx context.Context, socket string, l *loop, k *keeper, faults *faults) {
	for ctx.Err() == nil {
		link, err := riglink.Dial(ctx, socket)
		if err == nil {
			faults.set(rigDown, nil)
			err = serveTrip(ctx, link, l, k, faults)
		}
		if ctx.Err() == nil {
			faults.set(rigDown, err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(redialEvery):
		}
	}
}

func serveTrip(ctx context.Context, link *riglink.Link, l *loop, k *keeper, faults *faults) error {
	defer link.Close()
	defer context.AfterFunc(ctx, func() { _ = link.Expire(time.Now().Add(lastWord)) })()
	l.begin()
	defer l.end()
	for doubted := true; ; { // a bad frame counts until the vehicle is next disarmed
		var command actuators.Command
		var answer riglink.Answer
		switch r, err := link.Read(); {
		case errors.Is(err, riglink.ErrFrame):
			faults.set(badFrame, err)
			command, answer.Error, doubted = l.abort(actuators.BadInput), err.Error(), true
		case errors.Is(err, io.EOF):
			return errors.New("the rig hung up")
		case err != nil:
			return err
		default:
			if doubted && !r.Armed {
				doubted = false
				faults.set(badFrame, nil)
			}
			l.pulse.waiting.Store(false)
			began := sensors.Now()
			command = l.step(r, actuators.NoCause)
			l.last.Timing.add(0, sensors.Now()-began, 0)
			l.pulse.waiting.Store(true)
			if frame := link.Frame(); k.eye != nil && frame.HasPicture() {
				k.eye.show(frame.Picture, r.Time)
			}
			k.lockstep.await(ctx, l, !r.Armed)
		}
		stopping := ctx.Err() != nil
		if stopping {
			command = l.abort(actuators.Shutdown)
		}
		if command.Driving {
			answer.Throttle = &command.Throttle
		}
		if err := link.Write(answer); err != nil || stopping {
			return err
		}
	}
}
