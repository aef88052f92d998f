package main

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"roadforce/config"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// onBench runs the daemon on the shell's config for as long as use takes.
func (s shell) onBench(use func(*sim.Bench)) {
	s.Helper()
	bench, err := sim.Listen(filepath.Join(s.dir, sim.SocketFile))
	if err != nil {
		s.Fatal(err)
	}
	defer bench.Close()
	daemon := s.command("run", "--config", sim.ConfigFile)
	daemon.Stderr = s.Output()
	if err := daemon.Start(); err != nil {
		s.Fatal(err)
	}
	use(bench)
	if err := daemon.Process.Signal(syscall.SIGTERM); err != nil {
		s.Fatal(err)
	}
	if err := daemon.Wait(); err != nil {
		s.Fatal(err)
	}
}

// configure writes a setup, with more tables at the end of its config.
func (s shell) configure(setup sim.Setup, tables string) {
	s.Helper()
	if err := setup.Write(s.dir); err != nil {
		s.Fatal(err)
	}
	s.write(sim.ConfigFile, s.read(sim.ConfigFile)+tables)
}

// recordings has the daemon observe readings, and returns the files in which it recorded them.
func (s shell) recordings(spec vehicle.Spec, readings []sensors.Reading) []string {
	s.Helper()
	// The queue holds a minute at this rate, so a slow disk loses nothing of a drive at 50 Hz.
	s.configure(sim.Setup{Spec: spec, Mode: "observe"}, "rate_hz = 200\n[record]\n")
	s.onBench(func(bench *sim.Bench) {
		for _, r := range readings {
			r.Armed = true // or the rig waits for the learner on every tick
			if _, err := bench.Exchange(r); err != nil {
				s.Fatal(err)
			}
		}
	})
	paths, _ := filepath.Glob(filepath.Join(s.dir, "recordings", "*.csv"))
	if len(paths) != 1 {
		s.Fatalf("recorded %q", paths)
	}
	return paths
}

func TestARecordedDrillGivesASpec(t *testing.T) {
	s, m := newShell(t), sim.Worn(sim.Van(), rand.New(rand.NewPCG(1, 1)))
	drill := sim.Drill{Scene: sim.Campus(site, 300, 5).AndBack(5), Machine: m, Conditions: sim.Usual(), Seed: 5, DeadBand: 0.08}
	guess := m.Spec
	guess.Delay, guess.Lag, guess.MaxBrake = 0.01, 2, 0
	guess.Engine = vehicle.Engine{Geared: &vehicle.Geared{Curve: vehicle.Curve{MaxForce: 4500, Power: 40e3}, Torque: 110}}
	printed := s.run("calibrate", "--config", sim.ConfigFile, s.recordings(guess, drill.Readings())[0])
	t.Log(printed)

	s.write("found.toml", printed+"[control]\nmode = 'drive'\n")
	cfg, err := config.Load(filepath.Join(s.dir, "found.toml"))
	if err != nil {
		t.Fatal(err)
	}
	got := cfg.Vehicle
	if math.Abs(got.Engine.Geared.Torque/(220*m.Truth.DriveGain)-1) > 0.05 || math.Abs(got.MaxBrake/(m.Spec.MaxBrake*m.Truth.BrakeGain)-1) > 0.05 ||
		math.Abs(got.Delay-m.Spec.Delay*m.Slowness) > 0.03 || math.Abs(got.Lag-m.Spec.Lag*m.Slowness) > 0.03 || !strings.Contains(printed, "drive dead band 0.0") {
		t.Errorf("the truth is %+v, %g times as slow", m.Truth, m.Slowness)
	}

	s.write("out.csv", sim.LogCSV(sim.Scout{Scene: sim.Campus(site, 200, 5), Machine: m}.Readings()))
	s.refused("come back along the same road", "calibrate", "--config", sim.ConfigFile, "out.csv")
}

func TestARecordedDriveGivesAMapAndARouteThatIsDriven(t *testing.T) {
	s, scene, m := newShell(t), sim.Campus(site, 200, 2), sim.Exact(sim.Cart())
	readings := sim.Scout{Scene: scene, Machine: m}.Readings()
	log := s.recordings(m.Spec, readings)[0]

	s.configure(scene.Setup(m, "observe"), "")
	s.write("fresh.toml", strings.Replace(s.read(sim.ConfigFile), sim.MapDir, "fresh", 1))
	if _, notes, err := s.try("replay", "--config", "fresh.toml", log); err != nil || notes != "" {
		t.Errorf("replay: %v, and it inferred %q", err, notes)
	}
	wantRoad(s, s.run("map", "profile", "--config", "fresh.toml", sim.RouteFile), scene, 0.05)

	s.configure(scene.Setup(m, "drive"), "")
	s.write(sim.RouteFile, s.run("route", log))
	s.onBench(func(bench *sim.Bench) {
		trip := sim.NewTrip(m, scene.Course, sim.Usual(), sim.Epoch+3600, 2)
		trip.Along = 2
		record, err := sim.Errand{Scene: scene, Trip: trip}.Run(t.Context(), bench)
		if rms, _ := record.Between(30, 170).Miss(); err != nil || rms > 0.5 {
			t.Errorf("%v; %.2f m/s from the speeds that the person aimed at", err, rms)
		}
	})

	for i := 500; i < 800; i++ {
		readings[i].HasFix = false
	}
	s.write("tunnel.csv", sim.LogCSV(readings))
	s.refused("10.0 s into the drive, there is no usable fix for 6.1 s", "route", "tunnel.csv")
}
