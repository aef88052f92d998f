package daemon

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"roadforce/config"
	"roadforce/daemon/hardware"
	"roadforce/sensors"
)

// onBoard runs the loop in real time, on the vehicle's own hardware.
//
// This process holds nothing else, and all of its threads have one real-time priority. Go's runtime
// spins while it waits for another of its threads, so a real-time thread among ordinary ones can
// keep off the processor the very thread that it waits for. And its collector stops every goroutine
// until all can be stopped, which one that is reading the map from a slow card cannot.
func (r *run) onBoard(ctx context.Context) error {
	cfg, loop, faults := r.cfg, r.loop, r.faults
	// The keeper goes first, since it finds out if another daemon has this vehicle.
	relay, err := startRelay(ctx, r)
	if err != nil {
		return err
	}
	if err := r.Service.begin(cfg); err != nil {
		r.Log.Warn("after a crash, safe will go by the config as it is then", "error", err)
	}
	garbage, refused := goRealTime(r.Board)
	defer garbage.stop()
	faults.set(notRealTime, refused)
	vehicle, beat := hardware.Open(cfg, r.Board, cfg.Control.Mode == config.Drive), hardware.NewMetronome(r.Board, cfg.Control.Rate)

	var running sync.WaitGroup
	running.Go(func() { r.watch(ctx, vehicle, beat, garbage) })
	running.Go(func() { r.supervise(ctx, vehicle.Unsafe) })
	running.Go(func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for loop.begin(); ctx.Err() == nil; {
			began := beat.Wait()
			vehicle.Write(loop.step(vehicle.Read(began)))
			loop.last.Timing.add(began-beat.Due(), sensors.Now()-began, beat.Missed.Load())
		}
	})
	running.Wait()

	if err = vehicle.Close(); err != nil {
		err = fmt.Errorf("the outputs may not be safe: %w", err)
	}
	loop.end()
	relay.stop()
	return err
}

// watch raises and clears the faults of the loop's process, and keeps it tidy.
func (r *run) watch(ctx context.Context, vehicle *hardware.Vehicle, beat *hardware.Metronome, garbage *collector) {
	q, faults := r.loop.queues, r.faults
	var missed, dropped tally
	for check := time.Tick(healthEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-check:
		}
		if err := garbage.tidy(r.loop.pulse.interlock.Load() == inCharge); err != nil {
			faults.set(notRealTime, err)
		}
		faults.set(missedTicks, missed.rising(&beat.Missed, "ticks were missed"))
		faults.set(learnerBehind, dropped.rising(&q.learning.dropped, "ticks did not reach the keeper's process"))
		for _, part := range vehicle.Status() {
			faults.set(partFault(part), part.Err)
		}
	}
}
