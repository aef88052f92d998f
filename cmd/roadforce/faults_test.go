package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

var faultSeed = flag.Uint64("fault.seed", 1, "picks the fault test's schedule")

// unreliable loses, repeats, delays or fails to keep a third of all messages.
func unreliable(seed uint64) brokertest.Meddler {
	var mu sync.Mutex
	rng := rand.New(rand.NewPCG(seed, 1))
	return func(brokertest.Message, bool) brokertest.Fate {
		mu.Lock()
		defer mu.Unlock()
		fates := []brokertest.Fate{brokertest.Lost, brokertest.Lost, brokertest.Doubled, brokertest.Late, brokertest.Unkept, 14: brokertest.Delivered}
		return fates[rng.IntN(len(fates))]
	}
}

func TestAfterEveryKindOfFaultAllVehiclesHoldOneMapAndNothingStoredIsLost(t *testing.T) {
	t.Parallel()
	const mostTrips = 6 // so that none is superseded
	broker, scene, rng := brokertest.Start(t), sim.Campus(site, 600, 1), rand.New(rand.NewPCG(*faultSeed, 0))
	var vehicles []*car
	networks := map[*car]*brokertest.Proxy{}
	for i, spec := range []vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot(), sim.Shuttle()} {
		network := broker.Proxy()
		network.Meddle(unreliable(rng.Uint64()))
		vehicles = append(vehicles, newCar(t, spec.ID, spec, scene, network.URL()).start())
		networks[vehicles[i]] = network
	}

	stored := map[road.ID]bool{} // all that has been seen on any disk
	restart := func(v *car, signal syscall.Signal) {
		v.tick() // until then, a signal may come before the daemon listens for it
		v.end(signal)
		maps.Copy(stored, v.holds())
		v.start()
	}
	var steps []string
	for step := range 36 {
		v := vehicles[rng.IntN(len(vehicles))]
		// Each kind comes equally often, so that no seed leaves one out.
		if len(steps) == 0 {
			steps = []string{"drive", "drive", "drive", "drive", "kill", "stop", "partition", "heal", "empty the broker"}
			rng.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		}
		t.Logf("step %d: %s, %s", step, v.machine.Spec.ID, steps[0])
		switch steps[0] {
		case "drive":
			if v.trips < mostTrips {
				v.errand()
				v.tick() // the next trip ends the last one's experience
			}
		case "kill":
			restart(v, syscall.SIGKILL)
		case "stop":
			restart(v, syscall.SIGTERM)
		case "partition":
			networks[v].Freeze()
		case "heal":
			networks[v].Cut()
		default:
			broker.Restart()
		}
		steps = steps[1:]
		time.Sleep(time.Duration(rng.Int64N(int64(200 * time.Millisecond))))
	}

	// The partitions end. Connections that lost messages stay as they are, and must find that out.
	for _, network := range networks {
		network.Mend()
	}
	for began, agreed := time.Now(), false; !agreed; time.Sleep(200 * time.Millisecond) {
		agreed = true
		for _, m := range broker.Retained("roadforce/v1/test/experience/#") { // a kill may have left one only there
			stored[sha256.Sum256(m.Payload)] = true
		}
		var counts []int
		for _, v := range vehicles {
			held := v.holds()
			maps.Copy(stored, held)
			agreed, counts = agreed && maps.Equal(held, stored) && (counts == nil || counts[0] == len(held)), append(counts, len(held))
		}
		if time.Since(began) > 90*time.Second {
			t.Fatalf("of %d experiences, the vehicles hold %v", len(stored), counts)
		} else if agreed {
			t.Logf("all hold the same %d experiences, %.1f s after the last fault", len(stored), time.Since(began).Seconds())
		}
	}
	var maps []string
	for _, v := range vehicles {
		v.tick()
		v.end(syscall.SIGTERM)
	}
	newcomer := newCar(t, "newcomer", sim.Cart(), scene, broker.URL()).start()
	newcomer.tick()
	newcomer.end(syscall.SIGTERM)
	for _, v := range append(vehicles, newcomer) {
		maps = append(maps, v.run("map", "profile", "--config", sim.ConfigFile, sim.RouteFile))
		if n := len(v.holds()); n != len(stored) || n < 10 || maps[len(maps)-1] != maps[0] {
			t.Errorf("the %s ends with %d of %d experiences, or with another map", v.machine.Spec.ID, n, len(stored))
		}
	}
	wantRoad(newcomer.shell, maps[0], scene, 0.05)
}

