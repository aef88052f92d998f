package daemon_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadforce/daemon"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

func access(b *brokertest.Server) fleet.Access {
	return fleet.Access{Brokers: []string{b.URL()}, Fleet: "test"}
}

// holding gives the map in a vehicle's folder some peers' experiences.
func holding(tb testing.TB, dir string, experiences []*road.Experience) {
	tb.Helper()
	db, err := store.Open(filepath.Join(dir, sim.MapDir))
	for i := 0; err == nil && i < len(experiences); i++ {
		_, err = db.Receive(experiences[i], experiences[i].Vehicle())
	}
	if err != nil || db.Close() != nil {
		tb.Fatal(err)
	}
}

// command keeps the vehicle ticking, in about real time, until a command has been answered.
func (v *running) command(b *brokertest.Server, trip *sim.Trip, set func(*sensors.Reading), c fleet.Command) (result json.RawMessage, err error) {
	v.t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var reply struct{ Result json.RawMessage }
		if result, err = fleet.Send(v.t.Context(), access(b), trip.Machine.Spec.ID, c); err == nil {
			err = json.Unmarshal(result, &reply)
		}
		result = reply.Result
	}()
	for {
		select {
		case <-done:
			return result, err
		case <-time.After(10 * time.Millisecond):
			v.tick(trip, set)
		}
	}
}

func awaitHealth(t *testing.T, health *brokertest.Watcher, match func(daemon.Health) bool) (h daemon.Health) {
	t.Helper()
	health.Wait(func(m brokertest.Message) bool {
		h = daemon.Health{}
		return json.Unmarshal(m.Payload, &h) == nil && match(h)
	})
	return h
}

func TestAStopHoldsUntilTheVehicleIsArmedAgain(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 300, 1), sim.Exact(sim.Cart())
	v, trip := start(t, inFleet(scene.Setup(m, "drive"), broker.URL())), newTrip(scene, m, 1)
	v.tick(trip, disarmed)
	if result, err := v.command(broker, trip, disarmed, fleet.Command{Verb: fleet.Stop}); string(result) != `{"guard":"disarmed"}` {
		t.Fatalf("%s, %v", result, err)
	}
	v.drive(scene, trip, 40, 0) // that stop is not saved up
	if result, err := v.command(broker, trip, armed, fleet.Command{Verb: fleet.Stop}); string(result) != `{"guard":"tripped"}` {
		t.Fatalf("%s, %v", result, err)
	}
	for range 1000 {
		v.tick(trip, armed)
	}
	if trip.Speed != 0 || trip.Along > 70 {
		t.Errorf("it is at %.0f m, at %g m/s", trip.Along, trip.Speed)
	}
	awaitHealth(t, broker.Watch(topics+"vehicle/cart/health"), func(h daemon.Health) bool {
		return len(h.Faults) == 1 && strings.HasPrefix(h.Faults[0].Detail, "commanded") && h.Loop.Ticks > 0 && *h.Loop.WorstTick > 0
	})
	v.drive(scene, trip, 100, 0)
}

func TestATargetMovesAVehicleOnlyIfItsConfigAllowsIt(t *testing.T) {
	for _, c := range []struct {
		name, mode, keys, refusal string
		route, local, moves       bool
	}{
		{name: "by default", mode: "drive", refusal: "allow_motion"},
		{name: "observing", mode: "observe", keys: "allow_motion = true", refusal: "only observes"},
		{name: "with a route", mode: "drive", keys: "allow_motion = true", route: true, refusal: "its route"},
		{name: "under its own software", mode: "drive", keys: "allow_motion = true", local: true},
		{name: "allowed", mode: "drive", keys: "allow_motion = true", moves: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			broker, m := brokertest.Start(t), sim.Exact(sim.Cart())
			scene := sim.NewScene(sim.Trace(campus, 0, sim.Piece{Length: 200}), nil, sim.Cruise(2))
			setup := inFleet(scene.Setup(m, c.mode), broker.URL())
			if setup.FleetKeys = c.keys; !c.route {
				setup.Route = nil
			}
			v, trip := start(t, setup), newTrip(scene, m, 1)
			for range 20 {
				v.tick(trip, disarmed)
			}
			set := func(r *sensors.Reading) { r.Armed, r.TargetSpeed.Known = !c.route, c.local }
			for range 12 {
				_, err := v.command(broker, trip, set, fleet.Command{Verb: fleet.Target, Speed: new(2.0)})
				if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
					t.Fatalf("got %v", err)
				}
				for range 15 {
					v.tick(trip, set)
				}
			}
			if moves := math.Abs(trip.Speed-2) < 0.2; moves != c.moves || !moves && trip.Along > 0.2 {
				t.Errorf("it is at %.1f m, at %.2f m/s", trip.Along, trip.Speed)
			}
			for range 400 {
				v.tick(trip, set)
			}
			if trip.Speed != 0 {
				t.Errorf("with no more targets it goes on at %g m/s", trip.Speed)
			}
		})
	}
}

