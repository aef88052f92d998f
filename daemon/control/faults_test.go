package control_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"roadforce/daemon/control"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

func topSpeed(r sim.Record) float64 { return slices.MaxFunc(r, bySpeed).Speed }

// lapped is a 120 m circle with a stop line halfway round.
func lapped() *sim.Scene {
	return sim.NewScene(sim.Trace(depot, 0, sim.Piece{Length: 120, Turn: 360}), nil, func(along, _ float64) float64 {
		return min(3, math.Sqrt(2*math.Abs(math.Round(along)-60)))
	})
}

func TestAClockThatMisbehavesMovesNoStopLine(t *testing.T) {
	for name, stamp := range map[string]func(t, since float64) float64{
		"stands still":      func(t, since float64) float64 { return t - since },
		"steps back 21 ms":  func(t, _ float64) float64 { return t - 0.021 },
		"steps back a year": func(t, _ float64) float64 { return t - 3e7 },
		"leaps a year":      func(t, _ float64) float64 { return t + 3e7 },
		"repeats each time": func(t, _ float64) float64 { return math.Floor(t*25) / 25 },
	} {
		for _, when := range []float64{150, 179.9} { // under way, and at the line
			t.Run(fmt.Sprint(name, when), func(t *testing.T) {
				d := newDrive(lapped(), sim.Exact(sim.Cart()), exactFixes).arm()
				d.halts(t, control.StopLine)
				d.release()
				d.until(t, "got there", func() bool { return d.Along > when || (d.Along > 179 && d.Speed == 0) })
				began := d.Time
				d.tamper = func(r *sensors.Reading) {
					now := stamp(r.Time, r.Time-began)
					r.Time, r.Fix.Time = now, r.Fix.Time+now-r.Time
				}
				for _, line := range []float64{180, 300} {
					d.halts(t, control.StopLine)
					below(t, "distance from the line", math.Abs(d.Along-line), 0.4)
					d.release()
				}
			})
		}
	}
}

func TestAGapInTheReadingsIsDrivenThrough(t *testing.T) {
	d := newDrive(straight(200, 4), sim.Exact(sim.Cart()), exactFixes).arm()
	d.to(t, 50)
	for range 200 {
		d.Sense()
		d.Step(d.status.Throttle)
	}
	d.halts(t, control.RouteEnd)
	below(t, "distance from the line", math.Abs(d.Along-200), 0.15)
}

func TestArmingShortOfALineIsNoGo(t *testing.T) {
	coarse := func(s *control.Settings, c *sim.Conditions) { s.Cell, c.FixError = 10, 1 }
	d := newDrive(lapped(), sim.Exact(sim.Cart()), coarse)
	d.Along = 55
	d.arm().halts(t, control.StopLine)
	below(t, "distance from the line", math.Abs(d.Along-60), 3)
	d.arm().to(t, 100)
}

func TestAGoThatWasLeftOnIsNoGo(t *testing.T) {
	d := newDrive(lapped(), sim.Exact(sim.Cart())).arm()
	d.tamper = func(r *sensors.Reading) { r.Go = true }
	d.halts(t, control.StopLine)
}

func TestTurnsBackOnItsOwnTrack(t *testing.T) {
	for _, c := range []struct{ radius, fixError float64 }{{0.02, 0.02}, {0.02, 0.3}, {0.5, 0.3}, {0.5, 2}, {1.6, 1}, {1.6, 2}} {
		for seed := range uint64(8) {
			t.Run(fmt.Sprint(c, seed), func(t *testing.T) {
				points := sim.Trace(depot, 0, sim.Piece{Length: 60}, sim.Piece{Length: math.Pi * c.radius, Turn: 180}, sim.Piece{Length: 40})
				scene := sim.NewScene(points, nil, func(along, length float64) float64 {
					return min(sim.Cruise(4)(along, length), math.Sqrt(1+2*math.Abs(along-60)))
				})
				d := newDrive(scene, sim.Exact(sim.Robot()), func(_ *control.Settings, conditions *sim.Conditions) { conditions.FixError = c.fixError })
				d.Trip = sim.NewTrip(d.Machine, d.Course, d.Conditions, sim.Epoch, seed)
				d.arm().halts(t, control.RouteEnd)
				below(t, "distance from the line", math.Abs(d.Along-scene.Route.Path.Length()), 0.3+3*c.fixError)
			})
		}
	}
}

