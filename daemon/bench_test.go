package daemon

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"
	"time"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
)

var somewhere = geo.LatLon{Lat: 52.52, Lon: 13.4}

// peer drives a scene as one of several unlike, worn vehicles.
func peer(scene *sim.Scene, n int, metres float64) []*road.Experience {
	machine := sim.Worn([]vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot(), sim.Shuttle()}[n%4], rand.New(rand.NewPCG(uint64(n), 5)))
	machine.Spec.ID += strconv.Itoa(n)
	return sim.Scout{Scene: scene, Machine: machine, Seed: uint64(n), Metres: metres}.Experiences()
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkExperienceSize is what a kilometre costs to share, at 1 m cells.
func BenchmarkExperienceSize(b *testing.B) {
	var size, metres float64
	for n := 0; b.Loop(); n++ {
		for _, e := range peer(sim.Campus(somewhere, 3000, uint64(n)), n, 0) {
			size, metres = size+float64(len(e.Bytes())), metres+e.Length()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(size/metres, "kB/km")
}

// BenchmarkIntake decodes peers' messages, stores them, waits for the disk and fits the whole road, on one core.
// A fit uses at most 12 passes at a place, so that is the dearest number.
func BenchmarkIntake(b *testing.B) {
	for _, c := range []struct{ km, peers int }{{3, 3}, {3, 12}, {3, 48}, {30, 12}} {
		b.Run(fmt.Sprintf("%dkm/%dpeers", c.km, c.peers), func(b *testing.B) {
			scene, samples := sim.Campus(somewhere, 1000*float64(c.km), 7), 0
			var payloads [][]byte
			for n := range c.peers {
				for _, e := range peer(scene, n, 0) {
					payloads, samples = append(payloads, e.Bytes()), samples+len(e.Samples)
				}
			}
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			for b.Loop() {
				db, err := store.Open(b.TempDir())
				must(b, err)
				for _, payload := range payloads {
					e, err := road.Decode(payload)
					must(b, err)
					_, err = db.Receive(e, e.Vehicle())
					must(b, err)
				}
				must(b, db.Flush())
				path := scene.Route.Path
				if !road.NewSurvey(path, 1).Cover(0, path.Length(), newAtlas(db, sharing.Default().View(nil), func(err error) { b.Fatal(err) }).tile).At(path.Length() / 2).Known() {
					b.Fatal("there is no map")
				}
				must(b, db.Close())
			}
			b.ReportMetric(float64(samples*b.N)/b.Elapsed().Seconds(), "samples/s")
		})
	}
}

// BenchmarkAnHourOnDisk counts the bytes that an hour's driving writes, with the daemon's own rule for flushing
// applied on the vehicles' clock. Every peer is always in a tile that the vehicle follows.
func BenchmarkAnHourOnDisk(b *testing.B) {
	written := func() float64 {
		accounts, err := os.ReadFile("/proc/self/io")
		if err != nil {
			b.Skip(err)
		}
		n, _ := strconv.ParseFloat(string(regexp.MustCompile(`wchar: (\d+)`).FindSubmatch(accounts)[1]), 64)
		return n
	}
	const hour = 3600
	loop := sim.NewScene(sim.Trace(somewhere, 0, sim.Piece{Length: 1500, Turn: 360}), sim.Hills(rand.New(rand.NewPCG(3, 0)), 1490, 25), func(float64, float64) float64 { return 5 })
	for _, peers := range []int{0, 5, 50} {
		b.Run(fmt.Sprint(peers, "peers"), func(b *testing.B) {
			ending := map[int][]*road.Experience{}
			for n := range 1 + peers {
				for _, e := range peer(loop, n, 5*hour) {
					second := (int(e.Start+e.Samples[len(e.Samples)-1].Time-sim.Epoch) - hour*n + 37*n) % hour
					ending[second] = append(ending[second], e)
				}
			}
			before := written()
			for b.Loop() {
				db, err := store.Open(b.TempDir())
				must(b, err)
				for second, flushed, recorded := 0, 0, false; second < hour; second++ {
					for _, e := range ending[second] {
						if e.Vehicle() == "cart0" {
							_, err = db.Record(e)
							recorded = true
							must(b, db.Sent(store.HoldingOf(e)))
						} else {
							_, err = db.Receive(e, e.Vehicle())
						}
						must(b, err)
					}
					if flushDue(time.Duration(second-flushed)*time.Second, recorded, db.Buffered()) {
						flushed, recorded = second, false
						must(b, db.Flush())
					}
				}
				must(b, db.Close())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric((written()-before)/float64(b.N)/1e6, "MB/h")
		})
	}
}
