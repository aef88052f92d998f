package control_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// wornVehicles returns machines with four kinds of engine.
func wornVehicles() (machines []sim.Machine) {
	for i, spec := range []vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot(), sim.Shuttle()} {
		machines = append(machines, sim.Worn(spec, rand.New(rand.NewPCG(uint64(i), 5))))
	}
	return machines
}

// overshoot is the top speed's excess over a target, as a share of it.
func overshoot(r sim.Record, target float64) (share float64) {
	for _, m := range r {
		share = max(share, m.Speed/target-1)
	}
	return share
}

// share records what a drive senses from now on, and returns a function that gives the map of that and of others' experiences.
func (d *drive) share(tb testing.TB) func(others ...*road.Experience) *road.Profile {
	tb.Helper()
	var all []*road.Experience
	keep := func(more []*road.Experience, err error) {
		if all = append(all, more...); err != nil {
			tb.Error(err)
		}
	}
	recorder := road.NewRecorder(road.Trip{Name: "trip", Spec: d.Machine.Spec, Cell: 1})
	d.screened = func(r *sensors.Reading) { keep(recorder.Add(control.Observation(r, d.status.Calibration))) }
	return func(others ...*road.Experience) *road.Profile {
		keep(recorder.Flush())
		return sim.Survey(d.scene.Route.Path, append(all, others...))
	}
}

// phantom is the largest error of a map beyond the two sigmas that it owns to, in m/s².
func phantom(p *road.Profile, scene *sim.Scene) (worst float64) {
	for s := 0.0; s < scene.Route.Path.Length(); s++ {
		if cell := p.At(s); cell.Known() {
			worst = max(worst, math.Abs(cell.Road-scene.Course.Road(s))-2*cell.Sigma)
		}
	}
	return worst
}

func TestManoeuvreDriveCut(t *testing.T) {
	for _, seconds := range []float64{1, 3, 8, 40} {
		t.Run(fmt.Sprint(seconds, " s"), func(t *testing.T) {
			for _, m := range wornVehicles() {
				t.Run(m.Spec.ID, func(t *testing.T) {
					d := newDrive(straight(400, 4, slope(0.01)), m).arm()
					learnt := d.share(t)
					d.to(t, 80)
					d.Cut = true
					d.during(seconds)
					d.Cut = false
					below(t, "overshoot", overshoot(d.during(25), 4), 0.15)
					below(t, "error after", worst(d.during(5)), 0.1)
					var others []*road.Experience
					if seconds < 2 { // to the vehicle itself, so brief a cut is a patch of sand
						others = sim.Scouted(d.scene, 1)
					}
					below(t, "phantom hill", phantom(learnt(others...), d.scene), 0.2)
				})
			}
		})
	}
}

func TestManoeuvreWheelsBlocked(t *testing.T) {
	for name, from := range map[string]float64{"at the start": 0, "on the move": 60} {
		t.Run(name, func(t *testing.T) {
			for _, m := range wornVehicles() {
				t.Run(m.Spec.ID, func(t *testing.T) {
					d := newDrive(straight(400, 3), m).arm()
					learnt := d.share(t)
					d.to(t, from)
					d.Friction = 12
					d.during(15)
					d.Friction = 0
					below(t, "overshoot", overshoot(d.during(25), 3), 0.15)
					below(t, "error after", worst(d.during(5)), 0.1)
					below(t, "phantom hill", phantom(learnt(), d.scene), 0.2)
				})
			}
		})
	}
}

// strong gives a machine an engine that can climb 25%.
func strong(m sim.Machine) sim.Machine {
	if m.Truth.DriveGain*m.Spec.Drive(1, vehicle.At(0.5)) < 3.2 {
		m.Spec.Engine = vehicle.Engine{Curve: &vehicle.Curve{MaxForce: 4.5 * m.Spec.Mass, Power: 20 * m.Spec.Mass}}
		m.Spec.MaxBrake = max(m.Spec.MaxBrake, 5*m.Spec.Mass)
	}
	return m
}

func singleChannel(r *sensors.Reading) { r.WheelSpeed.V = math.Abs(r.WheelSpeed.V) }

func TestManoeuvreUnmappedSlope(t *testing.T) {
	for _, grade := range []float64{-0.25, -0.1, 0.1, 0.25} {
		for encoder, tamper := range map[string]func(*sensors.Reading){"quadrature": nil, "single channel": singleChannel} {
			t.Run(fmt.Sprintf("%g%% %s", 100*grade, encoder), func(t *testing.T) {
				for _, m := range wornVehicles() {
					t.Run(m.Spec.ID, func(t *testing.T) {
						d := newDrive(straight(60, 2, slope(grade)), strong(m))
						d.tamper, d.Friction = tamper, 9
						d.arm().Friction = 0
						d.to(t, 40)
						below(t, "rollback at the start", d.record.Rollback(), 0.3)
						below(t, "overshoot", overshoot(d.record, 2), 0.15)
						from := len(d.record)
						d.halts(t, control.RouteEnd)
						below(t, "rollback at the stop", d.record[from:].Rollback(), 0.05)
						below(t, "miss of the line", math.Abs(d.Along-60), 1)
					})
				}
			})
		}
	}
}

func TestManoeuvreSteepStartWithAnyWear(t *testing.T) {
	for i, m := range slices.Repeat(wornVehicles(), 16) {
		m = strong(sim.Worn(m.Spec, rand.New(rand.NewPCG(uint64(i), 9))))
		for _, grade := range []float64{-0.25, 0.25} {
			d := newDrive(straight(60, 2, slope(grade)), m)
			d.Friction = 9
			d.arm().Friction = 0
			d.during(8)
			below(t, "rollback", d.record.Rollback(), 0.3)
			below(t, "overshoot", overshoot(d.record, 2), 0.15)
		}
	}
}

