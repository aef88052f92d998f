package hardware_test

import (
	"bytes"
	"encoding/json"
	"image/png"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/place"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
)

// The picture is seen in the keeper's process, and its fix is used in the loop's.
func TestACameraAlonePlacesAParkedVehicle(t *testing.T) {
	t.Parallel()
	scene, pictures := descent(), t.TempDir()
	path, scenery := scene.Route.Path, sim.NewScenery(scene.Route.Path, 1)
	c := build(t, scene, 30, "rc-car", testbed.Table("position"), "[camera]\npath = '"+pictures+"'\n", `route = ".*"`, `route = "route.csv"`, `cell_m = .*`, "cell_m = 1")
	db, err := store.Open(c.cfg.Map.Dir)
	if err != nil {
		t.Fatal(err)
	}
	reel, film := &place.Reel{Trip: "seen"}, scenery.Film(1)
	for i := range 80 {
		along := float64(i)
		reel.Places = append(reel.Places, place.Place{At: path.At(along), Heading: path.Heading(along, 1), Accuracy: 0.2, Look: place.Describe(film.At(along))})
	}
	if _, err := db.See(c.cfg.Vehicle.ID, reel, 1); err != nil || db.Close() != nil {
		t.Fatal(err)
	}

	c.start(brokertest.Start(t))
	c.awaitHealth(func(h health) bool { return strings.Contains(h.detail("camera_failed"), "has no pictures") })
	var file bytes.Buffer
	if err := png.Encode(&file, scenery.Film(2).At(30)); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(pictures, "0.png"), file.String())
	c.broker.Watch(c.topic("state")).Wait(func(m brokertest.Message) bool {
		var state struct {
			Distance float64 `json:"distance_m"`
			ByCamera bool    `json:"by_camera"`
		}
		return json.Unmarshal(m.Payload, &state) == nil && state.ByCamera && math.Abs(state.Distance-30) < 0.5
	})
	c.awaitHealth(func(h health) bool { return h.detail("camera_failed") == "" })
}
