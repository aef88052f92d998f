package whatif

import (
	"context"
	"errors"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

// Drive has the daemon's own controller drive a route once, with the map, in a simulated vehicle. It pauses for a second
// at each stop line. The pace is called for each run, and done after it, perhaps from several goroutines at once.
func (q *Question) Drive(ctx context.Context, settings control.Settings, pace func(run int) geo.Pace, done func()) (Answer, error) {
	runs := make([]run, q.Runs)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range runs {
		group.Go(func() (err error) {
			defer done()
			runs[i], err = q.drive(ctx, settings, pace(i), i)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Answer{}, err
	}
	return sumUp(runs), nil
}

func (q *Question) drive(ctx context.Context, settings control.Settings, pace geo.Pace, number int) (r run, err error) {
	const patience = 30 // s without progress
	w, path := q.draw(number), settings.Route.Path
	spec, share := q.laden(settings.Spec)
	machine := sim.Machine{Spec: spec, Truth: vehicle.Calibration{DriveGain: share * w.drive, BrakeGain: share * w.brake, WheelScale: 1}, Slowness: 1}
	conditions := sim.Usual()
	conditions.Rate, conditions.FixEvery, conditions.FixLate = settings.Rate, int(math.Ceil(settings.Rate/10)), 0
	conditions.FixError = min(conditions.FixError, q.Cell/4)
	trip, controller := sim.NewTrip(machine, w.course(q), conditions, q.Now, uint64(number)), control.New(settings)
	controller.UseMap(q.Profile)
	controller.UsePace(pace)

	second, farthest, since := int(settings.Rate), 0.0, 0.0
	for tick := 0; ctx.Err() == nil; tick++ {
		reading := trip.Sense()
		reading.Go = tick%second == 0
		status := controller.Step(&reading, tick >= second)
		if status.Phase == control.Idle {
			trip.Step(-1)
			continue
		}
		trip.Step(status.Throttle)
		r.advance(moment{trip.Along, trip.Speed}, 1/settings.Rate, trip.Effort*trip.Speed*spec.Mass, q.traceEvery())
		if trip.Along > farthest+q.Cell/2 {
			farthest, since = trip.Along, r.seconds
		}
		if trip.Slip != 0 && trip.Speed != 0 {
			r.befell(Slide)
		}
		switch {
		case (status.Reason == control.RouteEnd && trip.Speed == 0) || (path.Closed() && trip.Along >= path.Length()):
			return r, nil
		case status.Reason == control.OffRoute && trip.Along >= path.Length():
			return r, nil
		case status.Reason == control.TooSteep || r.seconds-since > patience:
			r.last.along = max(farthest, trip.Along)
			r.befell(Stall)
			return r, nil
		case status.Reason == control.OffRoute:
			return r, errors.New("the simulated vehicle lost the route, which may turn back on itself too sharply")
		}
	}
	return r, ctx.Err()
}

// course takes all but tarmac's share of the road for slope. The map does not tell them apart.
func (w *world) course(q *Question) *sim.Course {
	const kinetic = 0.8 // the map has the grip that was left in a slide, and the simulator takes what there is before one
	c := &sim.Course{Path: q.Profile.Path()}
	for i, force := range w.road {
		from := float64(i) * w.cell
		c.Ground = append(c.Ground, sim.Stretch{From: from, Grade: -force/vehicle.Gravity - sim.Tarmac, Rolling: sim.Tarmac})
		grip, last := w.grip(from+w.cell/2)/kinetic, len(c.Spills)-1
		if last >= 0 && c.Spills[last].To > from-w.cell/2 && c.Spills[last].Grip == grip {
			c.Spills[last].To = from + w.cell
		} else if !math.IsInf(grip, 1) {
			c.Spills = append(c.Spills, sim.Spill{From: from, To: from + w.cell, Grip: grip})
		}
	}
	return c
}
