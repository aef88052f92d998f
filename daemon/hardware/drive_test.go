package hardware_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
	"roadforce/sensors"
)

func hills(length, speed float64) *sim.Scene {
	return sim.NewScene(sim.Trace(yard, 200, sim.Piece{Length: length}), sim.Hills(rand.New(rand.NewPCG(5, 5)), length, 12), sim.Cruise(speed))
}

// finish drives to the end of a route, and returns the speed error between the launch and the stop.
func (c *car) finish(scene *sim.Scene) float64 {
	c.t.Helper()
	length := scene.Route.Path.Length()
	c.arm().Await("got half way", func(now testbed.Truth) bool { return now.Along > length/2 })
	below(c.t, "distance from the line", math.Abs(c.holds()-length), 1)
	if err := c.stop(); err != nil {
		c.t.Error(err)
	}
	rms, _ := c.Record().Between(20, length-15).Miss()
	return rms
}

func TestASecondVehicleGainsFromTheMapOfTheFirst(t *testing.T) {
	t.Parallel()
	scene, fleet := hills(110, 5), brokertest.Start(t)
	var alone float64
	var meanwhile sync.WaitGroup
	meanwhile.Go(func() {
		t.Run("alone", func(t *testing.T) { alone = build(t, scene, 0, "golf-cart").start(brokertest.Start(t)).finish(scene) })
	})
	// The scout has none of the cart's devices, and less than a hundredth of its mass.
	build(t, scene, 0, "rc-car", append(slices.Clone(outdoors), `max_speed_m_s.*`, "", `cell_m.*`, "")...).start(fleet).finish(scene)
	helped := build(t, scene, 0, "golf-cart").start(fleet).finish(scene)
	meanwhile.Wait()
	t.Logf("speed error %.4f m/s alone and %.4f with the map", alone, helped)
	below(t, "error with the map over that without", helped/alone, 0.5)
}

func TestLappingATrackWithNoSky(t *testing.T) {
	t.Parallel()
	const length = 24
	// The real track is no circle, but only distance counts.
	points := sim.Trace(yard, 0, sim.Piece{Length: 6}, sim.Piece{Length: 6, Turn: 180}, sim.Piece{Length: 6}, sim.Piece{Length: 6, Turn: 180})
	scene := sim.NewScene(points, []sim.Stretch{{Grade: 0.05, Rolling: sim.Tarmac}, {From: 12, Grade: -0.05, Rolling: sim.Tarmac}}, sim.Cruise(2))
	c := build(t, scene, 0.01, "rc-car").start(brokertest.Start(t)).arm()
	c.Await("lapped twice", func(now testbed.Truth) bool { return now.Along > 2*length })
	for _, stretch := range []struct{ from, to, speed float64 }{{1, 7, 2}, {10.5, 13.5, 1.2}, {17, 23, 2}} {
		for _, m := range c.Record().Between(length+stretch.from, length+stretch.to) {
			if math.Abs(m.Speed-stretch.speed) > 0.1 {
				t.Fatalf("%.2f m/s at %.1f m, want %g", m.Speed, m.Along, stretch.speed)
			}
		}
	}
}

func TestAStackGivesAPlaceInItsFrameAndAGo(t *testing.T) {
	t.Parallel()
	c := build(t, slope(0.04, cruise), 0, "robot", `max_speed_m_s.*`, `route = "xy.csv"`)
	write(t, filepath.Join(filepath.Dir(c.cfg.Path), "xy.csv"), "x (m);y (m);speed\n0;0;1\n2;0;2\n4;0;0\n5;0;1,5\n8;0;0\n")
	c.start(brokertest.Start(t)).arm().Await("set off", func(now testbed.Truth) bool { return now.Along > 1 })
	below(t, "distance from the line", math.Abs(c.holds()-4), 0.2)
	c.say(`{"go":true}` + "\n" + c.say(""))
	c.Await("went on", func(now testbed.Truth) bool { return now.Along > 5 })
	below(t, "distance from the end", math.Abs(c.holds()-8), 0.2)
}

