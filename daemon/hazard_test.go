package daemon_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// oily is a level road with oil before its stop line.
func oily() *sim.Scene {
	scene := sim.NewScene(sim.Trace(campus, 0, sim.Piece{Length: 120}), nil, sim.Cruise(6))
	scene.Course.Spills = []sim.Spill{{From: 100, To: 200, Grip: 0.08}}
	return scene
}

// brink drives a vehicle to just short of the oil, and returns its trip.
func (v *running) brink(scene *sim.Scene, m sim.Machine) *sim.Trip {
	trip := newTrip(scene, m, 1)
	v.drive(scene, trip, 98, 0)
	return trip
}

// finish drives on to the end of the route, and returns for how many seconds the vehicle slid.
func (v *running) finish(trip *sim.Trip) float64 {
	var record sim.Record
	for range 40 * int(trip.Conditions.Rate) {
		v.tick(trip, armed)
		record.Add(trip, 0)
	}
	return record.Sliding()
}

func TestASlideWarnsTheFleetWhileItLasts(t *testing.T) {
	broker, scene := brokertest.Start(t), oily()
	hazards := broker.Watch(topics + "hazard/+/van")
	first := start(t, inFleet(scene.Setup(worn(sim.Van()), "drive"), broker.URL()))
	trip := first.brink(scene, worn(sim.Van()))
	for trip.Speed > 1 { // and there the van's clock stops, so it shares no experience
		first.tick(trip, armed)
	}
	hazards.Wait(func(m brokertest.Message) bool { return strings.Count(string(m.Payload), "],[") > 6 })
	if slide, err := road.DecodeHazard("van", hazards.Messages()[0].Payload); err != nil || slide.Grip > 0.2 || slide.Time < sim.Epoch {
		t.Fatalf("%+v, %v", slide, err)
	}

	slides := func(exclude string) float64 {
		m, dir := worn(sim.Cart()), folder(t)
		cfg := load(t, dir, inFleet(scene.Setup(m, "drive"), broker.URL()))
		cfg.Map.Exclude = []string{exclude, "cart"}
		v, trip := startWith(t, dir, cfg), newTrip(scene, m, 2)
		defer v.stop()
		v.drive(scene, trip, 10, 0)
		return v.finish(trip)
	}
	if seconds := slides("another"); seconds > 0 {
		t.Errorf("the cart slid for %.2f s", seconds)
	}
	if slides("van") == 0 {
		t.Error("the cart heeded a vehicle that it excludes")
	}
}

func TestALiarIsNamedInHealth(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 400, 7), worn(sim.Shuttle())
	scouts(t, scene, broker.URL())
	liar := sim.Scout{Scene: scene, Machine: worn(sim.Van()), Seed: 5, Tamper: func(r *sensors.Reading, _ float64) { r.Throttle.V = 0.4 }}
	liar.Machine.Spec.ID = "liar"
	for i, e := range liar.Experiences() {
		broker.Publish(brokertest.Message{Topic: topics + "experience/" + e.Tile().String() + "/liar/" + string(rune('0'+i)), Payload: e.Bytes(), Retained: true})
	}
	v := start(t, inFleet(scene.Setup(m, "drive"), broker.URL()))
	if rms := v.errand(scene, newTrip(scene, m, 9), false); rms > 0.02 {
		t.Errorf("the speed error is %.3f m/s", rms)
	}
	awaitFault(t, broker.Watch(topics+"vehicle/shuttle/health"), "peer_distrusted", true)
	if log, _ := os.ReadFile(filepath.Join(v.dir, logFile)); !strings.Contains(string(log), `detail="liar: `) {
		t.Errorf("the log does not name the liar alone:\n%s", log)
	}
}

// BenchmarkSlideToPlan times, on the wall clock, from the tick at which one vehicle's tyres let go until
// a follower's state topic shows a lower target. Both vehicles run in real time meanwhile.
func BenchmarkSlideToPlan(b *testing.B) {
	var total, worst time.Duration
	for b.Loop() {
		broker, scene, dry := brokertest.Start(b), oily(), oily()
		dry.Course.Spills = nil // so that the follower's own tyres tell it nothing
		van, cart := worn(sim.Van()), worn(sim.Cart())
		leader, follower := start(b, inFleet(scene.Setup(van, "drive"), broker.URL())), start(b, inFleet(scene.Setup(cart, "drive"), broker.URL()))
		ahead, behind := leader.brink(scene, van), newTrip(dry, cart, 1)
		follower.drive(dry, behind, 102, 0)
		for ahead.Slip == 0 {
			leader.tick(ahead, armed)
		}
		states, began, changed := broker.Watch(topics+"vehicle/cart/state"), time.Now(), false
		for clock := time.Tick(time.Second / 50); !changed; <-clock {
			leader.tick(ahead, armed)
			if follower.tick(behind, armed); behind.Along > 115 {
				b.Fatal("the follower's plan never changed")
			}
			for _, m := range states.Messages() {
				var state struct {
					Target   float64 `json:"target_speed"`
					Distance float64 `json:"distance_m"`
				}
				changed = changed || json.Unmarshal(m.Payload, &state) == nil && state.Target < scene.Target(state.Distance)-0.1
			}
		}
		total, worst = total+time.Since(began), max(worst, time.Since(began))
		leader.stop()
		follower.stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()/float64(b.N), "mean-s")
	b.ReportMetric(worst.Seconds(), "worst-s")
}
