package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/mechanisms/vehicle"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

const database = sim.MapDir + "/map.db"

// logged is a folder with a route, and a config and a 50 Hz log for each of some vehicles, named by its id.
func logged(tb testing.TB, scene *sim.Scene, specs ...vehicle.Spec) shell {
	tb.Helper()
	s := newShell(tb)
	for i, spec := range specs {
		m := sim.Worn(spec, rand.New(rand.NewPCG(uint64(i), 0)))
		if err := scene.Setup(m, "observe").Write(s.dir); err != nil {
			tb.Fatal(err)
		}
		s.write(spec.ID+".toml", s.read(sim.ConfigFile))
		s.write(spec.ID+".csv", sim.LogCSV(sim.Scout{Scene: scene, Machine: m, Seed: uint64(i)}.Readings()))
	}
	return s
}

func (s shell) replay(ids ...string) (printed string) {
	s.Helper()
	for _, id := range ids {
		printed += s.run("replay", "--config", id+".toml", id+".csv")
	}
	return printed
}

func (s shell) profile() string {
	s.Helper()
	return s.run("map", "profile", "--config", sim.ConfigFile, sim.RouteFile)
}

func (s shell) forget() {
	s.Helper()
	if err := os.RemoveAll(filepath.Join(s.dir, sim.MapDir)); err != nil {
		s.Fatal(err)
	}
}

func wantRoad(s shell, profile string, scene *sim.Scene, limit float64) {
	s.Helper()
	c := s.columns(profile)
	var squares, known float64
	for i, along := range c["distance_m"] {
		if miss := c["road_m_s2"][i] - scene.Course.Road(along); !math.IsNaN(miss) {
			squares, known = squares+miss*miss, known+1
		}
	}
	length := scene.Route.Path.Length()
	if rms := math.Sqrt(squares / known); !(rms <= limit) || known < 0.95*length || math.Abs(float64(len(c["lat"]))-length) > 1.5 {
		s.Errorf("%g of %d cells are known, and are off by %.3f m/s²", known, len(c["lat"]), rms)
	}
}

func TestVehiclesTakeTurnsInAnyOrder(t *testing.T) {
	scene := sim.Campus(site, 800, 1)
	s := logged(t, scene, sim.Cart(), sim.Robot(), sim.Shuttle())
	if empty := s.profile(); !strings.HasPrefix(empty, "distance_m,lat,lon,road_m_s2,sigma_m_s2,grip,passes\n0.000,-34.60000000,-58.40000000,,,,0\n") {
		t.Errorf("with no map, the profile begins %.120q", empty)
	}
	s.replay("cart", "robot", "shuttle")
	want := s.profile()
	wantRoad(s, want, scene, 0.08)
	s.forget()
	if s.replay("shuttle", "cart", "robot", "cart"); s.profile() != want {
		t.Error("another order gives another map")
	}
}

