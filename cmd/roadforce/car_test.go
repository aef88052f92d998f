package main

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

// car is the real binary on a bench, in a folder of its own.
type car struct {
	shell
	scene   *sim.Scene
	machine sim.Machine
	bench   *sim.Bench
	daemon  *exec.Cmd
	trips   uint64
}

// newCar writes a worn vehicle's files. Its fleet is test, unless there is no broker.
func newCar(tb testing.TB, id string, spec vehicle.Spec, scene *sim.Scene, broker string) *car {
	tb.Helper()
	dir, err := os.MkdirTemp("", "rf") //nolint:usetesting // TempDir's name is too long for a socket
	if err != nil {
		tb.Fatal(err)
	}
	v := &car{shell: shell{tb, dir}, scene: scene, machine: sim.Worn(spec, rand.New(rand.NewPCG(uint64(len(id)), uint64(id[len(id)-1]))))}
	v.machine.Spec.ID = id
	setup := scene.Setup(v.machine, "drive")
	setup.Fleet, setup.Broker = "test", broker
	v.bench, err = sim.Listen(filepath.Join(dir, sim.SocketFile))
	if err = errors.Join(err, setup.Write(dir)); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		v.end(syscall.SIGKILL)
		v.bench.Close()
		os.RemoveAll(dir)
	})
	return v
}

func (v *car) start() *car {
	v.Helper()
	v.daemon = v.command("run", "--config", sim.ConfigFile)
	v.daemon.Stderr = v.Output()
	if err := v.daemon.Start(); err != nil {
		v.Fatal(err)
	}
	return v
}

// end signals the daemon, if it runs, and waits for it. After SIGTERM it must exit with 0.
func (v *car) end(signal syscall.Signal) {
	v.Helper()
	if v.daemon == nil {
		return
	}
	_ = v.daemon.Process.Signal(signal)
	if err := v.daemon.Wait(); err != nil && signal == syscall.SIGTERM {
		v.Errorf("after SIGTERM: %v", err)
	}
	_ = v.bench.HangUp()
	v.daemon = nil
}

func (v *car) trip() *sim.Trip {
	v.trips++
	return sim.NewTrip(v.machine, v.scene.Course, sim.Usual(), sim.Epoch+3600*float64(v.trips), v.trips)
}

// errand drives the route, and returns the speed error between the launch and the stop.
func (v *car) errand() float64 {
	v.Helper()
	record, err := sim.Errand{Scene: v.scene, Trip: v.trip()}.Run(v.Context(), v.bench)
	if err = errors.Join(err, v.bench.HangUp()); err != nil {
		v.Fatal(err)
	}
	rms, _ := record.Between(30, v.scene.Route.Path.Length()-30).Miss()
	return rms
}

// holds returns what the vehicle's map holds, whether or not its daemon runs.
func (v *car) holds() map[road.ID]bool {
	v.Helper()
	held := map[road.ID]bool{}
	db, err := store.OpenReadOnly(filepath.Join(v.dir, sim.MapDir))
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, store.ErrLocked) { // it has only just started
		return held
	} else if err != nil {
		v.Fatal(err)
	}
	defer db.Close()
	tiles, err := db.Tiles()
	for _, tile := range tiles {
		experiences, damage := db.Tile(tile)
		for _, e := range experiences {
			held[e.ID()] = true
		}
		err = errors.Join(err, damage)
	}
	if err != nil {
		v.Fatal(err)
	}
	return held
}

// serve runs roadforce broker, and returns its process and its address.
func (s shell) serve(args ...string) (*exec.Cmd, string) {
	s.Helper()
	cmd := s.command(append([]string{"broker"}, args...)...)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if _, rest, found := strings.Cut(lines.Text(), "msg=listening address="); found {
			go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stop the broker
			return cmd, strings.Fields(rest)[0]
		}
	}
	s.Fatalf("the broker did not start:\n%s", strings.Join(said, "\n"))
	return nil, ""
}
