package daemon_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

// junction is a road that slows hard on a bridge at 200 m, which may be icy.
func junction(icy bool) *sim.Scene {
	scene := sim.NewScene(sim.Trace(campus, 0, sim.Piece{Length: 330}), nil, func(along, length float64) float64 {
		return min(sim.Cruise(7)(along, length), math.Sqrt(4+map[bool]float64{true: 3.4, false: 0.8}[along < 200]*math.Abs(along-200)))
	})
	if icy {
		scene.Course.Spills = []sim.Spill{{From: 165, To: 205, Grip: 0.1}}
	}
	return scene
}

// lastWinter leaves some weeks of two vans' passes in a folder's map. Their slides have long faded.
func lastWinter(t *testing.T, dir string) {
	t.Helper()
	db, err := store.Open(filepath.Join(dir, sim.MapDir))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for day := range uint64(14) {
		temperature, m := []float64{-4, 9, 0, 5, -1, 12, 4}[day%7], sim.Exact(sim.Cart())
		m.Spec.ID = fmt.Sprint("van-", day%2)
		scout := sim.Scout{Scene: junction(temperature < 2), Machine: m, Seed: 24 * day, Context: road.Context{"temperature": temperature}}
		for _, e := range scout.Experiences() {
			if _, err := db.Record(e); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAVehicleTakesCareBeforeAnyoneHasSlidToday(t *testing.T) {
	t.Parallel()
	check, dir, broker, m := schemas(t, "dynamics"), folder(t), brokertest.Start(t), worn(sim.Cart())
	lastWinter(t, dir)
	bridge, day := junction(true).Route.Path.At(185).LatLon(), uint64(30)
	drive := func(mode string, temperature float64) (sliding, speed float64, said string) {
		day++
		broker.Publish(brokertest.Message{Topic: topics + "context/temperature", Payload: fmt.Append(nil, temperature), Retained: true})
		scene, dynamics := junction(temperature < 2), broker.Watch(topics+"vehicle/cart/dynamics")
		setup := inFleet(scene.Setup(m, "drive"), broker.URL())
		setup.Tables = fmt.Sprintf("[care]\n%s\nplaces.bridge = [%f, %f, 25]\n", mode, bridge.Lat, bridge.Lon)
		v := startIn(t, dir, setup)
		defer v.stop()
		trip := newTrip(scene, m, 24*day)
		record := v.drive(scene, trip, 215, 0)
		dynamics.Wait(func(m brokertest.Message) bool {
			var message struct {
				Care struct{ Legs []struct{ Why string } }
			}
			if check("dynamics", m.Payload); json.Unmarshal(m.Payload, &message) != nil {
				t.Fatal(string(m.Payload))
			}
			for _, leg := range message.Care.Legs {
				said += leg.Why + "\n"
			}
			return strings.Contains(said, map[bool]string{true: "careful: ", false: "normal: "}[temperature < 2])
		})
		return record.Sliding(), record.Between(170, 171)[0].Speed, said
	}

	if sliding, speed, said := drive(`mode = "act"`, -3); sliding > 0 || math.Abs(speed-0.6*7) > 0.2 || !strings.Contains(said, "careful: place is bridge, temperature below") {
		t.Errorf("in a frost, it slid for %.1f s, went %.1f m/s, and said %s", sliding, speed, said)
	}
	if _, speed, said := drive(`mode = "act"`, 10); math.Abs(speed-7) > 0.2 || strings.Contains(said, "careful") {
		t.Errorf("on a mild day, it went %.1f m/s, and said %s", speed, said)
	}
	if sliding, speed, _ := drive("", -3); sliding == 0 || math.Abs(speed-7) > 0.2 {
		t.Errorf("by default it only advises, but it slid for %.1f s and went %.1f m/s", sliding, speed)
	}

	db, err := store.OpenReadOnly(filepath.Join(dir, sim.MapDir))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	book, err := db.Book("cart")
	if err != nil || len(book.Decisions) != 2 || !book.Decisions[0].Acted || book.Decisions[1].Acted || book.Decisions[0].Place != "bridge" || book.Population.Len() == 0 {
		t.Errorf("the stored book has the decisions %+v: %v", book.Decisions, err)
	}
}
