package control_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

func exactFixes(_ *control.Settings, c *sim.Conditions) { c.FixError = 0.02 }

func TestStopsAtTheLineAndHoldsOnASlope(t *testing.T) {
	for _, spec := range fleet {
		for _, grade := range []float64{0, 0.08, -0.08, 0.18, -0.18} {
			t.Run(fmt.Sprint(spec.ID, grade), func(t *testing.T) {
				d := newDrive(straight(80, 3, slope(grade)), sim.Worn(spec, rand.New(rand.NewPCG(3, 0))), exactFixes).arm()
				d.halts(t, control.RouteEnd)
				below(t, "distance from the line", math.Abs(d.Along-80), 0.15)
				below(t, "rollback at the start", d.record.Between(-9, 10).Rollback(), 0.1)
				below(t, "rollback at the line", d.record.Between(10, 90).Rollback(), 0.02)
				below(t, "top speed", topSpeed(d.record), 3*1.15)
			})
		}
	}
}

func bySpeed(a, b sim.Moment) int { return int(math.Copysign(1, a.Speed-b.Speed)) }

// waypoints is a straight scene with only the given distances and speeds.
func waypoints(pairs ...[2]float64) *sim.Scene {
	var points []geo.LatLon
	for _, p := range pairs {
		points = append(points, depot.Point().Move(depot.Heading(90), p[0]).LatLon())
	}
	next := -1
	return sim.NewScene(points, nil, func(float64, float64) float64 { next++; return pairs[next][1] })
}

func (d *drive) release() {
	d.goes = true
	d.tick()
	d.goes = false
}

func TestWaitsForAGoInMidRoute(t *testing.T) {
	scene := waypoints([2]float64{0, 0}, [2]float64{10, 4}, [2]float64{40, 4}, [2]float64{50, 0}, [2]float64{50, 0}, [2]float64{50.2, 0},
		[2]float64{60, 4}, [2]float64{90, 4}, [2]float64{100, 0}, [2]float64{110, 3}, [2]float64{120, 0})
	d := newDrive(scene, sim.Exact(sim.Cart()), exactFixes).arm()
	d.to(t, 30)
	d.release() // a go before the line is not kept for later
	d.halts(t, control.StopLine)
	below(t, "distance from the first line", math.Abs(d.Along-50), 0.15)
	d.release()
	d.halts(t, control.StopLine)
	below(t, "distance from the second line", math.Abs(d.Along-100), 0.15)
	d.arm().halts(t, control.RouteEnd)
	d.release()
	d.arm().halts(t, control.RouteEnd)
	below(t, "distance from the end", math.Abs(d.Along-120), 0.15)
}

func TestBrakesInTimeForRoutesThatDoNot(t *testing.T) {
	for name, scene := range map[string]*sim.Scene{
		"sudden stop":     waypoints([2]float64{0, 8}, [2]float64{199, 8}, [2]float64{200, 0}),
		"stop at a point": waypoints([2]float64{0, 8}, [2]float64{200, 8}, [2]float64{200, 0}),
		"no stop":         waypoints([2]float64{0, 8}, [2]float64{200, 8}),
	} {
		t.Run(name, func(t *testing.T) {
			d := newDrive(scene, sim.Worn(sim.Cart(), rand.New(rand.NewPCG(4, 0))), exactFixes).arm()
			d.halts(t, control.RouteEnd)
			below(t, "distance from the end", math.Abs(d.Along-200), 0.2)
			below(t, "error before braking", worst(d.record.Between(40, 180)), 0.06)
		})
	}
}

func TestFollowsHardBrakingThatTheSpecAllows(t *testing.T) {
	d := newDrive(waypoints([2]float64{0, 9}, [2]float64{190, 9}, [2]float64{200, 0}), sim.Exact(sim.Van()), exactFixes).arm()
	d.halts(t, control.RouteEnd)
	below(t, "error before braking", worst(d.record.Between(60, 184)), 0.1)
	below(t, "distance from the line", math.Abs(d.Along-200), 0.3)
}

func TestCrawls(t *testing.T) {
	d := newDrive(straight(12, 0.15, slope(0.03)), sim.Exact(sim.Robot()), exactFixes).arm()
	d.halts(t, control.RouteEnd)
	below(t, "error", rms(d.record.Between(1, 11)), 0.02)
	below(t, "distance from the line", math.Abs(d.Along-12), 0.1)
}

func TestJoinsAnywhere(t *testing.T) {
	d := newDrive(sim.Campus(depot, 500, 2), sim.Exact(sim.Cart()))
	d.Along = 333
	d.arm().halts(t, control.RouteEnd)
	below(t, "error", rms(d.record.Between(350, 470)), 0.08)
	below(t, "distance from the line", math.Abs(d.Along-d.scene.Route.Path.Length()), 1)
}

func TestTakesOverOnTheMove(t *testing.T) {
	d := newDrive(straight(300, 5, slope(0.05)), sim.Exact(sim.Van()))
	var person sim.Person
	for d.Along < 100 {
		r := d.Sense()
		d.controller.Step(&r, false)
		d.Step(person.Throttle(d.Trip, 5))
	}
	d.armed = true
	below(t, "error", worst(d.during(10)), 0.1)
}

func steady(v float64) func(float64, float64) float64 {
	return func(float64, float64) float64 { return v }
}

