package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
)

var clusterVehicles = flag.Int("cluster.vehicles", 20, "how many vehicles the cluster test runs")

// cluster runs three nodes of roadforce broker, and returns them and their addresses once they serve.
func cluster(s shell) (nodes []*exec.Cmd, addresses []string) {
	s.Helper()
	var routes []string
	var reserved []net.Listener
	for range 3 {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Fatal(err)
		}
		routes, reserved = append(routes, free.Addr().String()), append(reserved, free)
	}
	for i, route := range routes {
		reserved[i].Close()
		name := fmt.Sprint("node", i)
		node, address := s.serve("--name", name, "--dir", name, "--listen", "127.0.0.1:0", "--cluster", route, "--peer", routes[(i+1)%3], "--peer", routes[(i+2)%3])
		nodes, addresses = append(nodes, node), append(addresses, address)
	}
	for _, address := range addresses {
		eventually(s, "a node serves", func() bool { _, _, err := s.try("status", "--broker", address); return err == nil })
	}
	time.Sleep(2 * time.Second) // for the nodes to replicate the indexes that those first clients have made
	return nodes, addresses
}

func eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for began := time.Now(); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Since(began) > 90*time.Second {
			tb.Fatalf("it never happens that %s", what)
		}
	}
}

// yard is one of many short roads, 11 km apart.
func yard(n int) *sim.Scene {
	return sim.Campus(geo.LatLon{Lat: site.Lat + 0.1*float64(n+1), Lon: site.Lon}, 100, uint64(n))
}

// inProcess runs a vehicle's daemon in the test's own process, which has room for hundreds, and returns what stops it.
func (v *car) inProcess() (stop func()) {
	v.Helper()
	cfg, err := config.Load(filepath.Join(v.dir, sim.ConfigFile))
	if err != nil {
		v.Fatal(err)
	}
	ctx, cancel := context.WithCancel(v.Context())
	stopped := make(chan error)
	go func() { stopped <- daemon.Run(ctx, cfg, daemon.Host{Log: slog.New(slog.DiscardHandler)}) }()
	stop = sync.OnceFunc(func() {
		if cancel(); <-stopped != nil {
			v.Error("a daemon failed")
		}
	})
	v.Cleanup(stop)
	return stop
}

func TestKillingANodeOfAClusterLosesNothing(t *testing.T) {
	t.Parallel()
	const inAYard, tripsEach = 10, 2
	nodes, addresses := cluster(newShell(t))
	victim := int(*faultSeed % 3)
	var vehicles []*car
	var stops []func()
	var tiles []geo.Tile
	for i := range *clusterVehicles {
		v := newCar(t, fmt.Sprint("cart", i), sim.Cart(), yard(i/inAYard), strings.Join(addresses, " "))
		vehicles, stops, tiles = append(vehicles, v), append(stops, v.inProcess()), append(tiles, road.Tiles(v.scene.Route.Path)...)
	}

	var driving sync.WaitGroup
	var trips atomic.Int64
	var killed time.Time
	for _, v := range vehicles {
		driving.Go(func() {
			for range tripsEach {
				_, err := sim.Errand{Scene: v.scene, Trip: v.trip()}.Run(t.Context(), v.bench)
				if trips.Add(1) == int64(len(vehicles)) {
					killed, err = time.Now(), errors.Join(err, nodes[victim].Process.Kill())
				}
				if err = errors.Join(err, v.bench.HangUp()); err != nil {
					t.Error(err)
				}
			}
			if _, err := v.bench.Exchange(v.trip().Sense()); err != nil { // the next trip ends the last one's experience
				t.Error(err)
			}
		})
	}
	driving.Wait()
	driven := time.Now()

	all := map[road.ID]bool{}
	for first := 0; first < len(vehicles); first += inAYard {
		eventually(t, "all in a yard hold the same", func() bool {
			authors, agreed := map[string]int{}, true
			for _, v := range vehicles[first:min(len(vehicles), first+inAYard)] {
				for id := range v.holds() {
					all[id] = true
					authors[id.String()]++
				}
			}
			for _, holders := range authors {
				agreed = agreed && holders == min(inAYard, len(vehicles)-first)
			}
			return agreed && len(authors) >= tripsEach*min(inAYard, len(vehicles)-first)
		})
	}
	t.Logf("the driving ended %.1f s after the kill; %.1f s later %d vehicles agreed on %d experiences", driven.Sub(killed).Seconds(), time.Since(driven).Seconds(), len(vehicles), len(all))
	for _, stop := range stops {
		stop()
	}

	// With every vehicle off, each node that is left has it all.
	for _, address := range slices.Delete(addresses, victim, victim+1) {
		db, spec, lost := store.Volatile(), sim.Shuttle(), maps.Clone(all)
		spec.ID = fmt.Sprint("newcomer", address[strings.LastIndex(address, ":")+1:])
		link := fleet.New(fleet.Options{Access: fleet.Access{Brokers: []string{address}, Fleet: "test"}, Spec: spec, Store: db})
		link.Want(tiles)
		ctx, stop := context.WithCancel(t.Context())
		go link.Run(ctx)
		eventually(t, "a newcomer is synced", func() bool { return link.Status().Synced })
		for _, tile := range tiles {
			for _, h := range db.Holdings(tile) {
				delete(lost, h.ID)
			}
		}
		if stop(); len(lost) > 0 {
			t.Errorf("%s has lost %d", address, len(lost))
		}
	}
}
