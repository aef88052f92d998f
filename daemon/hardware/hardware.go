// Package hardware makes one vehicle of the devices that its config names. Each device has a
// goroutine that keeps it open; the loop reads their newest values and leaves them orders,
// and never waits for any of them. docs/hardware.md describes the devices.
package hardware

import (
	"cmp"
	"errors"
	"math"
	"time"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
	"roadforce/sensors/lap"
)

// Vehicle is the hardware, open. Read and Write are for one goroutine, and neither blocks nor allocates.
type Vehicle struct {
	cfg             *config.Config
	sensing, acting *crew
	inputs          inputs
	ports           []*port
	heartbeat       *port // nil if there is none

	// stall is how long the loop, or an output, may be silent, in seconds.
	stall            float64
	now              float64 // of the last Read
	working, beating bool    // every output was then, and the heartbeat
	brakeLost        bool
	breaks           int
	command          actuators.Command
	ground           float64 // when a fix last gave a speed
	unfelt           float64 // m/s that the drive should have added since the wheels last turned
}

// Open starts every sensor. With outputs, it also starts those, in the safe state. A device that
// is missing is no error: it shows in Status, and is used once it is there.
func Open(cfg *config.Config, b board.Board, outputs bool) *Vehicle {
	const shortestStall = 0.2 // s; the cut-off waits a little longer
	tick, h := 1/cfg.Control.Rate, cfg.Hardware
	v := &Vehicle{cfg: cfg, sensing: newCrew(), acting: newCrew(), stall: max(shortestStall, 2*tick)}
	w := newWiring(cfg, b)
	if outputs {
		dog := watchdog{sensors.Duration(v.stall), sensors.Duration(tick), actuators.Command{Throttle: -w.hold, Driving: true, Hold: true}}
		start := func(plug plug) *port {
			p, status := &port{wake: make(chan struct{}, 1)}, v.acting.add(plug.name, true, plug.remedy)
			v.acting.working.Go(func() { p.serve(v.acting, status, plug.open, dog) })
			return p
		}
		for _, plug := range w.plugs() {
			v.ports = append(v.ports, start(plug))
		}
		if h.Safety.Heartbeat.Name != "" {
			v.heartbeat = start(w.heartbeat())
		}
	}
	o := &opener{crew: v.sensing, cfg: cfg, board: b, often: sensors.Duration(tick / 2)}
	v.inputs = inputs{devices: o.open(w.motor), cfg: cfg, h: h, often: tick / 2, laps: lap.NewCounter(h.Position.Length)}
	return v
}

// Read returns this tick's reading, and any fault for which the guard must trip.
func (v *Vehicle) Read(now float64) (r sensors.Reading, fault actuators.Cause) {
	dt := now - v.now
	stalled := v.now != 0 && dt > v.stall
	wasCut := !v.working || !v.beating
	v.now, v.working = now, true
	throttle := 0.0
	for i, p := range v.ports {
		working := p.working(now, v.stall)
		v.working, throttle = v.working && working, throttle+p.throttle.load()
		if i == 1 && v.cfg.Hardware.BrakeOutput.Device != "" {
			v.brakeLost = !working
		}
	}
	v.beating = v.heartbeat == nil || v.heartbeat.working(now, v.stall)
	if stalled || (wasCut && v.working && v.beating) {
		v.breaks++
	}

	r, heard := v.inputs.read(now)
	v.inForce(&r, throttle)
	numb := v.numb(&r, min(dt, v.stall))
	switch {
	case stalled:
		fault = actuators.Stalled
	case !v.working || !v.beating:
		fault = actuators.FailedWrite
	case !heard:
		fault = actuators.LostSignal
	case numb:
		fault = actuators.NoSpeed
	}
	return r, fault
}