// tick sends one frame of a parked vehicle, which the daemon answers once it has its tiles, and ends that trip.
func (v *car) tick() {
	v.Helper()
	if _, err := v.bench.Exchange(sim.NewTrip(v.machine, v.scene.Course, sim.Usual(), sim.Epoch, 1).Sense()); err != nil {
		v.Fatal(err)
	}
	_ = v.bench.HangUp()
}

// junk is for every topic that a vehicle reads or writes, under its own id and others'.
func junk(scene *sim.Scene, id string) (messages []brokertest.Message) {
	sound := sim.Scout{Scene: scene, Machine: sim.Exact(sim.Van()), Metres: 50}.Experiences()[0].Bytes()
	payloads := []string{
		"\x00\xff\x1b[2J", "null", "{}", "[]", "1e999", `"text"`, strings.Repeat("[", 100_000), strings.Repeat("9", 300_000), string(sound[:len(sound)/2]),
		strings.ReplaceAll(string(sound), `"scale":0.001`, `"scale":1e300`), `{"slots":["0123456789abcdef"],"missing":["0123456789abcdef"]}`,
		`{"id":"x","expires":1,"command":"stop"}`, `{"generation":-1}`, `{"grip":0.01,"line":[[0,0]]}`,
	}
	var topics []string
	for _, who := range []string{id, "cart", "stranger", "no~name"} {
		for _, leaf := range []string{"status", "spec", "health", "state", "dynamics", "command", "reply", "sync"} {
			topics = append(topics, "vehicle/"+who+"/"+leaf)
		}
		for _, tile := range road.Tiles(scene.Route.Path) {
			topics = append(topics, fmt.Sprintf("experience/%s/%s/9", tile, who), fmt.Sprintf("hazard/%s/%s", tile, who), fmt.Sprintf("holdings/%s/%s", tile, who))
		}
		topics = append(topics, "context/"+who, "forget/"+who)
	}
	for i := range len(topics) * len(payloads) {
		topic, turn := i%len(topics), i/len(topics)
		messages = append(messages, brokertest.Message{Topic: "roadforce/v1/test/" + topics[topic], Payload: []byte(payloads[(turn+topic)%len(payloads)]), Retained: true})
	}
	return messages
}

func TestWithJunkOnEveryTopicAndAFrozenBrokerAVehicleKeepsItsGainAndExitsInTime(t *testing.T) {
	broker, scene, shuttle := brokertest.Start(t), sim.Campus(site, 700, 2), sim.Shuttle()
	for _, spec := range []vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot()} {
		scout := newCar(t, spec.ID, spec, scene, broker.URL()).start()
		scout.errand()
		scout.end(syscall.SIGTERM)
	}
	alone := newCar(t, "shuttle", shuttle, scene, "").start().errand()

	broker.Publish(junk(scene, "shuttle")...)
	network := broker.Proxy()
	v := newCar(t, "shuttle", shuttle, scene, network.URL()).start()
	var record sim.Record
	var flooded bool
	for trip, tick := v.trip(), 0; trip.Along < 670; tick++ {
		if trip.Along > 100 && !flooded {
			flooded = true
			broker.Publish(junk(scene, "shuttle")...)
		} else if trip.Along > 300 {
			network.Freeze()
		}
		r := trip.Sense()
		r.Armed = tick > 50
		answer, err := v.bench.Exchange(r)
		if err != nil || tick > 20_000 {
			t.Fatalf("at %.0f m: %v", trip.Along, err)
		}
		if answer.Throttle == nil {
			answer.Throttle = new(sim.Parked)
		}
		trip.Step(*answer.Throttle)
		record.Add(trip, scene.Target(trip.Along))
	}
	process, began := v.daemon.Process, time.Now()
	defer time.AfterFunc(5*time.Second, func() { _ = process.Kill() }).Stop()
	v.end(syscall.SIGTERM)
	rms, _ := record.Between(30, 670).Miss()
	if t.Logf("speed error %.4f m/s alone, and %.4f here; it exited after %v", alone, rms, time.Since(began)); rms*4 > alone {
		t.Error("it has lost its map's gain")
	}
}