func TestLapsAFigureOfEight(t *testing.T) {
	eight := sim.Trace(depot, 45, sim.Piece{Length: 40}, sim.Piece{Length: 30 * math.Pi, Turn: 270}, sim.Piece{Length: 40}, sim.Piece{Length: 30 * math.Pi, Turn: -270})
	scene := sim.NewScene(eight, nil, func(along, length float64) float64 { return 4 + math.Sin(2*math.Pi*along/length) })
	d := newDrive(scene, sim.Exact(sim.Cart()))
	d.Along = 20 // on the crossing
	d.arm().to(t, 4*scene.Route.Path.Length())
	below(t, "error", worst(d.record.Between(60, d.Along)), 0.1)
}

func TestStopsOnEachLapOfALoopWithALine(t *testing.T) {
	points := sim.Trace(depot, 0, sim.Piece{Length: 120, Turn: 360})
	points[len(points)-1] = points[0]
	scene := sim.NewScene(points, nil, func(along, length float64) float64 { return min(math.Sqrt(2*along), sim.Cruise(3)(along, length)) })
	d := newDrive(scene, sim.Exact(sim.Cart()), exactFixes)
	d.Along = -0.2
	d.arm()
	for lap := 1.0; lap <= 3; lap++ {
		d.halts(t, control.StopLine)
		below(t, "distance from the line", math.Abs(d.Along-lap*scene.Route.Path.Length()), 0.15)
		d.release()
	}
}

// elsewhere drives a route while the vehicle really follows other pieces.
func elsewhere(route *sim.Scene, start geo.LatLon, bearing float64, pieces ...sim.Piece) *drive {
	d := newDrive(route, sim.Exact(sim.Cart()))
	d.Course = sim.NewScene(sim.Trace(start, bearing, pieces...), nil, steady(0)).Course
	return d
}

func TestStopsOffItsRoute(t *testing.T) {
	route := straight(400, 5)
	beside := depot.Point().Move(depot.Heading(0), 30).LatLon()
	for name, c := range map[string]struct {
		*drive
		within float64
	}{
		"turns off":       {elsewhere(route, depot, 90, sim.Piece{Length: 100}, sim.Piece{Length: 10, Turn: 40}, sim.Piece{Length: 200}), 125},
		"faces backwards": {elsewhere(route, route.Points[200], 270, sim.Piece{Length: 200}), 5},
		"faces across":    {elsewhere(route, route.Points[200], 0, sim.Piece{Length: 200}), 5},
		"starts far away": {elsewhere(route, beside, 90, sim.Piece{Length: 200}), 0},
	} {
		t.Run(name, func(t *testing.T) {
			c.arm().halts(t, control.OffRoute)
			below(t, "distance driven", c.Along, c.within)
			for _, m := range c.record {
				if m.Effort < -3.5 {
					t.Fatalf("braked at %.1f m/s², which is no controlled stop", -m.Effort)
				}
			}
		})
	}
}

func TestWaitsForItsFirstFix(t *testing.T) {
	d := newDrive(straight(50, 3, slope(-0.1)), sim.Exact(sim.Cart()))
	d.tamper = func(r *sensors.Reading) { r.HasFix = false }
	d.arm().halts(t, control.NoPosition)
	below(t, "distance driven", d.Along, 0)
	d.tamper = nil
	d.during(2)
	d.halts(t, control.RouteEnd)
}

func TestSaysWhenNoSpeedIsLeft(t *testing.T) {
	d := newDrive(straight(500, 5), sim.Exact(sim.Cart())).arm()
	d.to(t, 50)
	d.tamper = func(r *sensors.Reading) { r.WheelSpeed = sensors.Value{} }
	below(t, "error on the fixes alone", worst(d.during(20)), 0.25)
	d.tamper = func(r *sensors.Reading) { r.WheelSpeed, r.HasFix = sensors.Value{}, false }
	if d.during(1.3); d.status.Blind {
		t.Error("blind after a gap that a slow receiver leaves")
	}
	if d.during(0.3); !d.status.Blind {
		t.Error("not blind")
	}
}

func TestKeepsToItsLimits(t *testing.T) {
	limits := control.Limits{Speed: 4, Accel: 0.8, Decel: 0.9, Jerk: 1}
	d := newDrive(straight(200, 6), sim.Exact(sim.Van()), exactFixes, func(s *control.Settings, _ *sim.Conditions) { s.Limits = limits }).arm()
	d.halts(t, control.RouteEnd)
	below(t, "distance from the line", math.Abs(d.Along-200), 0.3)
	below(t, "top speed", topSpeed(d.record), 1.05*limits.Speed)
	var accel, decel, jerk float64
	moving := slices.DeleteFunc(slices.Clone(d.record), func(m sim.Moment) bool { return m.Speed < 0.2 })
	for i := 10; i < len(moving); i++ {
		a, b := moving[i-10], moving[i]
		rate := (b.Speed - a.Speed) / (b.Time - a.Time)
		accel, decel, jerk = max(accel, rate), max(decel, -rate), max(jerk, math.Abs(b.Effort-a.Effort)/(b.Time-a.Time))
	}
	below(t, "acceleration", accel, 1.15*limits.Accel)
	below(t, "deceleration", decel, 1.15*limits.Decel)
	below(t, "jerk", jerk, 1.15*limits.Jerk)
}

func TestBrakesEarlyWhereItsBrakeFallsShort(t *testing.T) {
	// The data sheet allows this route's 3 m/s², but not with a payload on a descent.
	scene := waypoints([2]float64{0, 9}, [2]float64{186.5, 9}, [2]float64{200, 0})
	scene.Course.Ground = []sim.Stretch{slope(-0.24)}
	m := sim.Exact(sim.Cart())
	m.Truth.DriveGain, m.Truth.BrakeGain = 0.85, 0.85
	d := newDrive(scene, m, exactFixes).arm()
	d.halts(t, control.RouteEnd)
	below(t, "distance from the line", math.Abs(d.Along-200), 0.3)
}
