// Package testbed puts a simulated vehicle behind a board.Board, in real time. It is wired as a
// config says: chips are models of their registers, serial devices are on pseudo-terminals, and the
// cut-off of docs/wiring.md is fitted. It shares no code with the drivers that it tests.
package testbed

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// rate is how many steps the vehicle takes in a second.
const rate = 500

// World is what a test can do to the vehicle.
type World struct {
	// Armed is the arming switch, and Throttle and Brake the driver's controls. A stick is both.
	Armed           bool
	Throttle, Brake float64
	// Manual joins the driver's controls to the vehicle in place of the board's outputs.
	Manual bool
	// Chocked keeps the vehicle from moving. It is how a bed starts.
	Chocked bool
	// Raised has the wheels off the ground, so that the fixes show no speed.
	Raised bool

	TransmitterOff, WheelCut, PedalCut, NoSky, MotorCut, NoBrake bool
	// NoCutOff bridges the cut-off, and Backwards swaps the wheel sensor's direction.
	NoCutOff, Backwards bool
	// Absent chips do not acknowledge, and a transfer to a Hung one never ends while it is.
	Absent, Hung map[uint16]bool
	// Stall makes the loop oversleep once, by some seconds.
	Stall float64
	// Clock is how many seconds the board's date is ahead, if a time service vouches for it.
	Clock sensors.Value
	// Tow is an outside force on the vehicle, in m/s².
	Tow float64
}

// Truth is the vehicle at one moment.
type Truth struct {
	sim.Moment
	// Throttle is what reaches the engine and the brake.
	Throttle float64
	// Reversed says that the speed controller has ever taken a brake signal for reverse.
	Reversed, Parked, CutOff bool
}

// Bed is the vehicle and its board.
type Bed struct {
	board.Local
	tb    testing.TB
	cfg   *config.Config
	h     *config.Hardware
	scene *sim.Scene
	zero  float64 // sensors.Now, less the trip's time

	mu     sync.Mutex
	world  World
	trip   *sim.Trip
	truth  Truth
	record sim.Record

	chips    map[config.Chip]chip
	pins     map[string]*pin
	pwm      sysfs
	receiver receiver
	can      canBus
	vesc     *vesc
	esc      esc
	rpm      float64
	dead     bool // nothing that the board sends arrives
	blipEnds float64
	quarters int // of an encoder's cycle
}

// New parks a machine some metres along a scene, at a Unix time, and runs it until the test ends.
func New(tb testing.TB, cfg *config.Config, scene *sim.Scene, m sim.Machine, along, date float64) *Bed {
	tb.Helper()
	conditions := sim.Usual()
	conditions.Rate, conditions.FixEvery, conditions.FixLate = rate, rate/10, rate/20
	conditions.FixError *= min(1, cfg.Map.Cell)
	b := &Bed{
		tb: tb, cfg: cfg, h: cfg.Hardware, scene: scene, zero: math.Inf(1),
		world: World{Chocked: true, Absent: map[uint16]bool{}, Hung: map[uint16]bool{}, Manual: cfg.Control.Mode == config.Observe},
		trip:  sim.NewTrip(m, scene.Course, conditions, date, uint64(date)),
		chips: map[config.Chip]chip{}, pins: map[string]*pin{}, pwm: sysfs{},
	}
	b.trip.Along = along
	b.wireSensors()
	b.wireOutputs()
	b.Do(func(*World) { b.zero = sensors.Now() - date }) // time begins

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for clock := time.NewTicker(time.Second / rate); ; {
			select {
			case <-stop:
				return
			case <-clock.C:
				b.Do(func(*World) {})
			}
		}
	}()
	tb.Cleanup(func() {
		close(stop)
		<-stopped
		b.Do(func(w *World) { clear(w.Hung) })
	})
	return b
}

// lock brings the vehicle up to the present, so that it does not matter how promptly its goroutine runs.
func (b *Bed) lock() (unlock func()) {
	b.mu.Lock()
	for now := sensors.Now(); b.now()+1.0/rate <= now; {
		b.step()
	}
	return b.mu.Unlock
}

// now is the vehicle's time, by sensors.Now.
func (b *Bed) now() float64 { return b.trip.Time + b.zero }

func (b *Bed) step() {
	t, before := b.trip, b.wheel()
	b.truth.Throttle = b.actuate()
	t.Push = b.world.Tow
	t.Step(b.truth.Throttle)
	b.record.Add(t, b.scene.Target(t.Along))
	b.truth.Moment = b.record[len(b.record)-1]
	b.sense(before)
}

// wheel is how far the wheel sensor has gone, in its own metres.
func (b *Bed) wheel() float64 { return b.trip.Along * b.wheelScale() }

func (b *Bed) wheelScale() float64 {
	if b.world.Backwards {
		return -b.trip.Machine.Truth.WheelScale
	}
	return b.trip.Machine.Truth.WheelScale
}

// Do changes the world.
func (b *Bed) Do(change func(*World)) {
	defer b.lock()()
	change(&b.world)
}

// Truth returns the vehicle as it is now.
func (b *Bed) Truth() Truth {
	defer b.lock()()
	return b.truth
}

// Record returns every step so far.
func (b *Bed) Record() sim.Record {
	defer b.lock()()
	return slices.Clip(b.record)
}

// Await fails the test unless something becomes true. It is patient, since a test says what must
// happen and a benchmark how soon.
func (b *Bed) Await(what string, done func(Truth) bool) Truth {
	b.tb.Helper()
	const patience = 40 * time.Second
	for began := time.Now(); ; time.Sleep(time.Second / rate) {
		now := b.Truth()
		if done(now) {
			return now
		}
		if time.Since(began) > patience {
			b.tb.Fatalf("never %s: %+v", what, now)
		}
	}
}

// During lets some seconds pass, and returns the record of them.
func (b *Bed) During(seconds float64) sim.Record {
	from := len(b.Record())
	time.Sleep(sensors.Duration(seconds))
	return b.Record()[from:]
}

// Kill ends a process as SIGKILL does: nothing that it sends while end runs arrives.
func (b *Bed) Kill(end func()) {
	b.Do(func(*World) { b.dead = true })
	end()
	b.Do(func(*World) { b.dead = false })
}

// Blip opens the arming switch's wire for some seconds.
func (b *Bed) Blip(seconds float64) {
	b.Do(func(*World) { b.blipEnds = b.now() + seconds })
}

// Epoch implements board.Board.
func (b *Bed) Epoch() sensors.Value {
	defer b.lock()()
	return sensors.Value{V: b.world.Clock.V - b.zero, Known: b.world.Clock.Known}
}

// SetRealTime implements board.Board. Many beds run at once, and must not starve each other.
func (*Bed) SetRealTime(bool) error { return errors.New("a test bed has no real-time priority") }

// SleepUntil implements board.Board. It can be made to oversleep.
func (b *Bed) SleepUntil(t float64) {
	var stall float64
	b.Do(func(w *World) { stall, w.Stall = w.Stall, 0 })
	b.Local.SleepUntil(t + stall)
}

func (b *Bed) check(err error) {
	if err != nil {
		b.tb.Error(err)
	}
}

func clamp(x, low, high float64) float64 { return math.Max(low, math.Min(high, x)) }
