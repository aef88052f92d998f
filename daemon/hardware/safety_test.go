package hardware_test

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"roadforce/daemon"
	"roadforce/daemon/hardware"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
)

type world = testbed.World

func change(f func(*world)) func(*car) { return func(c *car) { c.Do(f) } }

func says(line string) func(*car) { return func(c *car) { c.say(line) } }

func TestEachTripStopsAndHoldsOnASlopeUntilArmedAgain(t *testing.T) {
	t.Parallel()
	const dac = 0x60
	for name, trip := range map[string]struct {
		example, cause string
		happen         func(*car)
		within         float64 // m
		part           string  // that health blames
	}{
		"a stalled loop":      {"golf-cart", "stalled", change(func(w *world) { w.Stall = 3 }), 3, ""},
		"a chip that is gone": {"golf-cart", "failed_write", change(func(w *world) { w.Absent[dac] = true }), 3, "drive_output_failed"},
		"a bus that hangs":    {"golf-cart", "failed_write", change(func(w *world) { w.Hung[dac] = true }), 3, ""},
		"a pedal's cut wire":  {"golf-cart", "lost_signal", change(func(w *world) { w.PedalCut = true }), 4, "throttle_failed"},
		"no wheels, no sky":   {"golf-cart", "no_speed", change(func(w *world) { w.WheelCut, w.NoSky = true, true }), 7, ""},
		"a runaway": {"golf-cart", "overspeed", func(c *car) {
			c.Do(func(w *world) { w.Tow = 9 })
			c.Await("ran away", func(now testbed.Truth) bool { return now.Speed > 4.5 })
			c.Do(func(w *world) { w.Tow = 0 })
		}, 8, ""},
		"a lost transmitter": {"rc-car", "lost_signal", change(func(w *world) { w.TransmitterOff = true }), 3, "arm_failed"},
		"a lost magnet":      {"rc-car", "no_speed", change(func(w *world) { w.WheelCut, w.NoSky = true, true }), 6, "wheel_failed"},
		"a lost target":      {"robot", "no_target", says(`{"armed":ARMED}`), 4, ""},
		"a target of NaN":    {"robot", "no_target", says("{\"armed\":ARMED}\n{\"target_speed\":NaN}"), 4, "live_failed"},
		"a lost arming line": {"robot", "lost_signal", says(`{"target_speed":2}`), 4, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := ready(t, trip.example).arm().cruising()
			from, usual := c.Truth().Along, c.say("")
			c.say(usual)
			trip.happen(c)
			below(t, "stopping distance", c.holds()-from, trip.within)
			c.awaitHealth(func(h health) bool {
				return strings.HasPrefix(h.detail("guard_tripped"), trip.cause) && (trip.part == "" || h.detail(trip.part) != "")
			})

			c.say(usual)
			c.Do(func(w *world) { *w = world{Armed: true} })
			c.holds()
			c.arm().cruising()
		})
	}
}

func TestANumberThatIsNoneTripsTheGuard(t *testing.T) {
	t.Parallel()
	c := build(t, descent(), 5, "golf-cart")
	c.cfg.Hardware.Throttle.Travel.DeadBand = math.NaN() // no config can say so
	c.start(brokertest.Start(t)).During(deliberate)
	c.Do(func(w *world) { w.Armed, w.Chocked = true, false })
	if h := c.awaitGuard("tripped"); !strings.HasPrefix(h.detail("guard_tripped"), "bad_input") {
		t.Errorf("%+v", h)
	}
	below(t, "distance", c.holds()-5, 0.1)
}

func TestAChipThatWasResetIsSetUpAgainToBrake(t *testing.T) {
	t.Parallel()
	c := ready(t, "rc-car").arm().cruising()
	from := c.Truth().Along
	c.PowerCycle(c.cfg.Hardware.DriveOutput.Chip)
	c.awaitGuard("tripped")
	below(t, "stopping distance", c.holds()-from, 2.5)
}

func TestAVESCThatStopsAnsweringTripsTheGuard(t *testing.T) {
	t.Parallel()
	c := ready(t, "robot").arm().cruising()
	c.Do(func(w *world) { w.MotorCut = true })
	c.awaitHealth(func(h health) bool {
		return strings.HasPrefix(h.detail("guard_tripped"), "failed_write") && h.detail("vesc_failed") != ""
	})
	c.Do(func(w *world) { w.MotorCut = false })
	c.holds()
}

