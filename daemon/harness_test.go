package daemon_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/mechanisms/geo"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

var campus = geo.LatLon{Lat: 35.68, Lon: 139.69}

// logFile is a copy of a daemon's log, in its folder.
const logFile = "log"

// running is a daemon, and the bench that it is connected to.
type running struct {
	*sim.Bench
	t      testing.TB
	dir    string
	cancel func()
	stop   func() // cancels, and returns once the daemon has
}

// folder is a temporary folder whose name is short enough to hold a socket.
func folder(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "rf") //nolint:usetesting // tb.TempDir repeats the test's name
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func load(tb testing.TB, dir string, setup sim.Setup) *config.Config {
	tb.Helper()
	if err := setup.Write(dir); err != nil {
		tb.Fatal(err)
	}
	cfg, err := config.Load(filepath.Join(dir, sim.ConfigFile))
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}

func start(tb testing.TB, setup sim.Setup) *running {
	tb.Helper()
	return startIn(tb, folder(tb), setup)
}

func startIn(tb testing.TB, dir string, setup sim.Setup) *running {
	tb.Helper()
	return startWith(tb, dir, load(tb, dir, setup))
}

func startWith(tb testing.TB, dir string, cfg *config.Config) *running {
	tb.Helper()
	bench, err := sim.Listen(cfg.Rig.Socket)
	if err != nil {
		tb.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, logFile))
	if err != nil {
		tb.Fatal(err)
	}
	ctx, cancel := context.WithCancel(tb.Context())
	stopped := make(chan error)
	go func() {
		stopped <- daemon.Run(ctx, cfg, daemon.Host{Log: slog.New(slog.NewTextHandler(io.MultiWriter(tb.Output(), log), nil))})
	}()
	v := &running{Bench: bench, t: tb, dir: dir, cancel: cancel, stop: sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			tb.Error(err)
		}
		bench.Close()
		log.Close()
	})}
	tb.Cleanup(v.stop)
	return v
}

func inFleet(setup sim.Setup, broker string) sim.Setup {
	setup.Fleet, setup.Broker = "test", broker
	return setup
}

const topics = "roadforce/v1/test/"

func newTrip(scene *sim.Scene, m sim.Machine, seed uint64) *sim.Trip {
	return sim.NewTrip(m, scene.Course, sim.Usual(), sim.Epoch+3600*float64(seed), seed)
}

// errand drives a scene's route, and returns the speed error between the launch and the stop.
func (v *running) errand(scene *sim.Scene, trip *sim.Trip, manned bool) float64 {
	v.t.Helper()
	record, err := sim.Errand{Scene: scene, Trip: trip, Manned: manned}.Run(v.t.Context(), v.Bench)
	if err != nil {
		v.t.Fatal(err)
	}
	rms, _ := record.Between(30, scene.Route.Path.Length()-30).Miss()
	return rms
}

// tick sends one reading, changed by set, and applies the answer. It returns the throttle, or nil.
func (v *running) tick(trip *sim.Trip, set func(*sensors.Reading)) *float64 {
	v.t.Helper()
	r := trip.Sense()
	set(&r)
	answer, err := v.Exchange(r)
	if err != nil {
		v.t.Fatal(err)
	}
	if answer.Throttle == nil {
		trip.Step(sim.Parked)
	} else {
		trip.Step(*answer.Throttle)
	}
	return answer.Throttle
}

func disarmed(*sensors.Reading) {}
func armed(r *sensors.Reading)  { r.Armed = true }

// drive parks for a moment, and then goes on to a distance. A live target of 0 means none.
func (v *running) drive(scene *sim.Scene, trip *sim.Trip, to, liveTarget float64) (record sim.Record) {
	v.t.Helper()
	for range 20 {
		v.tick(trip, disarmed)
	}
	for deadline := trip.Time + to; trip.Along < to; {
		if trip.Time > deadline {
			v.t.Fatalf("stuck at %.1f m", trip.Along)
		}
		v.tick(trip, func(r *sensors.Reading) {
			r.Armed, r.TargetSpeed = true, sensors.Value{V: liveTarget, Known: liveTarget > 0}
		})
		record.Add(trip, scene.Target(trip.Along))
	}
	return record
}

// scouts has a cart drive a scene under its daemon, and people drive a van and a robot.
func scouts(t *testing.T, scene *sim.Scene, broker string) {
	t.Helper()
	for i, m := range []sim.Machine{worn(sim.Cart()), worn(sim.Van()), worn(sim.Robot())} {
		v := start(t, inFleet(scene.Setup(m, []string{"drive", "observe"}[min(i, 1)]), broker))
		v.errand(scene, newTrip(scene, m, uint64(i)), i > 0)
		v.stop()
	}
}

// awaitFault waits until a vehicle's health does, or does not, list a fault.
func awaitFault(t *testing.T, health *brokertest.Watcher, code string, active bool) {
	t.Helper()
	type fault struct{ Code, Remedy, Detail string }
	health.Wait(func(m brokertest.Message) bool {
		var h struct{ Faults []fault }
		if err := json.Unmarshal(m.Payload, &h); err != nil {
			t.Fatal(err)
		}
		return active == slices.ContainsFunc(h.Faults, func(f fault) bool { return f.Code == code && f.Remedy != "" && f.Detail != "" })
	})
}