func TestDrivesOnOnceItIsCarriedBackOntoItsRoute(t *testing.T) {
	route := straight(100, 3)
	d := elsewhere(route, route.Points[50], 270, sim.Piece{Length: 50})
	d.arm().halts(t, control.OffRoute)
	d.armed = false
	d.Course, d.Along = route.Course, 50-d.Along // turned on the spot
	d.arm().halts(t, control.RouteEnd)
}

func TestCreepsUntilItKnowsWhichWayItFaces(t *testing.T) {
	route := straight(400, 10)
	d := elsewhere(route, route.Points[200], 270, sim.Piece{Length: 200})
	d.tamper = func(r *sensors.Reading) { r.Fix.Course, r.Fix.Accuracy = sensors.Value{}, sensors.Value{} }
	d.arm().halts(t, control.OffRoute)
	below(t, "top speed", topSpeed(d.record), 2.3)
	below(t, "distance driven", d.Along, 10)
}

func TestADeadWheelSensorIsNoCallForFullThrottle(t *testing.T) {
	d := newDrive(straight(400, 5, slope(0.02)), sim.Exact(sim.Cart())).arm()
	d.to(t, 60)
	d.tamper = func(r *sensors.Reading) { r.WheelSpeed.V = 0 }
	below(t, "top speed", topSpeed(d.during(20)), 6.5)
	below(t, "error on the fixes alone", rms(d.during(10)), 0.15)
	if !d.status.WheelDoubted {
		t.Error("the sensor is not reported")
	}
	d.tamper = nil
	d.during(5)
	if below(t, "error once it is back", rms(d.during(10)), 0.03); d.status.WheelDoubted {
		t.Error("the sensor is still doubted")
	}
	d.tamper = func(r *sensors.Reading) { r.WheelSpeed.V = 0 }
	d.halts(t, control.RouteEnd)
	below(t, "distance from the line", math.Abs(d.Along-400), 1.5)
}

func TestAnyMixOfLagDelayAndRate(t *testing.T) {
	for _, spec := range fleet {
		for _, c := range []struct{ lag, delay, rate float64 }{{0, 0, 50}, {0, 0.3, 100}, {0, 0.15, 500}, {0, 0.6, 50}, {0.01, 0.3, 500}, {1.5, 0, 20}, {1, 1, 10}} {
			t.Run(fmt.Sprint(spec.ID, c), func(t *testing.T) {
				spec.Lag, spec.Delay = c.lag, c.delay
				d := newDrive(straight(100, 3, slope(-0.05)), sim.Exact(spec), func(_ *control.Settings, conditions *sim.Conditions) {
					conditions.Rate, conditions.FixEvery, conditions.FixLate, conditions.FixError = c.rate, int(c.rate/10), int(c.rate/10), 0.02
				})
				d.arm().halts(t, control.RouteEnd)
				below(t, "error", worst(d.record.Between(30, 80)), 0.15)
				below(t, "distance from the line", math.Abs(d.Along-100), 0.4)
			})
		}
	}
}

func TestStartsFromBehindARouteThatBeginsAtRest(t *testing.T) {
	d := newDrive(waypoints([2]float64{0, 0}, [2]float64{10, 3}, [2]float64{30, 0}), sim.Exact(sim.Cart()), exactFixes)
	d.Along = -2
	d.arm().halts(t, control.RouteEnd)
}