func TestAWheelSensorThatNeverWorkedIsNotAnsweredWithFullThrottle(t *testing.T) {
	t.Parallel()
	c := build(t, slope(0.03, cruise), 5, "golf-cart", `route = .*\n`, "", testbed.Table("position"), "[live]\nsocket = \"live.sock\"\n")
	c.Do(func(w *world) { w.WheelCut, w.Throttle = true, 0.01 }) // a pedal need not rest exactly at 0
	c.start(brokertest.Start(t)).say(`{"target_speed":2}`)
	c.arm().awaitHealth(func(h health) bool { return strings.HasPrefix(h.detail("guard_tripped"), "no_speed") })
	c.holds()
	fastest := 0.0
	for _, m := range c.Record() {
		fastest = max(fastest, m.Speed)
	}
	below(t, "top speed", fastest, 3)
}

func TestAKeeperThatFreezesOrDiesDoesNotTouchTheDrive(t *testing.T) {
	t.Parallel()
	c := ready(t, "golf-cart").arm().cruising()
	from, status := len(c.Record()), c.broker.Watch(c.topic("status"))
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		if err := c.keeper.Load().Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		c.During(2)
	}
	for _, want := range []string{"lost", "online"} {
		status.Wait(func(m brokertest.Message) bool { return strings.Contains(string(m.Payload), want) })
	}
	_, worst := c.Record()[from:].Miss()
	below(t, "speed error", worst, 0.15)

	second := daemon.Run(t.Context(), c.cfg, host(c.Bed, t.Output(), func(*exec.Cmd) {}))
	if second == nil || !strings.Contains(second.Error(), "another process is using the map") || c.Truth().Speed < 1 {
		t.Errorf("a second daemon: %v", second)
	}
}

func TestLostFixesAloneDoNotStopIt(t *testing.T) {
	t.Parallel()
	c := ready(t, "golf-cart").arm().cruising()
	from := len(c.Record())
	c.Unplug()
	c.awaitHealth(func(h health) bool { return h.detail("position_failed") != "" })
	c.Do(func(w *world) { w.NoSky = true })
	c.Plug()
	c.awaitHealth(func(h health) bool { return strings.Contains(h.detail("position_failed"), "no fix") })
	c.Do(func(w *world) { w.NoSky = false })
	c.awaitHealth(func(h health) bool { return h.detail("position_failed") == "" && h.Guard == "armed" })
	_, worst := c.Record()[from:].Miss()
	below(t, "speed error", worst, 0.2)
}

func TestADeadWheelSensorLeavesTheFixes(t *testing.T) {
	t.Parallel()
	c := ready(t, "golf-cart").arm().cruising()
	c.Do(func(w *world) { w.WheelCut = true })
	_, worst := c.During(6).Miss()
	below(t, "speed error", worst, 0.6)
}

func TestTheDriverTakesOverAndStaysInCharge(t *testing.T) {
	t.Parallel()
	for name, takes := range map[string]struct {
		example         string
		throttle, brake float64
		want            float64
	}{
		"pedal": {"golf-cart", 0.3, 0, 0.3},
		"brake": {"golf-cart", 0, 0.5, -0.1},
		"stick": {"rc-car", 0, 0.6, -0.6},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := ready(t, takes.example).arm().cruising()
			c.Do(func(w *world) { w.Throttle, w.Brake = takes.throttle, takes.brake })
			c.Await("obeyed", func(now testbed.Truth) bool { return math.Abs(now.Throttle-takes.want) < 0.015 })
			c.awaitGuard("overridden")

			c.Do(func(w *world) { w.Throttle, w.Brake = 0, 0 })
			c.Await("coasted past its target", func(now testbed.Truth) bool { return now.Speed > cruise+2 })
			if now := c.Truth(); now.Throttle != 0 {
				t.Errorf("the driver has let go, and the throttle is %g", now.Throttle)
			}
			c.Do(func(w *world) { w.Brake = 1 })
			c.Await("stopped", func(now testbed.Truth) bool { return now.Speed == 0 })
			c.Do(func(w *world) { w.Brake = 0 })
			c.arm().cruising()
		})
	}
}

