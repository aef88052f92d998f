package main

import (
	"fmt"
	"math"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadforce/config"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
)

// bench is an example on a test bed, on a slope.
func bench(t *testing.T, grade float64, example string, edits ...string) (*testbed.Bed, *config.Config) {
	t.Helper()
	scene := sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 500}), []sim.Stretch{{Grade: grade, Rolling: sim.Tarmac}}, sim.Cruise(2))
	cfg := testbed.Example(t, example, scene, edits...)
	return testbed.New(t, cfg, scene, sim.Exact(cfg.Vehicle), 5, sim.Epoch), cfg
}

// on runs a command in this process, with a bed for its board.
func on(t *testing.T, bed *testbed.Bed, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := newRoot(bed)
	root.SetArgs(args)
	root.SetOut(&out)
	if err := root.ExecuteContext(t.Context()); err != nil {
		fmt.Fprint(&out, "error: ", err)
	}
	return out.String()
}

func wantLines(t *testing.T, got string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(got) {
			t.Errorf("no %s in\n%s", pattern, got)
		}
	}
}

func TestCheckShowsReadingsAndTouchesNoOutput(t *testing.T) {
	t.Parallel()
	bed, cfg := bench(t, 0, "golf-cart")
	bed.Do(func(w *testbed.World) { w.Throttle, w.Brake, w.Armed = 0.5, 1, true })
	got := on(t, bed, "check", "-c", cfg.Path)
	wantLines(t, got, "route of 500 m", `^position +ok +-34.59.* ±0.25 m.*every 0.[12]`, `^wheel +ok +0.00 m/s`, `^throttle +ok +2.5. V, which is 0.50`,
		`^brake +ok +pressed`, `^arm +ok +on`, `^date +ok +2027`, `^drive_output +ok`, `^real time +note`)
	bed.Do(func(w *testbed.World) { w.NoCutOff = true })
	if bed.During(0.05); strings.Contains(got, "error") || bed.Truth().Throttle < 0.4 {
		t.Errorf("the converter is no longer as it left the factory, or:\n%s", got)
	}
}

func TestCheckNamesWhatIsWrongAndTheRemedy(t *testing.T) {
	t.Parallel()
	bed, cfg := bench(t, 0, "golf-cart", "GPIO22", "gpiochip0:24", `channel = 0 +#`, "channel = 2 #")
	bed.Do(func(w *testbed.World) { w.PedalCut, w.Absent[0x60] = true, true })
	bed.Unplug()
	wantLines(t, on(t, bed, "check", "-c", cfg.Path), `^position +FAULT +there is no .*serial0\n +Plug`,
		`^throttle +FAULT +it reads 0.00 V.*\n +Look for a broken`, `^drive_output +FAULT.*\n.*0x60.*i2cdetect`,
		`^brake_output +FAULT.*only 2 channels`, `^pins +FAULT.*the same pin`, "error: parts with a fault: 5")
}

func TestTheBenchTest(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		example string
		fault   func(*testbed.World)
		want    string
	}{
		"a sound cart":    {"golf-cart", func(*testbed.World) {}, `^cut-off +the drive ended.*\n$`},
		"a sound model":   {"rc-car", func(*testbed.World) {}, `^cut-off +the drive ended.*\n$`},
		"a sound VESC":    {"robot", func(*testbed.World) {}, `^cut-off +the drive ended.*\n$`},
		"no cut-off":      {"rc-car", func(w *testbed.World) { w.NoCutOff = true }, "error: cut-off: the wheels were still driven"},
		"backward wheels": {"rc-car", func(w *testbed.World) { w.Backwards = true }, "error: polarity: the wheels read backward"},
		"no brake":        {"golf-cart", func(w *testbed.World) { w.NoBrake = true }, "error: full brake: the wheels"},
		"creep":           {"rc-car", func(w *testbed.World) { w.Tow = 0.5 }, "error: neutral: the wheels turn"},
		"on the ground":   {"golf-cart", func(w *testbed.World) { w.Raised = false }, "error: .*must be off the ground"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed, cfg := bench(t, 0, c.example)
			bed.Do(func(w *testbed.World) { w.Raised, w.Chocked = true, false; c.fault(w) })
			arm(t, bed, cfg, 0)
			wantLines(t, on(t, bed, "check", "-c", cfg.Path, "--test", "--wheels-off-ground"), c.want)
			if bed.During(0.1); bed.Truth().Throttle > 0 {
				t.Error("it is still driven")
			}
		})
	}
}

// arm switches on a while after a process has begun to listen, if it does, and asks for a speed.
func arm(t *testing.T, bed *testbed.Bed, cfg *config.Config, speed float64) {
	t.Helper()
	go func() {
		var conn net.Conn
		beat := time.Tick(50 * time.Millisecond)
		for live := cfg.Hardware.Live; live != nil && conn == nil && t.Context().Err() == nil; <-beat {
			conn, _ = net.Dial("unix", live.Socket)
		}
		for i := 0; t.Context().Err() == nil; i++ {
			bed.Do(func(w *testbed.World) { w.Armed = i > 35 })
			if <-beat; conn != nil {
				fmt.Fprintf(conn, `{"armed":%t,"target_speed":%g}`+"\n", i > 35, speed)
			}
		}
	}()
}

func TestTheBenchTestNeedsConsent(t *testing.T) {
	bed, cfg := bench(t, 0, "golf-cart")
	wantLines(t, on(t, bed, "check", "-c", cfg.Path, "--test"), "^error: .*--wheels-off-ground")
	bed, cfg = bench(t, 0, "golf-cart", `mode = .*`, "")
	wantLines(t, on(t, bed, "check", "-c", cfg.Path, "--test", "--wheels-off-ground"), `^error: .*mode = "drive"`)
}

// This is the real binary on this computer's own board, which has pseudo-terminals but no pins.
func TestSafeBrakesAVehicleWhoseDaemonWasKilled(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	bed, cfg := bench(t, -0.1, "robot")
	daemon := s.command("run", "-c", cfg.Path)
	daemon.Stderr = t.Output()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	arm(t, bed, cfg, 2)
	bed.Await("was driven", func(now testbed.Truth) bool { return now.Throttle > 0 })
	bed.Do(func(w *testbed.World) { w.Chocked = false })
	bed.Await("cruised", func(now testbed.Truth) bool { return now.Along > 9 && math.Abs(now.Speed-2) < 0.1 })

	if err := daemon.Process.Signal(syscall.SIGKILL); err != nil || daemon.Wait() == nil {
		t.Fatal(err)
	}
	bed.Await("coasted", func(now testbed.Truth) bool { return now.Throttle == 0 })
	from := len(bed.Record())
	s.run("safe", "-c", cfg.Path)
	bed.During(0.3)
	hardest := 0.0
	for _, m := range bed.Record()[from:] {
		hardest = min(hardest, m.Effort)
	}
	if hardest > -2.9 {
		t.Errorf("it braked at %g m/s²", hardest)
	}

	if err := os.Remove(cfg.Hardware.VESC.Port); err != nil {
		t.Fatal(err)
	}
	s.refused("there is no "+cfg.Hardware.VESC.Port, "safe", "-c", cfg.Path)
}