func TestManoeuvreAClimbThatIsTooSteep(t *testing.T) {
	for encoder, tamper := range map[string]func(*sensors.Reading){"quadrature": nil, "single channel": singleChannel} {
		t.Run(encoder, func(t *testing.T) {
			m := sim.Exact(sim.Cart())
			m.Truth.DriveGain = 0.55
			d := newDrive(straight(200, 3, slope(0), sim.Stretch{From: 40, Grade: 0.3}), m).arm()
			d.tamper = tamper
			d.halts(t, control.TooSteep)
			below(t, "rollback", d.record.Rollback(), 0.3)
		})
	}
}

// crossings counts how often the effort goes from a real drive to a real brake, or back.
func crossings(r sim.Record) (n float64) {
	way := 0.0
	for _, m := range r {
		if math.Abs(m.Effort) > 0.12 && m.Effort*way <= 0 {
			n, way = n+math.Abs(way), math.Copysign(1, m.Effort)
		}
	}
	return n
}

func TestManoeuvreDescentWithoutHunting(t *testing.T) {
	for _, grade := range []float64{-0.015, -0.025, -0.08} { // the first two need next to no effort
		t.Run(fmt.Sprint(100*grade, "%"), func(t *testing.T) {
			for _, m := range wornVehicles() {
				t.Run(m.Spec.ID, func(t *testing.T) {
					d := newDrive(straight(500, 5, slope(grade)), m).arm()
					d.to(t, 80)
					minute := d.during(60)
					below(t, "changes of pedal", crossings(minute), 1)
					below(t, "error", worst(minute), 0.1)
				})
			}
		})
	}
}

func TestManoeuvreOneStopAtTheLine(t *testing.T) {
	for _, grade := range []float64{-0.1, 0, 0.1} {
		t.Run(fmt.Sprint(100*grade, "%"), func(t *testing.T) {
			for _, m := range wornVehicles() {
				t.Run(m.Spec.ID, func(t *testing.T) {
					d := newDrive(straight(50, 3, slope(grade)), m, func(_ *control.Settings, c *sim.Conditions) { c.FixError = 1 }).arm()
					d.until(t, "began to stop", func() bool { return d.Along > 10 && d.status.Phase != control.Driving })
					for range 3000 {
						if d.tick(); d.status.Phase == control.Driving {
							t.Fatalf("it set off again at %.2f m", d.Along)
						}
					}
					below(t, "miss of the line", math.Abs(d.Along-50), 3)
				})
			}
		})
	}
}

// Wheels that read nothing under the brake look locked, and easing the brake for them would be a runaway.
func TestManoeuvreDeadWheelSensor(t *testing.T) {
	for _, grade := range []float64{-0.1, 0.05} {
		for name, silence := range map[string]float64{"reads 0": 0, "is silent, and then reads 0": 3, "is silent until long after a fix": 3.2} {
			for _, m := range wornVehicles() {
				t.Run(fmt.Sprintf("%g%% %s %s", 100*grade, name, m.Spec.ID), func(t *testing.T) {
					d := newDrive(straight(300, 4, slope(grade)), m, func(_ *control.Settings, c *sim.Conditions) { c.FixEvery = 20 }).arm()
					d.to(t, 80)
					died := d.Time
					d.tamper = func(r *sensors.Reading) { r.WheelSpeed = sensors.Value{Known: d.Time-died >= silence} }
					below(t, "overshoot", overshoot(d.during(20), 4), 0.15)
				})
			}
		}
	}
}

func TestManoeuvreDeadBand(t *testing.T) {
	for _, m := range wornVehicles() {
		t.Run(m.Spec.ID, func(t *testing.T) {
			d := newDrive(straight(60, 0.5, slope(0), sim.Stretch{From: 20, Grade: -0.04}, sim.Stretch{From: 35, Grade: 0.02}), m).arm()
			learnt := d.share(t)
			d.DeadBand = 0.15
			d.to(t, 18)
			below(t, "lurch", overshoot(d.record, 0.5), 0.15)
			d.to(t, 55)
			below(t, "error of the map", phantom(learnt(sim.Scouted(d.scene, 1)...), d.scene), 0.2) // the dead band is 0.5 m/s² or more
		})
	}
}

func TestManoeuvreFixesThatStepAndStay(t *testing.T) {
	const degree = 111e3 // m
	scene := sim.NewScene(sim.Trace(depot, 0, sim.Piece{Length: 600}), sim.Hills(rand.New(rand.NewPCG(4, 0)), 600, 30), sim.Cruise(5))
	profile := sim.Survey(scene.Route.Path, sim.Scouted(scene, 1))
	for _, metres := range []float64{-6, 3, 6} {
		t.Run(fmt.Sprint(metres, " m"), func(t *testing.T) {
			d := newDrive(scene, sim.Exact(sim.Shuttle())).with(profile).arm()
			learnt := d.share(t)
			d.to(t, 150)
			d.tamper = func(r *sensors.Reading) { r.Fix.Lat += metres / degree }
			below(t, "jolt", worst(d.during(20)), 0.08)
			d.tamper = nil
			below(t, "jolt on the way back", worst(d.during(20)), 0.08)
			below(t, "error of its own map", phantom(learnt(), scene), 0.2)
		})
	}
}
