package daemon_test

import (
	"os"
	"path/filepath"
	"testing"

	"roadforce/config"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

func TestARecordingThatFailsIsOnlyAFault(t *testing.T) {
	broker, scene, m, dir := brokertest.Start(t), sim.Campus(campus, 100, 1), sim.Exact(sim.Cart()), folder(t)
	health := broker.Watch(topics + "vehicle/cart/health")
	cfg := load(t, dir, inFleet(scene.Setup(m, "drive"), broker.URL()))
	cfg.Record = &config.Record{Dir: filepath.Join(dir, "blocked"), Budget: 1e6}
	if err := os.WriteFile(cfg.Record.Dir, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	v, trip := startWith(t, dir, cfg), newTrip(scene, m, 1)
	v.drive(scene, trip, 20, 0)
	awaitFault(t, health, "record_failed", true)
	if err := os.Remove(cfg.Record.Dir); err != nil {
		t.Fatal(err)
	}
	v.drive(scene, trip, 90, 0)
	awaitFault(t, health, "record_failed", false)
}