func TestTheMapAtAPlaceAndWhoIsBehindIt(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 400, 2), sim.Exact(sim.Shuttle())
	scouts(t, scene, broker.URL())
	setup := inFleet(scene.Setup(m, "drive"), broker.URL())
	v, trip := start(t, setup), newTrip(scene, m, 9)
	v.tick(trip, disarmed)
	ask := func(c fleet.Command) (roads []daemon.Spot) {
		t.Helper()
		var answer struct{ Roads []daemon.Spot }
		if result, err := v.command(broker, trip, disarmed, c); err != nil || json.Unmarshal(result, &answer) != nil {
			t.Fatal(err)
		}
		return answer.Roads
	}
	wantContributors := func(want string) {
		t.Helper()
		at := scene.Route.Path.At(170).LatLon()
		roads := ask(fleet.Command{Verb: fleet.Map, Lat: &at.Lat, Lon: &at.Lon})
		var ids []string
		for _, c := range roads[0].Sources {
			ids = append(ids, c.ID)
		}
		if truth := scene.Course.Road(170); len(roads) != 1 || fmt.Sprint(ids) != want || math.Abs(*roads[0].Road-truth) > 0.1 {
			t.Errorf("got %+v, want %s and %.3f", roads, want, truth)
		}
	}
	wantContributors("[cart robot van]")
	if roads := ask(fleet.Command{Verb: fleet.Map, Lat: new(0.0), Lon: new(0.0)}); len(roads) != 0 {
		t.Errorf("at sea it has %+v", roads)
	}

	ask(fleet.Command{Verb: fleet.Exclude, Vehicle: "van"})
	v.stop()
	v = startIn(t, v.dir, setup)
	v.tick(trip, disarmed)
	wantContributors("[cart robot]")
	dynamics := broker.Watch(topics + "vehicle/shuttle/dynamics")
	v.drive(scene, trip, 20, 0)
	dynamics.Wait(func(m brokertest.Message) bool {
		var d struct {
			Ahead struct {
				Road []*float64 `json:"road_m_s2"`
			}
		}
		return json.Unmarshal(m.Payload, &d) == nil && len(d.Ahead.Road) == 64 && d.Ahead.Road[63] != nil
	})
	v.stop()
	h := awaitHealth(t, broker.Watch(topics+"vehicle/shuttle/health"), func(daemon.Health) bool { return true })
	if got := fmt.Sprint(h.Peers); !strings.HasPrefix(got, "[{cart trusted 1 0} {robot trusted 1 0}") || !strings.HasSuffix(got, "{van excluded 0 0}]") {
		t.Errorf("its peers are %s", got)
	}
	v = startIn(t, v.dir, setup)
	v.tick(trip, disarmed)
	ask(fleet.Command{Verb: fleet.Include, Vehicle: "van"})
	wantContributors("[cart robot van]")
}

func TestASiteKeepsTheRestOfAJourneyOnTheVehicle(t *testing.T) {
	broker, m := brokertest.Start(t), worn(sim.Van())
	scene := sim.NewScene(sim.Trace(campus, 0, sim.Piece{Length: 1500}), nil, sim.Cruise(8))
	scene.Course.Spills = []sim.Spill{{From: 1470, To: 1600, Grip: 0.08}}
	centre := scene.Route.Path.At(200)
	setup := inFleet(scene.Setup(m, "drive"), broker.URL())
	setup.FleetKeys = fmt.Sprintf("[site]\nlat = %.8f\nlon = %.8f\nradius_m = 100", centre.LatLon().Lat, centre.LatLon().Lon)
	heard, v, trip := broker.Watch(topics+"#"), start(t, setup), newTrip(scene, m, 1)
	v.drive(scene, trip, 1400, 0)
	if v.finish(trip) == 0 {
		t.Fatal("it did not slide")
	}
	outside := scene.Route.Path.At(600).LatLon()
	if _, err := fleet.Send(t.Context(), access(broker), "van", fleet.Command{Verb: fleet.Map, Lat: &outside.Lat, Lon: &outside.Lon}); !strings.Contains(fmt.Sprint(err), "outside") {
		t.Errorf("asked for the map outside: %v", err)
	}
	v.stop()
	setup.FleetKeys = "" // what was private stays so
	v = startIn(t, v.dir, setup)
	v.tick(trip, disarmed)
	v.stop()

	shared, states := 0.0, 0
	for _, m := range heard.Messages() {
		var state geo.LatLon
		switch e, _ := road.Decode(m.Payload); {
		case strings.Contains(m.Topic, "/hazard/"), strings.Contains(m.Topic, geo.TileAt(scene.Points[1400]).String()):
			t.Errorf("it published %s", m.Topic)
		case e != nil:
			if shared += e.Length(); slices.ContainsFunc(e.Samples, func(s road.Sample) bool { return s.At.Distance(centre) > 100 }) {
				t.Errorf("%s leaves the site", m.Topic)
			}
		case strings.HasSuffix(m.Topic, "/state") && json.Unmarshal(m.Payload, &state) == nil && state.Lat != 0:
			if states++; state.Point().Distance(centre) > 100 && state.Point().Distance(centre) < 1200 {
				t.Errorf("a state is %.0f m from the site's centre", state.Point().Distance(centre))
			}
		}
	}
	db, err := store.OpenReadOnly(filepath.Join(v.dir, sim.MapDir))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if kept, _ := db.Tile(geo.TileAt(outside)); math.Abs(shared-200) > 15 || states == 0 || len(kept) == 0 {
		t.Errorf("it shared %.0f m and %d states, and kept %d experiences of a tile outside", shared, states, len(kept))
	}
}

