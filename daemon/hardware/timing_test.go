package hardware_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"periph.io/x/conn/v3/i2c"

	"roadforce/daemon"
	"roadforce/daemon/board"
	"roadforce/daemon/hardware"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
	"roadforce/sensors"
)

var (
	floodFor   = flag.Duration("flood", time.Minute, "how long BenchmarkPunctuality measures")
	floodPeers = flag.Int("peers", 20, "how many vehicles flood it")
)

const timedRate = 100 // Hz

// timed is a board that sleeps as the real one does, and notes how late it wakes, and how late
// each command reaches the drive's chip.
type timed struct {
	board.Board
	measuring     atomic.Bool
	due           atomic.Int64 // ns
	wakes, writes []float64
	refused       error
}

func newTimed(b board.Board) *timed {
	ticks := int(2 * timedRate * floodFor.Seconds())
	return &timed{Board: b, wakes: make([]float64, 0, ticks), writes: make([]float64, 0, ticks)}
}

func (t *timed) SetRealTime(on bool) error {
	t.refused = board.Local{}.SetRealTime(on)
	return t.refused
}

func (t *timed) SleepUntil(due float64) {
	board.Local{}.SleepUntil(due)
	if late := sensors.Now() - due; t.measuring.Load() {
		t.wakes = append(t.wakes, late)
	}
	t.due.Store(int64(sensors.Duration(due)))
}

type timedBus struct {
	i2c.BusCloser
	*timed
}

func (t *timed) I2C(number int) (i2c.BusCloser, error) {
	bus, err := t.Board.I2C(number)
	return timedBus{bus, t}, err
}

func (t timedBus) Tx(address uint16, w, r []byte) error {
	if address == 0x60 && t.measuring.Load() {
		t.writes = append(t.writes, sensors.Now()-time.Duration(t.due.Load()).Seconds())
	}
	return t.BusCloser.Tx(address, w, r)
}

type lateness struct{ Median, P99, Worst, Missed float64 }

func summarise(late []float64) (l lateness) {
	slices.Sort(late)
	for _, s := range late {
		l.Missed += float64(int(s * timedRate))
	}
	l.Median, l.P99, l.Worst = 1e6*late[len(late)/2], 1e6*late[len(late)*99/100], 1e6*late[len(late)-1]
	return l
}

// BenchmarkPunctuality drives a cart through its drivers at 100 Hz, while another process runs a
// broker and floods it with new passes of the same road, and one more runs an empty loop.
func BenchmarkPunctuality(b *testing.B) {
	scene := hills(5*floodFor.Seconds()+100, 5)
	switch os.Getenv(role) {
	case "empty":
		emptyLoop()
		return
	case "flood":
		flood(b, scene)
		return
	}
	flooder := play(b, "flood")
	cfg := testbed.Example(b, "golf-cart", scene, `max_speed_m_s`, fmt.Sprintf("rate_hz = %d\n$0", timedRate))
	cfg = join(b, cfg, flooder())
	b.Cleanup(func() { _ = board.Local{}.SetRealTime(false) })
	bed := testbed.New(b, cfg, scene, sim.Exact(cfg.Vehicle), 0, sim.Epoch)
	ours := newTimed(bed)
	ctx, cancel := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() { stopped <- daemon.Run(ctx, cfg, host(ours, io.Discard, func(*exec.Cmd) {})) }()
	bed.During(deliberate)
	bed.Do(func(w *world) { w.Armed, w.Chocked = true, false })

	empty := play(b, "empty")
	empty()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	ours.measuring.Store(true)
	record := bed.During(floodFor.Seconds())
	ours.measuring.Store(false)
	runtime.ReadMemStats(&after)
	var theirs lateness
	if err := json.Unmarshal([]byte(empty()), &theirs); err != nil {
		b.Fatal(err)
	}
	cancel()
	if err := <-stopped; err != nil || bed.Truth().Along < 4*floodFor.Seconds() {
		b.Errorf("%v, after %g m", err, bed.Truth().Along)
	}

	wakes := summarise(ours.wakes)
	miss, _ := record.Between(30, scene.Route.Path.Length()).Miss()
	b.Logf("real-time priority: %v; %s; %d collections", ours.refused == nil, flooder(), after.NumGC-before.NumGC)
	b.Logf("late by µs: the loop %+v\nthe empty loop %+v\nthe write %+v", wakes, theirs, summarise(ours.writes))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(wakes.P99/theirs.P99, "p99/empty")
	b.ReportMetric(wakes.Missed, "missed")
	b.ReportMetric(miss, "m/s-error")
}

// play starts another process, and returns a function that waits for the next thing that it says.
func play(b *testing.B, name string) func() string {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=Punctuality", "-test.benchtime=1x",
		"-flood", floodFor.String(), "-peers", fmt.Sprint(*floodPeers))
	cmd.Env = append(os.Environ(), role+"="+name)
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(out)
	return func() string {
		for lines.Scan() {
			if said, ok := strings.CutPrefix(lines.Text(), "> "); ok {
				return said
			}
		}
		b.Fatalf("the %s process ended", name)
		return ""
	}
}

func emptyLoop() {
	runtime.LockOSThread()
	t := newTimed(board.Local{})
	_ = t.SetRealTime(true) // as the daemon is
	t.measuring.Store(true)
	fmt.Println("\n> running")
	for beat := hardware.NewMetronome(t, timedRate); len(t.wakes) < int(timedRate*floodFor.Seconds()); {
		beat.Wait()
	}
	text, _ := json.Marshal(summarise(t.wakes))
	fmt.Printf("> %s\n", text)
}

// flood publishes as fast as the broker acknowledges. Every pass is new, so each one must be
// stored, and each has the road ahead fitted again.
func flood(b *testing.B, scene *sim.Scene) {
	b.Helper()
	broker, passes := brokertest.Start(b), [][]*road.Experience{}
	for peer := range uint64(*floodPeers) {
		m := sim.Worn([]vehicle.Spec{sim.Cart(), sim.Van(), sim.Robot()}[peer%3], rand.New(rand.NewPCG(peer, 0)))
		passes = append(passes, sim.Scout{Scene: scene, Machine: m, Seed: peer}.Experiences())
	}
	fmt.Println("\n>", broker.URL())
	began, sent, size := time.Now(), 0, 0
	for round := 0; time.Since(began) < *floodFor+3*time.Second; round++ {
		var batch []brokertest.Message
		for peer := range *floodPeers {
			for _, pass := range passes[peer] {
				header := pass.Header
				header.Spec.ID, header.Trip, header.Start = fmt.Sprint("peer", peer), fmt.Sprint(pass.Trip, "-", round), pass.Start+float64(round)
				e, err := road.New(header, pass.Samples)
				if err != nil {
					b.Fatal(err)
				}
				topic := fmt.Sprintf("roadforce/v1/test/experience/%s/%s/%d", e.Tile(), e.Vehicle(), round%16)
				batch, sent, size = append(batch, brokertest.Message{Topic: topic, Payload: e.Bytes()}), sent+1, size+len(e.Bytes())
			}
		}
		broker.Publish(batch...)
	}
	seconds := time.Since(began).Seconds()
	fmt.Printf("> %.0f passes and %.1f MB a second were published\n", float64(sent)/seconds, float64(size)/1e6/seconds)
}
