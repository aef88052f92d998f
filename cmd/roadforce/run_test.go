package main

import (
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

var site = geo.LatLon{Lat: -34.6, Lon: -58.4}

func TestRunStoresAndPublishesOnSIGTERM(t *testing.T) {
	s, broker, scene, m := newShell(t), brokertest.Start(t), sim.Campus(site, 200, 1), sim.Exact(sim.Cart())
	setup := scene.Setup(m, "drive")
	setup.Fleet, setup.Broker = "test", broker.URL()
	if err := setup.Write(s.dir); err != nil {
		t.Fatal(err)
	}
	daemon := s.command("run", "--config", sim.ConfigFile)
	daemon.Stderr = t.Output()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	bench, err := sim.Listen(filepath.Join(s.dir, sim.SocketFile)) // the daemon waits for a rig that starts later
	if err != nil {
		t.Fatal(err)
	}
	defer bench.Close()
	if _, err := (sim.Errand{Scene: scene, Trip: sim.NewTrip(m, scene.Course, sim.Usual(), sim.Epoch, 1)}).Run(t.Context(), bench); err != nil {
		t.Fatal(err)
	}
	s.write("log.csv", sim.LogCSV(sim.Scout{Scene: scene, Machine: m}.Readings()))
	s.refused("another process is using the map", "replay", "--config", sim.ConfigFile, "log.csv")

	if err := daemon.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := daemon.Wait(); err != nil {
		t.Fatal(err)
	}
	if len(broker.Watch("roadforce/v1/test/experience/#").Messages()) == 0 {
		t.Error("no experience is retained")
	}
	wantRoad(s, s.run("map", "profile", "--config", sim.ConfigFile, sim.RouteFile), scene, 0.05)
}

func TestRunRefusesBadFilesBeforeItTouchesTheMap(t *testing.T) {
	s := newShell(t)
	if err := sim.Campus(site, 50, 1).Setup(sim.Exact(sim.Cart()), "drive").Write(s.dir); err != nil {
		t.Fatal(err)
	}
	s.write("typo.toml", strings.Replace(s.read(sim.ConfigFile), "mass_kg", "mas_kg", 1))
	s.refused("typo.toml:3:", "run", "--config", "typo.toml")
	s.write("bare.toml", "[vehicle]\nid = 'a'\nmass_kg = 1\n")
	s.refused("[rig]", "run", "--config", "bare.toml")
	s.write(sim.RouteFile, "lat,lon,speed\n1,1,2\n1.001,1,fast\n")
	s.refused("route.csv:3:", "run", "--config", sim.ConfigFile)
	if _, err := os.Stat(filepath.Join(s.dir, sim.MapDir)); err == nil {
		t.Error("the map's folder was created")
	}
}

func TestDemo(t *testing.T) {
	s := newShell(t)
	printed := s.run("demo", "--seed", "2", "--plot", "demo.png")
	match := regexp.MustCompile(`speed error ([\d.]+) times`).FindStringSubmatch(printed)
	if match == nil {
		t.Fatal(printed)
	}
	if gain, _ := strconv.ParseFloat(match[1], 64); gain < 4 {
		t.Error(printed)
	}
	if _, err := png.Decode(strings.NewReader(s.read("demo.png"))); err != nil {
		t.Error(err)
	}
}
