package hardware_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/board"
	"roadforce/mechanisms/geo"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/seeded"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
)

// These tests run the daemon in real time, and mostly wait. So many run side by side.
func TestMain(m *testing.M) {
	if os.Getenv(role) == "keeper" {
		if err := daemon.Keep(os.Stdin, os.Stdout, slog.New(slog.NewTextHandler(os.Stderr, nil))); err != nil {
			panic(err)
		}
		return
	}
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	seeded.Main(m, 200)
}

// role has the test binary play another process.
const role = "ROADFORCE_TEST_ROLE"

// host logs to out, and tells started of each keeper's process.
func host(b board.Board, out io.Writer, started func(*exec.Cmd)) daemon.Host {
	return daemon.Host{Log: slog.New(slog.NewTextHandler(out, nil)), Board: b, Keeper: func(ctx context.Context) *exec.Cmd {
		cmd := exec.CommandContext(ctx, os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), role+"=keeper"), out
		started(cmd)
		return cmd
	}}
}

// join returns a config with a fleet added.
func join(tb testing.TB, cfg *config.Config, broker string) *config.Config {
	tb.Helper()
	joined, err := config.Parse(cfg.Path, fmt.Appendf(slices.Clip(cfg.Text), "\n[fleet]\nname = 'test'\nbroker = '%s'\n", broker))
	if err != nil {
		tb.Fatal(err)
	}
	joined.Hardware = cfg.Hardware
	return joined
}

var yard = geo.LatLon{Lat: -33.87, Lon: -70.65}

// descent is a straight road, so steep that a vehicle which coasts gains speed.
func descent() *sim.Scene { return slope(-0.1, cruise) }

func slope(grade, speed float64) *sim.Scene {
	return sim.NewScene(sim.Trace(yard, 40, sim.Piece{Length: 400}), []sim.Stretch{{Grade: grade, Rolling: sim.Tarmac}}, sim.Cruise(speed))
}

// outdoors edits the model car to drive a scene's route under a sky.
var outdoors = []string{testbed.Table("position"), "[position]\ndevice = \"ublox\"\n", `route = ".*"`, `route = "route.csv"`}

// car is a daemon on a test bed.
type car struct {
	*testbed.Bed
	t      *testing.T
	cfg    *config.Config
	health *brokertest.Watcher
	broker *brokertest.Server
	stop   func() error
	keeper atomic.Pointer[exec.Cmd]

	mu   sync.Mutex
	says string // what an autonomy stack repeats on the live socket
}

// build wires up an example, some metres along a scene.
func build(t *testing.T, scene *sim.Scene, along float64, example string, edits ...string) *car {
	t.Helper()
	const usual = `{"armed":ARMED,"target_speed":2,"fix":{"frame":"warehouse","x":X,"y":0,"yaw":0,"accuracy":0.05}}`
	cfg := testbed.Example(t, example, scene, edits...)
	m := sim.Exact(cfg.Vehicle)
	m.Truth.DriveGain, m.Truth.BrakeGain, m.Truth.WheelScale = 0.9, 0.92, 1.015
	return &car{Bed: testbed.New(t, cfg, scene, m, along, sim.Epoch), t: t, cfg: cfg, says: usual}
}

// start runs the daemon, in a fleet on a broker.
func (c *car) start(broker *brokertest.Server) *car {
	cfg := join(c.t, c.cfg, broker.URL())
	c.broker = broker
	c.health = broker.Watch(c.topic("health"))
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- daemon.Run(ctx, cfg, host(c.Bed, c.t.Output(), c.keeper.Store)) }()
	c.stop = sync.OnceValue(func() error { cancel(); return <-stopped })
	c.t.Cleanup(func() { _ = c.stop() })
	if live := c.cfg.Hardware.Live; live != nil {
		go c.stack(ctx, live.Socket)
	}
	return c
}

func (c *car) topic(leaf string) string {
	return "roadforce/v1/test/vehicle/" + c.cfg.Vehicle.ID + "/" + leaf
}

// ready is an example on a steep descent, with its daemon running.
func ready(t *testing.T, example string, edits ...string) *car {
	t.Helper()
	if example == "rc-car" {
		edits = append(slices.Clone(outdoors), edits...)
	}
	return build(t, descent(), 5, example, edits...).start(brokertest.Start(t))
}

// cruise is the speed of the tests on a slope, in m/s.
const cruise = 2.0

// stack stands for an autonomy stack. In what it says, ARMED is the test bed's switch, and X how
// far the vehicle has come.
func (c *car) stack(ctx context.Context, socket string) {
	var conn net.Conn
	for beat := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-beat {
		if conn == nil {
			if conn, _ = net.Dial("unix", socket); conn == nil {
				continue
			}
			defer conn.Close()
		}
		var armed bool
		c.Do(func(w *testbed.World) { armed = w.Armed })
		c.mu.Lock()
		fmt.Fprintln(conn, strings.NewReplacer("ARMED", fmt.Sprint(armed), "X", fmt.Sprint(c.Truth().Along)).Replace(c.says))
		c.mu.Unlock()
	}
}

func (c *car) say(line string) (before string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, c.says = c.says, line
	return before
}

type health struct {
	Guard  string
	Faults []struct{ Code, Detail, Remedy string }
}

func (h health) detail(code string) string {
	for _, f := range h.Faults {
		if f.Code == code && f.Remedy != "" {
			return f.Detail
		}
	}
	return ""
}

func (c *car) awaitHealth(match func(health) bool) (h health) {
	c.t.Helper()
	c.health.Wait(func(m brokertest.Message) bool {
		h = health{}
		return json.Unmarshal(m.Payload, &h) == nil && match(h)
	})
	return h
}

func (c *car) awaitGuard(state string) health {
	c.t.Helper()
	return c.awaitHealth(func(h health) bool { return h.Guard == state })
}

// deliberate is long enough for the switch to be off, in seconds, also on a busy machine.
const deliberate = 1.6

// arm switches off and on, and then takes the chock away.
func (c *car) arm() *car {
	c.t.Helper()
	c.Do(func(w *testbed.World) { w.Armed, w.Chocked = false, true })
	c.During(deliberate)
	c.Do(func(w *testbed.World) { w.Armed = true })
	c.awaitGuard("armed")
	c.Do(func(w *testbed.World) { w.Chocked = false })
	return c
}

// cruising waits until the vehicle has settled at its speed.
func (c *car) cruising() *car {
	c.t.Helper()
	left := 0.0
	c.Await("cruised", func(now testbed.Truth) bool {
		if math.Abs(now.Speed-cruise) > 0.15 || left == 0 {
			left = now.Time
		}
		return now.Time-left > 1
	})
	return c
}

// holds checks that the vehicle comes to rest and stays there, and returns where.
func (c *car) holds() float64 {
	c.t.Helper()
	c.Await("stopped", func(now testbed.Truth) bool { return math.Abs(now.Speed) < 0.01 })
	c.During(0.5)
	record := c.During(1.5)
	if moved := record[len(record)-1].Along - record[0].Along; math.Abs(moved) > 0.01 {
		c.t.Errorf("it moved %.3f m after it had stopped", moved)
	}
	if c.Truth().Reversed {
		c.t.Error("the speed controller went into reverse")
	}
	return record[0].Along
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func below(tb testing.TB, what string, got, limit float64) {
	tb.Helper()
	if !(got <= limit) {
		tb.Errorf("%s is %.4g, want at most %.4g", what, got, limit)
	}
	tb.Logf("%s %.4g", what, got)
}
