package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"roadforce/daemon"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

// BenchmarkLargeMap starts the real binary on a map of 1,000 and of 10,000 km, in a fleet whose broker is empty.
// It is ready when it answers its first frame, which waits for the fit of the road ahead. Its memory is the most
// that is seen while it drives, and refills the broker with the whole map.
func BenchmarkLargeMap(b *testing.B) {
	scene := sim.Campus(site, 2000, 1)
	near := sim.Scouted(scene, 1)
	for _, km := range []float64{1000, 10_000} {
		b.Run(fmt.Sprintf("%gkm", km), func(b *testing.B) {
			broker := brokertest.Start(b)
			v := newCar(b, "shuttle", sim.Shuttle(), scene, broker.URL())
			last := stock(v, near, km)
			var ready time.Duration
			var anonymous float64
			for b.Loop() {
				broker.Restart()
				began := time.Now()
				v.start().tick()
				ready += time.Since(began)
				ctx, stop := context.WithCancel(b.Context())
				var watching sync.WaitGroup
				watching.Go(func() {
					for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
						status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", v.daemon.Process.Pid))
						if match := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status); match != nil {
							kB, _ := strconv.ParseFloat(string(match[1]), 64)
							anonymous = max(anonymous, kB*1024/1e6)
						}
					}
				})
				v.errand()
				for _, tile := range last {
					eventually(b, "the broker is refilled", func() bool { return len(broker.Retained("roadforce/v1/test/holdings/"+tile.String()+"/+")) > 0 })
				}
				b.ReportMetric(time.Since(began).Seconds(), "refilled-s")
				stop()
				watching.Wait()
				v.end(syscall.SIGTERM)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ready.Seconds()/float64(b.N), "ready-s")
			b.ReportMetric(anonymous, "anonymous-MB")
		})
	}
}

// stock fills a vehicle's map with some experiences, and with copies of them further and further east.
// It returns a sample of the tiles.
func stock(v *car, near []*road.Experience, km float64) (sample []geo.Tile) {
	v.Helper()
	db, err := store.Open(filepath.Join(v.dir, sim.MapDir))
	for metres, turn := 0.0, 0; err == nil && metres < 1000*km; turn++ {
		for i, e := range near {
			if turn > 0 && i >= len(near)/3 { // one pass of each road is the most tiles for the distance
				break
			}
			samples := append([]road.Sample(nil), e.Samples...)
			for i := range samples {
				at := samples[i].At.LatLon()
				samples[i].At = geo.LatLon{Lat: at.Lat, Lon: at.Lon + 0.03*float64(turn)}.Point()
			}
			if e, err = road.New(e.Header, samples); err == nil {
				_, err = db.Receive(e, e.Vehicle())
				if metres += e.Length(); rand.N(int(km)/20) == 0 {
					sample = append(sample, e.Tile())
				}
			}
		}
		if err == nil && db.Buffered() > store.MaxBuffered/8 {
			err = db.Flush()
		}
	}
	if err != nil || db.Close() != nil {
		v.Fatal(err)
	}
	return sample
}

// BenchmarkAFleetElsewhere has the real binary drive its yard in real time, on a cluster of three nodes, while
// 20 and then 200 others drive theirs. It reports what that one vehicle receives, and the processor time that it uses.
func BenchmarkAFleetElsewhere(b *testing.B) {
	for _, others := range []int{20, 200} {
		b.Run(fmt.Sprint(others, "vehicles"), func(b *testing.B) {
			var cpu time.Duration
			var received int64
			for b.Loop() {
				_, addresses := cluster(newShell(b))
				brokers := strings.Join(addresses, " ")
				for _, id := range []string{"van1", "van2", "van3"} {
					scout := newCar(b, id, sim.Van(), yard(-2), brokers).start()
					scout.errand()
					scout.end(syscall.SIGTERM)
				}
				ctx, stop := context.WithCancel(b.Context())
				var driving sync.WaitGroup
				for i := range others {
					v := newCar(b, fmt.Sprint("cart", i), sim.Cart(), yard(i/10), brokers)
					end := v.inProcess()
					driving.Go(func() {
						defer end()
						// Each has a quick trip first, so that the elsewhere is full of experiences too.
						for realTime := false; ctx.Err() == nil; realTime = true {
							_, _ = sim.Errand{Scene: v.scene, Trip: v.trip(), RealTime: realTime}.Run(ctx, v.bench)
							_ = v.bench.HangUp()
						}
					})
				}
				time.Sleep(time.Duration(others) * 150 * time.Millisecond)

				v := newCar(b, "shuttle", sim.Shuttle(), yard(-2), brokers)
				b.Setenv(runtimeDir, v.dir)
				process := v.start().daemon
				if _, err := (sim.Errand{Scene: v.scene, Trip: v.trip(), RealTime: true}).Run(ctx, v.bench); err != nil {
					b.Fatal(err)
				}
				v.end(syscall.SIGTERM)
				var health daemon.Health
				if err := json.Unmarshal([]byte(v.read("health.json")), &health); err != nil || !health.Sync.Synced {
					b.Fatalf("%+v, %v", health.Sync, err)
				}
				cpu, received = cpu+process.ProcessState.UserTime()+process.ProcessState.SystemTime(), received+health.Sync.Received
				stop()
				driving.Wait()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(received)/float64(b.N), "received-B")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
		})
	}
}