// person drives a bed by hand.
func (c *car) person(scene *sim.Scene, until float64) {
	c.t.Helper()
	c.Do(func(w *world) { w.Chocked = false })
	c.Await("got there", func(now testbed.Truth) bool {
		c.Do(func(w *world) { w.Throttle = max(0.06, min(1, 0.15+0.15*(scene.Target(now.Along)-now.Speed))) })
		return now.Along > until
	})
}

func (c *car) experiences() (all []*road.Experience) {
	c.t.Helper()
	if err := c.stop(); err != nil {
		c.t.Fatal(err)
	}
	db, err := store.OpenReadOnly(c.cfg.Map.Dir)
	if err != nil {
		c.t.Fatal(err)
	}
	defer db.Close()
	for _, tile := range geo.TilesAround(yard, 400) {
		found, err := db.Tile(tile)
		if err != nil {
			c.t.Fatal(err)
		}
		all = append(all, found...)
	}
	return all
}

func TestAnObserverOnACANBusLearnsAndAdvises(t *testing.T) {
	t.Parallel()
	routed := []string{`\[can\]`, "[control]\nroute = \"route.csv\"\n\n[can]", `drag_area_m2`, "max_brake_force_n = 9000\ndrag_area_m2"}
	for name, vehicle := range map[string]struct {
		edits []string
		polls bool
	}{
		"a car":             {nil, true},
		"a car, 29-bit IDs": {[]string{`poll = true`, "extended_ids = true\npoll = true"}, true},
		"a lorry": {[]string{`poll = .*`, "", "obd_speed", "j1939_speed",
			testbed.Table("throttle"), "[throttle]\ndevice = \"can\"\nsignal = \"j1939_pedal\"\n\n[brake]\ndevice = \"can\"\nsignal = \"j1939_brake_switch\"\n"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scene := slope(0.04, 12)
			c := build(t, scene, 0, "road-car", append(vehicle.edits, routed...)...).start(brokertest.Start(t))
			c.person(scene, 70)
			c.broker.Watch(c.topic("state")).Wait(func(m brokertest.Message) bool {
				var s struct{ Command, Advice, Throttle, Speed *float64 }
				if err := json.Unmarshal(m.Payload, &s); err != nil || s.Command != nil {
					t.Fatalf("%s: %v", m.Payload, err)
				}
				return s.Advice != nil && s.Throttle != nil && *s.Advice > 0 && math.Abs(*s.Speed-c.Truth().Speed) < 0.5
			})
			if sent := c.FramesSent(); (sent > 0) != vehicle.polls {
				t.Errorf("%d frames were sent", sent)
			}
			here := road.NewSurvey(scene.Route.Path, 10).Cover(0, 70, sim.Library(c.experiences())).At(45)
			if !here.Known() {
				t.Fatal("nothing was learnt")
			}
			below(t, "the map's error", math.Abs(here.Road-scene.Course.Road(45)), 0.3)
		})
	}
}

func TestAStepOfTheWallClockChangesNothing(t *testing.T) {
	t.Parallel()
	const year = 365 * 24 * 3600
	c := ready(t, "golf-cart").arm().cruising()
	from := len(c.Record())
	for _, clock := range []sensors.Value{sensors.Measured(-57 * year), {}, sensors.Measured(0), sensors.Measured(30 * year)} {
		c.Do(func(w *world) { w.Clock = clock })
		c.During(1.5)
	}
	_, worst := c.Record()[from:].Miss()
	below(t, "speed error", worst, 0.15)

	learnt := c.experiences()
	for _, e := range learnt {
		if e.Start < sim.Epoch || e.Start > sim.Epoch+60 {
			t.Errorf("an experience is dated %.0f s from the truth", e.Start-sim.Epoch)
		}
	}
	scene := descent()
	profile := road.NewSurvey(scene.Route.Path, 1).Cover(0, 30, sim.Library(learnt))
	for along := 9.0; along < 18; along++ {
		if here := profile.At(along); !here.Known() || math.Abs(here.Road-scene.Course.Road(along)) > 0.2 {
			t.Errorf("at %g m the map has %+v, want %g", along, here, scene.Course.Road(along))
		}
	}
}