func TestReplayingTwiceChangesNothing(t *testing.T) {
	s := logged(t, sim.Campus(site, 800, 2), sim.Cart())
	s.replay("cart")
	before := s.read(database)
	s.write("copy.csv", strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n").Replace(s.read("cart.csv")))
	if printed := s.run("replay", "--config", "cart.toml", "cart.csv", "copy.csv"); strings.Count(printed, " 0 new") != 2 || s.read(database) != before {
		t.Errorf("the map changed:\n%s", printed)
	}
}

func TestACorrectedSpecReplacesTheEarlierReplay(t *testing.T) {
	s := logged(t, sim.Campus(site, 500, 3), sim.Cart())
	s.replay("cart")
	want := s.profile()
	s.forget()
	s.write("wrong.toml", strings.Replace(s.read("cart.toml"), "mass_kg = 520", "mass_kg = 5200", 1))
	s.run("replay", "--config", "wrong.toml", "cart.csv")
	if printed := s.replay("cart"); !strings.Contains(printed, "replacing") || s.profile() != want {
		t.Errorf("the wrong spec still counts:\n%s", printed)
	}
}

func TestABadLogLeavesTheMapUntouched(t *testing.T) {
	s := logged(t, sim.Campus(site, 300, 4), sim.Cart(), sim.Robot())
	s.replay("robot")
	before, rows := s.read(database), strings.SplitAfter(s.read("cart.csv"), "\n")
	rows[2000] = "1800000040.00,-34.6,-58.4,quick,0.1\n"
	s.write("spoilt.csv", strings.Join(rows, ""))
	s.write("blind.csv", "time,speed_mps,throttle\n0,1,0.2\n1,1,0.2\n")
	s.write("numb.csv", "time,lat,lon,speed_mps\n0,1,1,0\n1,1,1,0\n")
	s.write("bare.toml", "[vehicle]\nid = 'a'\nmass_kg = 500\n")
	for log, want := range map[string]string{
		"spoilt.csv": "spoilt.csv:2001:", "blind.csv": "blind.csv: no positions", "numb.csv": "no throttle and no power", "absent.csv": "absent.csv",
	} {
		s.refused(want, "replay", "--config", "cart.toml", "cart.csv", log)
	}
	s.refused("max_drive_force_n", "replay", "--config", "bare.toml", "cart.csv")
	if s.read(database) != before {
		t.Error("the map changed")
	}
}

func TestReplaySharesWithTheFleetOrWaits(t *testing.T) {
	s, broker := logged(t, sim.Campus(site, 200, 5), sim.Cart()), brokertest.Start(t)
	s.write("cart.toml", s.read("cart.toml")+fmt.Sprintf("[fleet]\nname = 'test'\nbroker = %q\n", broker.URL()))
	broker.Stop()
	if _, stderr, err := s.try("replay", "--config", "cart.toml", "cart.csv"); err != nil || !strings.Contains(stderr, "wait in the map") {
		t.Errorf("%v: %s", err, stderr)
	}
	broker.Restart()
	if s.replay("cart"); len(broker.Watch("roadforce/v1/test/experience/+/cart/+").Messages()) == 0 {
		t.Error("nothing was shared")
	}
}

func TestRead(t *testing.T) {
	s := newShell(t)
	s.write("log.csv", "clock;Latitude;Longitude;v;pedal\n5;0;0;36;50\n6;;;18;0\n")
	got := s.run("read", "--column", "time=clock", "--column", "speed=v", "--column", "throttle=pedal", "--unit", "speed=km/h", "--unit", "throttle=%", "log.csv")
	if want := "t,lat,lon,speed,throttle\n5,,,10,0.5\n6,,,5,0\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkReplay times the whole command on a 50 Hz log, from its start to a flushed map.
func BenchmarkReplay(b *testing.B) {
	for _, km := range []float64{10, 100} {
		b.Run(fmt.Sprintf("%gkm", km), func(b *testing.B) {
			s := logged(b, sim.Campus(site, 1000*km, 1), sim.Cart())
			seconds := float64(strings.Count(s.read("cart.csv"), "\n")) / sim.Usual().Rate
			for b.Loop() {
				s.forget()
				s.replay("cart")
			}
			b.ReportMetric(seconds*float64(b.N)/b.Elapsed().Seconds(), "x-real-time")
		})
	}
}

func TestACorrectedColumnReplacesTheEarlierReplay(t *testing.T) {
	s := logged(t, sim.Campus(site, 300, 3), sim.Cart())
	s.write("cart.csv", strings.Replace(strings.ReplaceAll(s.read("cart.csv"), "\n", ",0.9\n"), "throttle,0.9", "throttle,load", 1))
	s.replay("cart")
	want := s.profile()
	s.run("replay", "--config", "cart.toml", "--column", "throttle=load", "cart.csv")
	if s.profile() == want {
		t.Error("the other column changed nothing")
	}
	if s.replay("cart"); s.profile() != want {
		t.Error("the wrong column still counts")
	}
}

func TestAnyCellSizeGivesTheRoad(t *testing.T) {
	scene := sim.Campus(site, 400, 6)
	s := logged(t, scene, sim.Cart())
	config := s.read(sim.ConfigFile)
	for _, cell := range []float64{0.05, 0.3, 5, 25} {
		s.forget()
		s.write(sim.ConfigFile, strings.Replace(config, "[map]", fmt.Sprintf("[map]\ncell_m = %g", cell), 1))
		s.run("replay", "--config", sim.ConfigFile, "--accuracy", "0.3", "cart.csv")
		c := s.columns(s.profile())
		var known, within float64
		for i, along := range c["distance_m"] {
			if miss := math.Abs(c["road_m_s2"][i] - scene.Course.Road(along)); !math.IsNaN(miss) {
				known++
				if miss < 2*c["sigma_m_s2"][i] && c["sigma_m_s2"][i] < 0.6 {
					within++
				}
			}
		}
		if n := float64(len(c["lat"])); known < 0.85*n || within < 0.85*known {
			t.Errorf("cell_m %g: %g of %g cells are known, and %g are right", cell, known, n, within)
		}
	}
}