// inForce corrects a reading, which takes the driver's controls for what moves the vehicle, by the
// throttle that the outputs gave. What is in doubt is left unknown, so that it stays out of the map.
func (v *Vehicle) inForce(r *sensors.Reading, throttle float64) {
	switch h := v.cfg.Hardware; {
	case v.ports == nil:
	case v.command.Driving:
		// A foot on the brake, the parking brake and the cut-off all act unmeasured.
		r.BrakeHidden = (r.Driver < 0 && h.Brake.Device != "") || (v.command.Hold && h.Safety.ParkingBrake.Name != "")
		r.Throttle = sensors.Measured(throttle)
		if !v.working || !v.beating {
			r.Throttle, r.BrakeHidden = sensors.Value{}, true
		}
	case r.Armed || r.ArmSilent: // the driver's controls may not be connected
		r.Throttle, r.BrakeHidden = sensors.Value{}, true
	case h.Safety.State != config.Coast: // and the safe state's brake may be
		if r.BrakeHidden = true; r.Throttle.V < 0 {
			r.Throttle = sensors.Value{}
		}
	}
}

// numb tells whether the drive has been pushing a vehicle whose wheels do not turn, with no fix to
// say that it really stands. A wheel sensor that has come off reads as just that.
func (v *Vehicle) numb(r *sensors.Reading, dt float64) bool {
	const (
		// No start on a road takes this much, in m/s, and no vehicle should be given more unseen.
		most    = 3.0
		fixLife = 1.5 // s
	)
	if r.HasFix && r.Fix.Speed.Known {
		v.ground = r.Time
	}
	if v.unfelt += dt * v.cfg.Vehicle.Drive(max(0, r.Throttle.V), vehicle.At(0)); !v.command.Driving || r.Throttle.V <= 0 ||
		r.Driver > actuators.Touch ||
		math.Abs(r.WheelSpeed.V) > still || (v.ground != 0 && r.Time-v.ground < fixLife) {
		v.unfelt = 0
	}
	return v.unfelt > most
}

// Write ends a tick. The heartbeat goes on only while every other output works.
func (v *Vehicle) Write(c actuators.Command) { v.write(c, false) }

// write can go silent, to try the cut-off.
func (v *Vehicle) write(c actuators.Command, silent bool) {
	const speedLife = 0.15 // s
	o := order{Command: c, speed: v.inputs.speed.Within(speedLife, v.now).Or(math.NaN()), beat: !silent && v.working, silent: silent, breaks: v.breaks, brakeLost: v.brakeLost}
	v.command = c
	for _, p := range v.ports {
		p.give(o)
	}
	if v.heartbeat != nil {
		v.heartbeat.give(o)
	}
}

// Status lists the parts. Any goroutine may call it.
func (v *Vehicle) Status() (parts []Status) {
	for _, c := range []*crew{v.sensing, v.acting} {
		for _, p := range c.parts {
			parts = append(parts, p.status())
		}
	}
	return parts
}

// Unsafe returns nil once every output has taken a command, which is at first the safe state.
// Any goroutine may call it.
func (v *Vehicle) Unsafe() (err error) {
	for i, p := range v.ports {
		if status := v.acting.parts[i].status(); !(p.worked.load() > 0) {
			err = errors.Join(err, cmp.Or(status.failure(), errors.New(status.Name+" has yet to be written")))
		}
	}
	return err
}

// Close leaves the outputs in the safe state, and says so if it could not. It takes under a second.
func (v *Vehicle) Close() (err error) {
	if !v.acting.stop(500 * time.Millisecond) {
		err = errHung
	}
	for i, p := range v.ports {
		if math.IsInf(p.worked.load(), -1) {
			err = errors.Join(err, v.acting.parts[i].status().failure())
		}
	}
	v.sensing.stop(300 * time.Millisecond)
	return err
}

// Controls is a reading as the guard takes it.
func Controls(r *sensors.Reading) actuators.Controls {
	c := actuators.Controls{Arm: actuators.Off, Driver: r.Driver}
	if r.ArmSilent {
		c.Arm = actuators.Silent
	} else if r.Armed {
		c.Arm = actuators.On
	}
	return c
}