func TestACorruptMapIsSetAsideAndTheVehicleKeepsItsGain(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 500, 5), worn(sim.Shuttle())
	scouts(t, scene, broker.URL())
	for name, c := range map[string]struct {
		damage func([]byte)
		broker string
	}{
		"by salvage":     {func(file []byte) { clear(file[:8192]) }, ""},
		"from the fleet": {func(file []byte) { _, _ = rand.NewChaCha8([32]byte{}).Read(file) }, broker.URL()},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folder(t)
			holding(t, dir, sim.Scouted(scene, 1))
			path := filepath.Join(dir, sim.MapDir, store.FileName)
			file, _ := os.ReadFile(path)
			if c.damage(file); os.WriteFile(path, file, 0o600) != nil {
				t.Fatal("cannot damage it")
			}
			v := startIn(t, dir, inFleet(scene.Setup(m, "drive"), c.broker))
			if rms := v.errand(scene, newTrip(scene, m, 9), false); rms > 0.02 {
				t.Errorf("the speed error is %.3f m/s", rms)
			}
			aside, _ := os.ReadFile(filepath.Join(dir, sim.MapDir, store.AsideName))
			if log, _ := os.ReadFile(filepath.Join(dir, logFile)); !bytes.Equal(aside, file) || !bytes.Contains(log, []byte("store_corrupt")) {
				t.Errorf("%d bytes were set aside, and the log says\n%s", len(aside), log)
			}
		})
	}
}

func TestAVehicleWhoseClockSays1970HidesNothing(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 100, 3), worn(sim.Cart())
	setup := inFleet(scene.Setup(m, "drive"), broker.URL())
	v := start(t, setup)
	for i := range 8 {
		v.errand(scene, newTrip(scene, m, uint64(i)), false)
		_ = v.HangUp()
	}
	v.stop()
	before := broker.Retained(topics + "experience/#")
	wiped := start(t, setup)
	wiped.errand(scene, sim.NewTrip(m, scene.Course, sim.Usual(), 30, 9), false)
	wiped.stop()

	var undated int
	after := broker.Retained(topics + "experience/#")
	for _, m := range after {
		if e, _ := road.Decode(m.Payload); e.Start == 0 {
			undated++
		}
	}
	if undated == 0 || len(after) != len(before)+undated {
		t.Errorf("the broker had %d, and has %d of which %d are undated", len(before), len(after), undated)
	}
}

func TestAForgottenVehicleGoesOnSharingWhatComesAfter(t *testing.T) {
	broker, scene, m := brokertest.Start(t), sim.Campus(campus, 900, 3), worn(sim.Cart())
	v, trip := start(t, inFleet(scene.Setup(m, "drive"), broker.URL())), newTrip(scene, m, 1)
	shared, holdings := broker.Watch(topics+"experience/#"), broker.Watch(topics+"holdings/#")
	v.drive(scene, trip, 700, 0)
	shared.Next()
	if n, err := fleet.Forget(t.Context(), access(broker), "cart"); err != nil {
		t.Fatal(n, err)
	}
	holdings.Wait(func(m brokertest.Message) bool { return bytes.Contains(m.Payload, []byte("forgotten")) })
	v.drive(scene, trip, 850, 0)
	v.stop()
	metres := 0.0
	for _, m := range broker.Retained(topics + "experience/#") {
		e, _ := road.Decode(m.Payload)
		metres += e.Length()
	}
	if math.Abs(metres-150) > 15 {
		t.Errorf("the broker has %.0f m of it", metres)
	}
}

func TestTwoDaemonsWithOneIDBothSaySo(t *testing.T) {
	broker, setup := brokertest.Start(t), sim.Campus(campus, 50, 1).Setup(sim.Exact(sim.Cart()), "observe")
	for _, v := range []*running{start(t, inFleet(setup, broker.URL())), start(t, inFleet(setup, broker.URL()))} {
		for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			if log, _ := os.ReadFile(filepath.Join(v.dir, logFile)); bytes.Contains(log, []byte("duplicate_id")) {
				break
			} else if time.Since(began) > 30*time.Second {
				t.Fatalf("the log says\n%s", log)
			}
		}
	}
	awaitFault(t, broker.Watch(topics+"vehicle/cart/health"), "duplicate_id", true)
}