func TestArmingOnAHillWithAFootOnTheBrake(t *testing.T) {
	t.Parallel()
	c := build(t, slope(0.12, cruise), 5, "golf-cart").start(brokertest.Start(t))
	c.Do(func(w *world) { w.Brake, w.Chocked = 0.6, false })
	c.During(deliberate)
	c.Do(func(w *world) { w.Armed = true })
	c.awaitGuard("handover")
	c.Do(func(w *world) { w.Brake = 0 })
	below(t, "rollback", c.cruising().Record().Rollback(), 0.3)
}

func TestAStartIsDisarmed(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"golf-cart", "rc-car", "robot"} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			c := ready(t, example).arm().cruising()
			if err := c.stop(); err != nil {
				t.Fatal(err)
			}
			c.start(c.broker).awaitHealth(func(h health) bool { return h.Guard == "locked" && h.detail("armed_at_start") != "" })
			c.holds()
		})
	}
}

func TestALooseArmingWireDoesNotClearATrip(t *testing.T) {
	t.Parallel()
	c := ready(t, "golf-cart", coasts...).arm().cruising()
	for _, open := range []float64{0.1, 0.5} {
		c.Blip(open)
		c.During(open)
		c.holds()
	}
	c.awaitHealth(func(h health) bool { return strings.HasPrefix(h.detail("guard_tripped"), "lost_signal") })
}

// coasts edits the cart to have no parking brake.
var coasts = []string{`parking_brake_pin.*\n`, "", `"parking_brake"`, `"coast"`}

func TestABrushedPedalDoesNotReleaseAVehicleOnAHill(t *testing.T) {
	t.Parallel()
	c := build(t, slope(0.15, cruise), 5, "golf-cart", `route = .*\n`, "", `\[record\]`, "[live]\nsocket = \"live.sock\"")
	c.say(`{"target_speed":0}`)
	c.start(brokertest.Start(t)).arm().Do(func(w *world) { w.Throttle = 0.08 })
	c.awaitGuard("overridden")
	c.Do(func(w *world) { w.Throttle = 0 })
	below(t, "rollback", 5-c.holds(), 0.3)
}

func TestTheMotorBrakesIfTheBrakeFails(t *testing.T) {
	t.Parallel()
	c := ready(t, "robot", `\[safety\]`, "[brake_output]\ndevice = 'pca9685'\nchannel = 2\nreleased_us = 1000\nfull_us = 2000\n\n$0").arm().cruising()
	c.Do(func(w *world) { w.Absent[0x40] = true })
	c.PowerCycle(c.cfg.Hardware.BrakeOutput.Chip)
	c.holds()
}

func TestTheSafeStatesBrakeStaysOutOfTheMap(t *testing.T) {
	t.Parallel()
	scene := slope(0, 6)
	c := build(t, scene, 0, "golf-cart").start(brokertest.Start(t)).arm()
	c.Await("sped up", func(now testbed.Truth) bool { return now.Along > 25 })
	c.Do(func(w *world) { w.Armed = false })
	end := c.holds()
	profile := sim.Survey(scene.Route.Path, c.experiences())
	for along := 10.0; along < end; along += 0.5 {
		if here := profile.At(along); here.Known() != (along < 24) && (along < 24 || here.Road < -0.8) {
			t.Errorf("at %g m the map has %+v", along, here)
		}
	}
}

func TestAMotorThatBrakesByReversingStopsAtALineOnASteepSlope(t *testing.T) {
	t.Parallel()
	for _, grade := range []float64{-0.2, 0.2} {
		t.Run(fmt.Sprint(grade), func(t *testing.T) {
			t.Parallel()
			scene := sim.NewScene(sim.Trace(yard, 0, sim.Piece{Length: 10}), []sim.Stretch{{Grade: grade, Rolling: sim.Tarmac}}, sim.Cruise(cruise))
			c := build(t, scene, 0, "rc-car", slices.Concat(outdoors, []string{`esc = \S+`, `esc = "forward_reverse"`}, parks)...).start(brokertest.Start(t)).arm()
			c.Await("set off", func(now testbed.Truth) bool { return now.Along > 5 })
			below(t, "distance from the line", math.Abs(c.holds()-10), 0.5)
		})
	}
}

