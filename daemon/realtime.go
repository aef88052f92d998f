package daemon

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"roadforce/config"
	"roadforce/daemon/hardware"
	"roadforce/mechanisms/geo"
)

// runOnBoard runs the loop in real time, on the vehicle's own hardware.
//
// This process holds nothing else, and all of its threads have one real-time priority. Go's runtime
// spins while it waits for another of its threads, so a real-time thread among ordinary ones can
// keep off the processor the very thread that it waits for. And its collector stops every goroutine
// until all can be stopped, which one that is reading the map from a slow card cannot.
func runOnBoard(ctx context.Context, cfg *config.Config, route *geo.Route, host Host) error {
	// The keeper goes first, since it finds out if another daemon has this vehicle.
	loop, faults := newLoop(cfg, route, newQueues(cfg, false)), newFaults(host.Log)
	relay, err := startRelay(ctx, cfg, pathOf(route), loop.queues, faults, host.Keeper)
	if err != nil {
		return err
	}
	// A goroutine that waits in a system call keeps its processor for up to 10 ms. With too few, a
	// command would wait that long behind the sensors.
	const processors = 16
	runtime.GOMAXPROCS(processors)
	faults.set(notRealTime, host.Board.SetRealTime(true))
	vehicle, beat := hardware.Open(cfg, host.Board, cfg.Control.Mode == config.Drive), hardware.NewMetronome(host.Board, cfg.Control.Rate)

	var running sync.WaitGroup
	running.Go(func() { watchHardware(ctx, vehicle, beat, loop.queues, faults) })
	running.Go(func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for loop.begin(); ctx.Err() == nil; {
			vehicle.Write(loop.step(vehicle.Read(beat.Wait())))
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

// watchHardware raises and clears the faults of the loop's process.
func watchHardware(ctx context.Context, vehicle *hardware.Vehicle, beat *hardware.Metronome, q *queues, faults *faults) {
	var missed, dropped tally
	for check := time.Tick(healthEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-check:
		}
		faults.set(missedTicks, missed.rising(&beat.Missed, "ticks were missed"))
		faults.set(learnerBehind, dropped.rising(&q.learning.dropped, "ticks did not reach the keeper's process"))
		for _, part := range vehicle.Status() {
			faults.set(partFault(part), part.Err)
		}
	}
}
