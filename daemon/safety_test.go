package daemon_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"roadforce/daemon"
	"roadforce/daemon/store"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

// cart is a vehicle in a fleet, its trip, and a watcher of its health.
func cart(t *testing.T, mode string) (*running, *sim.Scene, *sim.Trip, *brokertest.Watcher) {
	t.Helper()
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 300, 1), sim.Exact(sim.Cart())
	health := broker.Watch(topics + "vehicle/cart/health")
	return start(t, inFleet(scene.Setup(m, mode), broker.URL())), scene, newTrip(scene, m, 1), health
}

func TestAnObserverNeverDrives(t *testing.T) {
	v, _, trip, _ := cart(t, "observe")
	for i := range 100 {
		set := armed
		if i < 20 {
			set = disarmed
		}
		if u := v.tick(trip, set); u != nil {
			t.Fatalf("throttle %g", *u)
		}
	}
}

func TestASwitchThatWasLeftOnDoesNotArm(t *testing.T) {
	v, scene, trip, health := cart(t, "drive")
	for range 2 { // once at the start, and once after the rig has come back
		for range 50 {
			if u := v.tick(trip, armed); u != nil {
				t.Fatalf("throttle %g", *u)
			}
		}
		awaitFault(t, health, "armed_at_start", true)
		v.drive(scene, trip, trip.Along+20, 0)
		awaitFault(t, health, "armed_at_start", false)
		if u := v.tick(trip, disarmed); u != nil {
			t.Fatalf("throttle %g after disarming", *u)
		}
		v.tick(trip, armed)
		if err := v.HangUp(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestABadFrameIsNamedAndBrakesAVehicleUnderWay(t *testing.T) {
	v, scene, trip, health := cart(t, "drive")
	for line, want := range map[string]string{`{"t":`: "line", `{"armed":true}`: `"t" is missing`, `{"t":1,"armed":"yes"}`: "armed"} {
		if answer, err := v.Send([]byte(line)); err != nil || answer.Throttle != nil || !strings.Contains(answer.Error, want) {
			t.Errorf("%s: %+v, %v", line, answer, err)
		}
	}
	if answer, err := v.Send([]byte(`{"t":1,"steering":0.2,"fix":{}}`)); err != nil || answer.Error != "" {
		t.Errorf("unknown fields: %+v, %v", answer, err)
	}

	v.drive(scene, trip, 30, 0)
	if answer, err := v.Send([]byte("junk")); err != nil || answer.Throttle == nil || *answer.Throttle > -0.3 {
		t.Fatalf("%+v, %v", answer, err)
	}
	for range 250 {
		v.tick(trip, armed)
	}
	if trip.Speed != 0 {
		t.Errorf("still going at %g m/s", trip.Speed)
	}
	awaitFault(t, health, "guard_tripped", true)
	v.drive(scene, trip, 80, 0)
}

func TestTheLastAnswerOfAStoppingDaemonIsTheBrake(t *testing.T) {
	v, scene, trip, _ := cart(t, "drive")
	v.drive(scene, trip, 30, 0)
	v.cancel()
	r := trip.Sense()
	r.Armed = true
	if answer, err := v.Exchange(r); err == nil && (answer.Throttle == nil || *answer.Throttle > -0.3) {
		t.Errorf("answered %+v", answer)
	}
	if _, err := v.Exchange(r); err == nil {
		t.Error("it still answers")
	}
}

func TestLeavingTheRouteShowsInHealth(t *testing.T) {
	v, _, trip, health := cart(t, "drive")
	trip.Course = sim.Campus(sim.Trace(campus, 0, sim.Piece{Length: 900})[900], 100, 1).Course
	for i := range 50 {
		set := armed
		if i < 20 {
			set = disarmed
		}
		v.tick(trip, set)
	}
	awaitFault(t, health, "off_route", true)
}

func TestASecondDaemonOnOneMapIsRefused(t *testing.T) {
	v, scene, trip, _ := cart(t, "drive")
	v.tick(trip, disarmed)
	err := daemon.Run(t.Context(), load(t, v.dir, scene.Setup(trip.Machine, "drive")), daemon.Host{Log: slog.New(slog.DiscardHandler)})
	if !errors.Is(err, store.ErrLocked) {
		t.Errorf("got %v", err)
	}
}
