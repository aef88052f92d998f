package daemon_test

import (
	"encoding/json"
	"image"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/place"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

func filmed(setup sim.Setup) sim.Setup {
	setup.Tables = "[camera]\n"
	return setup
}

func everywhere(float64) bool { return true }

// filmedErrand is errand with a camera, and with no fixes where there is a roof.
func (v *running) filmedErrand(scene *sim.Scene, trip *sim.Trip, film *sim.Film, roofed func(along float64) bool) (miss, overshoot float64) {
	v.t.Helper()
	record, err := sim.Errand{Scene: scene, Trip: trip, Film: film, Roofed: roofed}.Run(v.t.Context(), v.Bench)
	if err == nil {
		err = v.HangUp()
	}
	if err != nil {
		v.t.Fatal(err)
	}
	miss, _ = record.Between(30, scene.Route.Path.Length()-30).Miss()
	return miss, trip.Along - scene.Route.Path.Length()
}

func placesIn(t *testing.T, dir, id string) (places []place.Place) {
	t.Helper()
	db, err := store.OpenReadOnly(filepath.Join(dir, sim.MapDir))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	reels, err := db.Places(id)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range reels {
		places = append(places, r.Places...)
	}
	return places
}

func TestACameraStandsInForTheSatellites(t *testing.T) {
	t.Parallel()
	scene, m, broker := sim.Campus(campus, 400, 31), worn(sim.Van()), brokertest.Start(t)
	m.Spec.ID = "shuttle"
	scenery := sim.NewScenery(scene.Route.Path, 1)

	// It sees the road once, and keeps nothing else of that trip.
	first := start(t, filmed(scene.Setup(m, "drive")))
	alone, _ := first.filmedErrand(scene, newTrip(scene, m, 10), scenery.Film(1), nil)
	first.stop()
	dir := folder(t)
	db, err := store.Open(filepath.Join(dir, sim.MapDir))
	if err != nil {
		t.Fatal(err)
	}
	winder := place.Winder{Trip: "seen", Spacing: 1}
	for _, p := range append(placesIn(t, first.dir, "shuttle"), place.Place{Look: place.Look{1}}) {
		if reel := winder.Add(p); reel != nil {
			if _, err := db.See("shuttle", reel, 1); err != nil {
				t.Fatal(err)
			}
		}
	}
	db.Close()

	scouts(t, scene, broker.URL())
	everything := broker.Watch(topics + "#")
	v := startIn(t, dir, filmed(inFleet(scene.Setup(m, "drive"), broker.URL())))
	byCamera, overshoot := v.filmedErrand(scene, newTrip(scene, m, 11), scenery.Film(2), everywhere)
	everything.Wait(func(m brokertest.Message) bool { return strings.Contains(string(m.Payload), `"by_camera":true`) })
	v.stop()

	m.Spec.ID = "twin"
	setup := inFleet(scene.Setup(m, "drive"), broker.URL())
	setup.Exclude = "shuttle"
	bySatellite := start(t, setup).errand(scene, newTrip(scene, m, 11), false)
	t.Logf("speed error: %.4f alone, %.4f by camera, %.4f by satellite; %.2f m past the line", alone, byCamera, bySatellite, overshoot)
	if alone/byCamera < alone/bySatellite/2 || alone-byCamera < (alone-bySatellite)/2 || math.Abs(overshoot) > 1 {
		t.Error("it kept less than half of the map's gain, or missed the stop")
	}
}

func TestATunnelThatNoFixEverReachedIsMapped(t *testing.T) {
	t.Parallel()
	scene, m := sim.Campus(campus, 450, 32), worn(sim.Cart())
	scenery, tunnel := sim.NewScenery(scene.Route.Path, 2), func(along float64) bool { return along > 40 && along < 400 }
	drive := func(camera bool) (misses []float64) {
		v := start(t, filmed(scene.Setup(m, "drive")))
		for seed := range uint64(4) {
			var film *sim.Film
			if camera {
				film = scenery.Film(seed)
			}
			miss, overshoot := v.filmedErrand(scene, newTrip(scene, m, seed), film, tunnel)
			if misses = append(misses, miss); math.Abs(overshoot) > 1 {
				t.Errorf("trip %d ended %.2f m past the line", seed, overshoot)
			}
		}
		v.stop()
		if n := len(placesIn(t, v.dir, m.Spec.ID)); camera && (n < 300 || n > 1000) || !camera && n > 0 {
			t.Errorf("four trips over 450 m left %d places", n)
		}
		return misses
	}
	with, without := drive(true), drive(false)
	t.Logf("speed errors: %.4f with a camera, and %.4f without", with, without)
	if with[3] > without[3]/2 {
		t.Error("the camera did not halve the error")
	}
}

func TestAVehicleThatDoesNotKnowThePlaceStaysPut(t *testing.T) {
	t.Parallel()
	scene, m, broker := sim.Campus(campus, 200, 33), worn(sim.Cart()), brokertest.Start(t)
	v := start(t, filmed(inFleet(scene.Setup(m, "drive"), broker.URL())))
	v.filmedErrand(scene, newTrip(scene, m, 1), sim.NewScenery(scene.Route.Path, 3).Film(1), nil)
	for seed := range uint64(5) {
		trip := newTrip(scene, m, 2+seed)
		errand := sim.Errand{Scene: scene, Trip: trip, Film: sim.NewScenery(scene.Route.Path, 4+seed).Film(2), Roofed: everywhere}
		if _, err := errand.Run(t.Context(), v.Bench); err == nil || math.Abs(trip.Along) > 0.01 {
			t.Errorf("in another tunnel, it went %.2f m", trip.Along)
		}
		_ = v.HangUp()
	}

	// One view gets it only a few metres, whether the next are of another place or none comes. And a receiver outranks the camera.
	home := sim.NewScenery(scene.Route.Path, 3).Film(5)
	for name, c := range map[string]struct {
		onward   *sim.Film
		receiver bool
	}{"another place": {onward: sim.NewScenery(scene.Route.Path, 4).Film(6)}, "no pictures": {}, "a receiver": {home, true}} {
		trip := newTrip(scene, m, 9)
		for tick := range 1000 {
			r, film, throttle := trip.Sense(), c.onward, sim.Parked
			if r.HasFix, r.Armed = r.HasFix && c.receiver && trip.Along > 8, tick > 20; trip.Along < 0.1 {
				film = home
			}
			r.Fix.Lat += 0.005
			var picture *image.Gray
			if film != nil && tick%5 == 0 {
				picture = film.At(trip.Along)
			}
			answer, err := v.Show(r, picture)
			if err != nil {
				t.Fatal(err)
			} else if answer.Throttle != nil {
				throttle = *answer.Throttle
			}
			trip.Step(throttle)
		}
		if _ = v.HangUp(); trip.Along < 5 || trip.Along > 25 || trip.Speed != 0 {
			t.Errorf("with %s, it is at %.1f m and %.1f m/s", name, trip.Along, trip.Speed)
		}
	}

	health := broker.Watch(topics + "vehicle/cart/health")
	for _, image := range []any{7, "no base64", []byte("no picture")} {
		line, _ := json.Marshal(map[string]any{"t": sim.Epoch, "image": image})
		if answer, err := v.Send(line); err != nil || answer.Error != "" {
			t.Fatal("a bad picture spoilt its frame:", answer.Error, err)
		}
	}
	awaitFault(t, health, "camera_failed", true)
}
