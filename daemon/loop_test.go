package daemon

import (
	"fmt"
	"math"
	"testing"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/allocs"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// rehearsal is a drive that the loop made, to be played to it again without the simulator.
type rehearsal struct {
	*loop
	readings []sensors.Reading
	next     int
}

// rehearse drives 900 m in the middle of a route, all of which is mapped and held by the loop.
func rehearse(tb testing.TB, length float64) *rehearsal {
	tb.Helper()
	scene, unlimited := sim.Campus(geo.LatLon{Lat: 40, Lon: -105}, length, 1), math.Inf(1)
	cfg := &config.Config{Vehicle: sim.Shuttle(), Map: config.Map{Cell: 1}, Control: config.Control{
		Mode: config.Drive, Rate: 50, MaxSpeed: unlimited, MaxAccel: unlimited, MaxDecel: unlimited, MaxJerk: unlimited}}
	cfg.Record = &config.Record{}
	r := &rehearsal{loop: newLoop(cfg, scene.Route, newQueues(cfg, true))}
	trip := sim.NewTrip(sim.Exact(cfg.Vehicle), scene.Course, sim.Usual(), sim.Epoch, 1)
	trip.Along = length/2 - 450
	replace(r.charts, chart{profile: road.NewSurvey(scene.Route.Path, 1).Cover(0, length, sim.Library(sim.Scouted(scene, 1)))})
	r.begin()
	for trip.Along < length/2+450 {
		reading := trip.Sense()
		reading.Armed = len(r.readings) > 20
		r.readings = append(r.readings, reading)
		if command := r.step(reading, actuators.NoCause); command.Driving {
			trip.Step(command.Throttle)
		} else {
			trip.Step(sim.Parked)
		}
	}
	if s := r.last.Status; !s.Road.Known() || s.Speed < 3 {
		tb.Fatalf("the rehearsal ended in %+v", s)
	}
	return r
}

// tick plays the next reading, and empties the queues as their readers would.
func (r *rehearsal) tick() {
	r.step(r.readings[r.next], actuators.NoCause)
	r.next = (r.next + 1) % len(r.readings)
	for len(r.learning.ticks) > 0 {
		<-r.learning.ticks
	}
	for len(r.reports) > 0 {
		<-r.reports
	}
	for len(r.recording.ticks) > 0 {
		<-r.recording.ticks
	}
}

func TestATickAllocatesNothing(t *testing.T) {
	r := rehearse(t, 1000)
	// The drive includes a jump back in time, joining the route, and new maps along the same path and along another.
	other := road.NewSurvey(r.chart.profile.Path().Slice(10, 990), 1).Cover(0, 1, sim.Library(nil))
	profiles := []*road.Profile{r.chart.profile, other, r.chart.profile}
	if sites := allocs.Sites(func() {
		for i := range r.readings {
			if i%1000 == 0 {
				replace(r.charts, chart{profile: profiles[i/1000%len(profiles)]})
			}
			r.tick()
		}
	}); sites != nil {
		t.Errorf("allocations: %q", sites)
	}
}

func TestTheLoopDoesNotWaitForAStalledLearnerOrDisk(t *testing.T) {
	r := rehearse(t, 1000) // nothing read the queues
	if got, want := r.learning.dropped.Load(), uint64(len(r.readings)-cap(r.learning.ticks)); got != want {
		t.Errorf("dropped %d ticks, want %d", got, want)
	}
	if got, want := r.recording.dropped.Load(), uint64(len(r.readings)-cap(r.recording.ticks)); got != want {
		t.Errorf("left %d ticks unrecorded, want %d", got, want)
	}
}

func BenchmarkTick(b *testing.B) {
	for _, km := range []float64{1, 10, 100} {
		b.Run(fmt.Sprintf("%gkm", km), func(b *testing.B) {
			r := rehearse(b, 1000*km)
			b.ReportAllocs()
			for b.Loop() {
				r.tick()
			}
		})
	}
}
