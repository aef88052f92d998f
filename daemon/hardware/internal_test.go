package hardware

import (
	"sync"
	"testing"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/rig/allocs"
	"roadforce/sensors"
	"roadforce/sensors/can"
	"roadforce/sensors/lap"
	"roadforce/sensors/live"
	"roadforce/sensors/wheel"
)

func TestTheLatestIsNeverTornOrOlder(t *testing.T) {
	const last = 200_000
	var l latest[[8]int]
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 1; i <= last; i++ {
			l.put([8]int{0: i, 7: i})
		}
	})
	for seen := 0; seen < last; {
		v := l.get()
		if v[0] != v[7] || v[0] < seen {
			t.Fatalf("%v after %d", v, seen)
		}
		seen = v[0]
	}
	writer.Wait()
}

// byHand is an example whose devices a test speaks for, and whose ports it listens at.
func byHand(t *testing.T, example string) *Vehicle {
	t.Helper()
	cfg, err := config.Load("../../config/examples/" + example + ".toml")
	if err != nil {
		t.Fatal(err)
	}
	d := devices{
		sighting: &latest[sensors.Sighting]{}, marker: &latest[float64]{}, odometry: &latest[wheel.Odometry]{},
		throttle: &latest[sensors.Sample]{}, brake: &latest[sensors.Sample]{}, arm: &latest[sensors.Sample]{},
		can: &latest[can.Signals]{}, motor: &latest[report]{}, live: &latest[live.Inputs]{}, epoch: &latest[sensors.Value]{},
	}
	return &Vehicle{
		cfg: cfg, stall: 0.2, ports: []*port{{wake: make(chan struct{}, 1)}},
		inputs: inputs{devices: d, cfg: cfg, h: cfg.Hardware, laps: lap.NewCounter(cfg.Hardware.Position.Length)},
	}
}

func TestTheTickThatSeesAPedalObeysIt(t *testing.T) {
	v := byHand(t, "golf-cart")
	guard, now := actuators.NewGuard(v.cfg.GuardLimits()), 1.0
	tick := func(armed bool, volts float64) float64 {
		now += 0.02
		v.inputs.arm.put(sensors.Flag(armed, now))
		v.inputs.brake.put(sensors.Flag(false, now))
		v.inputs.throttle.put(sensors.Sample{V: volts, Time: now})
		v.ports[0].worked.store(now)
		r, fault := v.Read(now)
		guard.Engage(0.02, Controls(&r), fault)
		v.Write(guard.Pass(actuators.Request{Throttle: -1}))
		return v.ports[0].orders.get().Throttle
	}
	for i := range 80 {
		tick(i > 60, 0.8)
	}
	if before, after := tick(true, 0.8), tick(true, 4.2); before != -1 || after != 1 {
		t.Errorf("%g, and then %g", before, after)
	}
}

func TestATickOnHardwareAllocatesNothing(t *testing.T) {
	for _, example := range []string{"golf-cart", "rc-car", "road-car", "robot"} {
		v, beat := byHand(t, example), NewMetronome(board.Local{}, 1e5)
		if sites := allocs.Sites(func() {
			for i := range 100 {
				beat.Wait()
				now := 1 + float64(i)/50
				v.inputs.odometry.put(wheel.Odometry{Metres: now, Time: now, Seen: now})
				v.inputs.marker.put(1)
				v.inputs.sighting.put(sensors.Sighting{Fix: sensors.Fix{Time: now}})
				v.Read(now)
				v.Write(actuators.Command{Throttle: 0.5, Driving: true})
			}
		}); sites != nil {
			t.Errorf("%s: allocations: %q", example, sites)
		}
	}
}

func TestTheDate(t *testing.T) {
	none, at := sensors.Value{}, sensors.Measured
	v := byHand(t, "golf-cart")
	for _, step := range []struct {
		what                  string
		board, receiver, want sensors.Value
	}{
		{"nobody knows", none, none, none},
		{"the receiver does", none, at(1000), at(1000)},
		{"it jitters", none, at(1000.2), at(1000)},
		{"the board is years ahead", at(1e9), at(1000), at(1000)},
		{"the receiver is", at(2000), at(1e9), at(2000)},
		{"both have forgotten", none, none, at(2000)},
	} {
		v.inputs.devices.epoch.put(step.board)
		v.inputs.sighting.put(sensors.Sighting{Epoch: step.receiver})
		if r, _ := v.Read(1); r.Epoch != step.want {
			t.Errorf("%s: %+v", step.what, r.Epoch)
		}
	}
}
