package daemon_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

func worn(s vehicle.Spec) sim.Machine { return sim.Worn(s, rand.New(rand.NewPCG(uint64(s.Mass), 0))) }

func wantGain(t *testing.T, without, with, gain float64) {
	t.Helper()
	t.Logf("speed error %.4f m/s without the map and %.4f with it", without, with)
	if !(with*gain <= without) {
		t.Errorf("the map cut the error %.1f times, want %g", without/with, gain)
	}
}

func TestANewcomerDrivesWithWhatOthersShared(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 700, 1), worn(sim.Shuttle())
	scouts(t, scene, broker.URL())
	alone := start(t, scene.Setup(m, "drive")).errand(scene, newTrip(scene, m, 9), false)
	newcomer := start(t, inFleet(scene.Setup(m, "drive"), broker.URL()))
	wantGain(t, alone, newcomer.errand(scene, newTrip(scene, m, 9), false), 4)

	// What it fetched is on its disk, for a day when the broker is down.
	newcomer.stop()
	broker.Stop()
	again := startIn(t, newcomer.dir, inFleet(scene.Setup(m, "drive"), broker.URL()))
	wantGain(t, alone, again.errand(scene, newTrip(scene, m, 10), false), 4)
}

func TestALiveTargetGainsFromAPredictedPath(t *testing.T) {
	const speed, length = 5, 2200
	hills := sim.Campus(campus, length, 2)
	scene := sim.NewScene(hills.Points, hills.Course.Ground, sim.Cruise(speed))
	broker, m := brokertest.Start(t), worn(sim.Shuttle())
	scouts(t, scene, broker.URL())
	errorWith := func(setup sim.Setup) float64 {
		rms, _ := start(t, setup).drive(scene, newTrip(scene, m, 9), length-30, speed).Between(30, length).Miss()
		return rms
	}
	routeless := sim.Setup{Spec: m.Spec, Mode: "drive"}
	wantGain(t, errorWith(routeless), errorWith(inFleet(routeless, broker.URL())), 3.5)
}

func TestAVehicleImprovesOnItsOwnLaps(t *testing.T) {
	for name, c := range map[string]struct{ lap, liveTarget float64 }{
		"in one tile": {150, 0}, "across tiles": {1700, 0}, "with no route": {300, 5},
	} {
		t.Run(name, func(t *testing.T) {
			scene := sim.NewScene(sim.Trace(campus, 0, sim.Piece{Length: c.lap, Turn: 360}),
				sim.Hills(rand.New(rand.NewPCG(3, 0)), c.lap-10, 25), func(float64, float64) float64 { return 5 })
			m, laps := worn(sim.Van()), math.Max(3, math.Floor(2400/c.lap))
			setup := scene.Setup(m, "drive")
			if c.liveTarget > 0 {
				setup.Route = nil
			}
			record := start(t, setup).drive(scene, newTrip(scene, m, 1), laps*c.lap, c.liveTarget)
			lap := func(n float64) float64 {
				rms, _ := record.Between((n-1)*c.lap+25, n*c.lap).Miss() // the first lap starts from rest
				return rms
			}
			wantGain(t, lap(1), lap(2), 2)
			wantGain(t, lap(1), lap(laps), 4)
		})
	}
}

func TestWhatCouldNotBeSentWaitsInTheMap(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 600, 3), worn(sim.Cart())
	broker.Stop()
	setup := inFleet(scene.Setup(m, "drive"), broker.URL())
	v := start(t, setup)
	if rms := v.errand(scene, newTrip(scene, m, 1), false); rms > 0.08 {
		t.Errorf("with the broker down, the speed error is %.3f m/s", rms)
	}
	v.stop()

	startIn(t, v.dir, setup)
	broker.Restart()
	shared := broker.Watch(topics + "experience/+/cart/+")
	for metres := 0.0; metres < 580; {
		e, err := road.Decode(shared.Next().Payload)
		if err != nil {
			t.Fatal(err)
		}
		metres += e.Length()
	}
}

func TestAFrozenBrokerDoesNotStopTheDrive(t *testing.T) {
	proxy, scene, m := brokertest.Start(t).Proxy(), sim.Campus(campus, 300, 4), worn(sim.Cart())
	proxy.Freeze()
	if rms := start(t, inFleet(scene.Setup(m, "drive"), proxy.URL())).errand(scene, newTrip(scene, m, 1), false); rms > 0.08 {
		t.Errorf("the speed error is %.3f m/s", rms)
	}
}

func TestAVehicleWithNoDiskStillGainsFromTheFleet(t *testing.T) {
	broker, scene, m, dir := brokertest.Start(t), sim.Campus(campus, 500, 5), worn(sim.Shuttle()), folder(t)
	scouts(t, scene, broker.URL())
	if err := os.WriteFile(filepath.Join(dir, sim.MapDir), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	v := startIn(t, dir, inFleet(scene.Setup(m, "drive"), broker.URL()))
	awaitFault(t, broker.Watch(topics+"vehicle/shuttle/health"), "store_unavailable", true)
	if rms := v.errand(scene, newTrip(scene, m, 9), false); rms > 0.02 {
		t.Errorf("the speed error is %.3f m/s", rms)
	}
}

func TestTopics(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 300, 6), worn(sim.Cart())
	states, status := broker.Watch(topics+"vehicle/cart/state"), broker.Watch(topics+"vehicle/cart/status")
	v := start(t, inFleet(scene.Setup(m, "drive"), broker.URL()))
	status.Wait(func(m brokertest.Message) bool { return strings.Contains(string(m.Payload), "online") })
	trip := newTrip(scene, m, 1)
	v.drive(scene, trip, 100, 0)

	var state struct {
		T, Speed, Lat, Command float64
		Phase                  string
		Target                 float64 `json:"target_speed"`
		Distance               float64 `json:"distance_m"`
	}
	states.Wait(func(m brokertest.Message) bool {
		return json.Unmarshal(m.Payload, &state) == nil && state.Distance > 40
	})
	if state.T < sim.Epoch || state.T > trip.Time || state.Phase != "driving" || state.Command == 0 ||
		math.Abs(state.Target-scene.Target(state.Distance)) > 0.01 || math.Abs(state.Speed-state.Target) > 0.5 || math.Abs(state.Lat-campus.Lat) > 0.001 {
		t.Errorf("state is %+v", state)
	}

	v.stop()
	retained := map[string]string{}
	for _, m := range broker.Watch(topics + "vehicle/cart/#").Messages() {
		retained[filepath.Base(m.Topic)] = string(m.Payload)
	}
	for topic, want := range map[string]string{"status": `"offline"`, "spec": `"mass_kg":520`, "health": `"mode":"drive"`} {
		if !strings.Contains(retained[topic], want) {
			t.Errorf("%s holds %q, want %s in it", topic, retained[topic], want)
		}
	}
	if retained["state"] != "" {
		t.Error("state is retained")
	}
}
