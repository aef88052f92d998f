package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
)

func TestAVehiclesRulesAreShownAndReported(t *testing.T) {
	t.Parallel()
	s, m := newShell(t), sim.Exact(sim.Cart())
	scene := sim.NewScene(sim.Trace(geo.LatLon{Lat: 60, Lon: 10}, 0, sim.Piece{Length: 330}), nil, func(along, _ float64) float64 {
		return min(7, math.Sqrt(4+3.4*math.Abs(along-190)))
	})
	if err := scene.Setup(m, "observe").Write(s.dir); err != nil {
		t.Fatal(err)
	}
	s.refused("give either", "rules", "show")
	if got := s.run("rules", "show", "-c", sim.ConfigFile); got != "" {
		t.Error("with no map:", got)
	}
	db, err := store.Open(s.dir + "/" + sim.MapDir)
	if err != nil {
		t.Fatal(err)
	}
	const sleet = "<b>sleet</b>"
	for day := range uint64(12) {
		weather := []string{sleet, "dry", "sun"}[day%3]
		if scene.Course.Spills, m.Spec.ID = nil, fmt.Sprint("van-", day%2); weather == sleet {
			scene.Course.Spills = []sim.Spill{{From: 160, To: 188, Grip: 0.1}}
		}
		for _, e := range (sim.Scout{Scene: scene, Machine: m, Seed: 24 * day, Context: road.Context{"weather": weather}}).Experiences() {
			_, _ = db.Record(e)
		}
	}
	if err := db.KeepBook("cart", &care.Book{Decisions: []care.Decision{{Time: sim.Epoch, Place: "150-200 m", Why: "careful: " + sleet}}}); err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	const rule = "place is 150-200 m, weather is " + sleet
	if got := s.run("rules", "show", "-c", sim.ConfigFile); !strings.HasPrefix(got, "careful: "+rule+"; slid on 4 of 4 passes") || strings.Count(got, "\n") != 2 {
		t.Error(got)
	}
	tables := s.browse(s.run("report", "-c", sim.ConfigFile), 400).Tables
	if got := fmt.Sprint(tables["rules"][0][:3], tables["decisions"][0][1:]); got != "[careful "+rule+" 4 of 4] [150-200 m advised careful: "+sleet+"]" {
		t.Error(got)
	}
}
