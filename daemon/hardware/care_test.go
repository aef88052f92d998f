package hardware_test

import (
	"math"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/care"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
)

// The pace is decided in the keeper's process, and kept to in the loop's.
func TestACarefulPaceReachesTheOutputs(t *testing.T) {
	t.Parallel()
	scene := slope(0, cruise)
	c := build(t, scene, 5, "rc-car", testbed.Table("position"), "[care]\nmode = 'act'\n[position]\ndevice = 'ublox'\n", `route = ".*"`, `route = "route.csv"`)
	book := &care.Book{}
	for _, s := range c.cfg.Course(scene.Route).Stretches[:3] {
		at := scene.Route.Path.At((s.From + s.To) / 2).LatLon()
		for day := range 8 {
			book.Passages = append(book.Passages, &care.Passage{Vehicle: "van", Time: sim.Epoch - 86400*float64(10+day), Lat: at.Lat, Lon: at.Lon, Course: 40, Share: 1, Of: cruise, Slid: 0.1})
		}
	}
	db, err := store.Open(c.cfg.Map.Dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := db.KeepBook(c.cfg.Vehicle.ID, book); err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	c.start(brokertest.Start(t)).arm().Await("slowed", func(now testbed.Truth) bool { return now.Along > 9 && math.Abs(now.Speed-0.6*cruise) < 0.1 })
	for _, moment := range c.During(1.5) {
		if math.Abs(moment.Speed-0.6*cruise) > 0.2 {
			t.Fatalf("%.2f m/s at %.1f m", moment.Speed, moment.Along)
		}
	}
}