// parks edits the model car to have a parking brake.
var parks = []string{`safe_state = .*`, "safe_state = \"parking_brake\"\nparking_brake_pin = \"GPIO24\""}

// Each safe state is reached by a daemon that stops, and by MakeSafe after one that was killed.
func TestEachSafeStateOnASlope(t *testing.T) {
	t.Parallel()
	for state, edits := range map[string][]string{
		"parking_brake": nil,
		"brake":         {`parking_brake_pin.*\n`, "", `"parking_brake"`, `"brake"`},
		"coast":         coasts,
	} {
		safe := func(c *car) {
			if state != "coast" {
				c.holds()
				return
			}
			c.Await("rolled on", func(now testbed.Truth) bool { return now.Speed > cruise+1 && now.Throttle == 0 })
		}
		t.Run(state+"/stopped", func(t *testing.T) {
			t.Parallel()
			c := ready(t, "golf-cart", edits...).arm().cruising()
			c.Do(func(w *world) { w.NoCutOff = true })
			if err := c.stop(); err != nil {
				t.Fatal(err)
			}
			safe(c)
		})
		t.Run(state+"/killed", func(t *testing.T) {
			t.Parallel()
			c := ready(t, "golf-cart", edits...).arm().cruising()
			c.Do(func(w *world) { w.NoCutOff, w.Throttle = true, 0.4 })
			c.Await("driven", func(now testbed.Truth) bool { return now.Throttle > 0.3 })
			c.Kill(func() { _ = c.stop() })
			if c.During(0.3); c.Truth().Throttle < 0.3 {
				t.Fatal("the outputs did not latch, so this tests nothing")
			}
			if err := hardware.MakeSafe(c.cfg, c.Bed); err != nil {
				t.Fatal(err)
			}
			safe(c)
		})
	}
}

func TestTheCutOffStopsAVehicleWhoseDaemonDied(t *testing.T) {
	t.Parallel()
	c := ready(t, "golf-cart").arm().cruising()
	from := c.Truth().Along
	c.Kill(func() { _ = c.stop() })
	below(t, "stopping distance", c.holds()-from, 2)

	// A converter whose supply dips comes back at neutral, and not at the factory's half throttle.
	c.Do(func(w *world) { w.NoCutOff = true })
	c.PowerCycle(c.cfg.Hardware.DriveOutput.Chip)
	if c.During(0.1); c.Truth().Throttle > 0 {
		t.Errorf("throttle %g", c.Truth().Throttle)
	}
}

func TestOutputsThatCannotBeMadeSafeAreNamed(t *testing.T) {
	t.Parallel()
	c := build(t, descent(), 5, "golf-cart")
	for _, hung := range []bool{false, true} {
		c.Do(func(w *world) { w.Absent[0x60], w.Hung[0x60] = true, hung })
		if err := hardware.MakeSafe(c.cfg, c.Bed); err == nil || !strings.Contains(err.Error(), "drive_output") || strings.Contains(err.Error(), "brake") {
			t.Errorf("got %v", err)
		}
	}
}

func TestBrakingNeverTurnsIntoReverse(t *testing.T) {
	t.Parallel()
	for name, edits := range map[string][]string{
		"brake, neutral, brake": {`esc = \S+`, `esc = "forward_brake_reverse"`, `safe_state = .*`, `safe_state = "coast"`},
		"a crawler":             append([]string{`esc = \S+`, `esc = "forward_reverse"`}, parks...),
		"an H-bridge":           append([]string{testbed.Table("drive_output"), "[drive_output]\ndevice = \"h_bridge\"\nchannel = 1\ndirection_pin = \"GPIO4\"\n"}, parks...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := ready(t, "rc-car", edits...).arm().cruising()
			for _, tow := range []float64{-1.5, 0, -0.85, 0} { // from brake to drive and back, and to the edge between
				c.Do(func(w *world) { w.Tow = tow })
				_, worst := c.During(1).Miss()
				below(t, "speed error", worst, 0.5)
			}
			c.Do(func(w *world) { w.Stall = 0.6 })
			c.holds()
			below(t, "rollback", c.Record().Rollback(), 0.02)
		})
	}
}
