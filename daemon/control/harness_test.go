package control_test

import (
	"math"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

var depot = geo.LatLon{Lat: 52.52, Lon: 13.405}

// straight is a road due east that is driven at v and ends at a stop line.
func straight(length, v float64, ground ...sim.Stretch) *sim.Scene {
	return sim.NewScene(sim.Trace(depot, 90, sim.Piece{Length: length}), ground, sim.Cruise(v))
}

func slope(grade float64) sim.Stretch { return sim.Stretch{Grade: grade, Rolling: sim.Tarmac} }

// drive is a controller at the wheel of a simulated vehicle.
type drive struct {
	*sim.Trip
	scene       *sim.Scene
	controller  *control.Controller
	armed, goes bool
	tamper      func(*sensors.Reading)
	screened    func(*sensors.Reading) // sees each reading as the controller left it
	target      func() float64         // what the record compares the speed with

	status control.Status
	record sim.Record
}

type option func(*control.Settings, *sim.Conditions)

func live(s *control.Settings, _ *sim.Conditions) { s.Route = nil }

func newDrive(scene *sim.Scene, m sim.Machine, options ...option) *drive {
	conditions := sim.Usual()
	settings := control.Settings{Spec: m.Spec, Limits: control.Unlimited(), Cell: 1, Route: scene.Route}
	for _, o := range options {
		o(&settings, &conditions)
	}
	settings.Rate = conditions.Rate
	d := &drive{Trip: sim.NewTrip(m, scene.Course, conditions, sim.Epoch, 7), scene: scene, controller: control.New(settings)}
	d.target = func() float64 { return scene.Target(d.Along) }
	return d
}

func (d *drive) with(profile *road.Profile) *drive {
	d.controller.UseMap(profile)
	return d
}

// arm stays parked for a second first.
func (d *drive) arm() *drive {
	d.armed = false
	d.during(1)
	d.armed = true
	return d
}

func (d *drive) tick() {
	r := d.Sense()
	r.Go = d.goes
	if d.tamper != nil {
		d.tamper(&r)
	}
	if d.status = d.controller.Step(&r, d.armed); d.armed {
		d.Step(d.status.Throttle)
	} else {
		d.Step(sim.Parked)
	}
	if d.screened != nil {
		d.screened(&r)
	}
	d.record.Add(d.Trip, d.target())
}

// during drives for some seconds, and returns the record of them.
func (d *drive) during(seconds float64) sim.Record {
	from := len(d.record)
	for range int(math.Round(seconds * d.Conditions.Rate)) {
		d.tick()
	}
	return d.record[from:]
}

func (d *drive) until(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := d.Time + 600; !done(); d.tick() {
		if d.Time > deadline {
			tb.Fatalf("never %s: at %.2f m and %.2f m/s, %s %s", what, d.Along, d.Speed, d.status.Phase, d.status.Reason)
		}
	}
}

func (d *drive) to(tb testing.TB, along float64) {
	tb.Helper()
	d.until(tb, "got there", func() bool { return d.Along >= along })
}

// halts drives until the vehicle is held for a reason, and checks that it then stays put.
func (d *drive) halts(tb testing.TB, reason control.Reason) {
	tb.Helper()
	d.tick()
	d.until(tb, "stopped", func() bool { return d.status.Phase == control.Holding && d.Speed == 0 })
	d.during(2)
	at := d.Along
	d.during(10)
	if d.status.Reason != reason || d.Along != at {
		tb.Fatalf("held for %q and moved %.3f m; want %q and none", d.status.Reason, d.Along-at, reason)
	}
}

func below(tb testing.TB, what string, got, limit float64) {
	tb.Helper()
	if !(got <= limit) {
		tb.Errorf("%s is %.4g, want at most %.4g", what, got, limit)
	}
	tb.Logf("%s %.4g", what, got)
}

func rms(r sim.Record) float64 {
	miss, _ := r.Miss()
	return miss
}

func worst(r sim.Record) float64 {
	_, miss := r.Miss()
	return miss
}
