package hardware

import (
	"math"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/sensors"
	"roadforce/sensors/can"
	"roadforce/sensors/lap"
	"roadforce/sensors/live"
	"roadforce/sensors/wheel"
)

// How long a value holds, in seconds: about ten of its usual periods.
const wiredLife, canLife = 0.25, 0.6

// inputs makes one Reading a tick of what the devices last said. Only one goroutine may use it.
type inputs struct {
	devices
	cfg   *config.Config
	h     *config.Hardware
	often float64 // s between two reads of a polled input

	speedometer wheel.Speedometer
	laps        *lap.Counter
	arming      arming
	epoch       sensors.Value

	// What has been passed on already.
	speed, target sensors.Sample
	fixTime       float64
	goes          int
}

// read returns everything but the throttle of a vehicle that the daemon drives. Heard is false if
// one of the driver's controls has gone silent.
func (in *inputs) read(now float64) (r sensors.Reading, heard bool) {
	r.Time = now
	bus, client := in.can.get(), in.live.get()
	in.readWheel(&r, &bus)
	in.readPosition(&r, &bus, &client)
	in.readDate()
	r.Epoch = in.epoch
	r.Armed, r.ArmSilent = in.arming.step(in.readArm(&client, now), now)
	if r.RPM = bus.Samples[can.J1939RPM].Within(canLife, now); !r.RPM.Known {
		r.RPM = bus.Samples[can.OBDRPM].Within(canLife, now)
	}
	if client.Target != in.target {
		r.TargetSpeed = client.Target.Within(live.Life, now)
	}
	r.Go, in.target, in.goes = client.Goes != in.goes, client.Target, client.Goes
	return r, in.readPedals(&r, &bus)
}

func (in *inputs) readWheel(r *sensors.Reading, bus *can.Signals) {
	var s sensors.Sample
	switch w := &in.h.Wheel; w.Device {
	case config.OnCAN:
		s = bus.Samples[w.Signal]
	case config.OnVESC:
		report := in.motor.get()
		s = sensors.Sample{V: report.ERPM / 60 * w.Metres, Time: report.time}
	default:
		if speed, age := in.speedometer.Step(in.odometry.get(), r.Time); speed.Known {
			s = sensors.Sample{V: speed.V, Time: r.Time - age}
		}
	}
	if s.Time != 0 && s != in.speed {
		r.WheelSpeed, r.WheelAge, in.speed = s.Within(canLife, r.Time), max(0, r.Time-s.Time), s
	}
}

func (in *inputs) readPosition(r *sensors.Reading, bus *can.Signals, client *live.Inputs) {
	var fix sensors.Fix
	switch p := &in.h.Position; p.Device {
	case config.OnCAN:
		fix = bus.Fix
	case config.OnLive:
		fix = client.Fix
	case config.Track:
		const every = 0.1 // s
		along, accuracy, ok := in.laps.Step(r.Time, r.WheelSpeed, in.marker.get())
		if ok && r.WheelSpeed.Known && r.Time-in.fixTime >= every {
			// It has no speed of its own, or a dead wheel sensor would have a witness.
			at, _ := in.cfg.Frame.Round(p.Length, along)
			fix = sensors.Fix{Time: r.Time, Lat: at.Lat, Lon: at.Lon, Accuracy: sensors.Measured(accuracy)}
		}
	default:
		fix = in.sighting.get().Fix
	}
	if fix.Time == 0 || fix.Time == in.fixTime {
		return
	}
	r.Fix, r.HasFix, in.fixTime = fix, true, fix.Time
	if in.h.Wheel.Device == "" {
		r.WheelSpeed, r.WheelAge = fix.Speed, max(0, r.Time-fix.Time)
	}
}

// readDate takes the earlier of the board's date and the receiver's. A pass that is dated too
// early only counts as old, whereas one from the future would outrank all others for years.
func (in *inputs) readDate() {
	const drift = 1.0 // s that the date may be off before it is set again
	epoch := min(in.devices.epoch.get().Or(math.Inf(1)), in.sighting.get().Epoch.Or(math.Inf(1)))
	if !math.IsInf(epoch, 1) && (!in.epoch.Known || math.Abs(epoch-in.epoch.V) > drift) {
		in.epoch = sensors.Measured(epoch)
	}
}

// readArm returns 1 for on and 0 for off.
func (in *inputs) readArm(client *live.Inputs, now float64) sensors.Value {
	const middle, on = 1500, 200 // µs; the middle of a three-way switch is off
	switch in.h.Arm.Device {
	case config.OnLive:
		return client.Armed.Within(live.Life, now)
	case config.RC:
		pulse := in.arm.get()
		if pulse.V -= middle; in.h.Arm.Reversed {
			pulse.V = -pulse.V
		}
		return sensors.Flag(pulse.V > on, pulse.Time).Within(wiredLife, now)
	case config.Switch:
		return in.arm.get().Within(wiredLife, now)
	default:
		return sensors.Measured(0)
	}
}

// level returns where a pedal is, in its own unit.
func (in *inputs) level(p *config.Pedal, wired *latest[sensors.Sample], bus *can.Signals, now float64) sensors.Value {
	switch p.Device {
	case config.OnCAN:
		return bus.Samples[p.Signal].Within(canLife, now)
	case config.OnVESC:
		report := in.motor.get()
		return sensors.Sample{V: report.Current, Time: report.time}.Within(wiredLife, now)
	default:
		return wired.get().Within(wiredLife+2*in.often, now)
	}
}

// readPedals sets what the driver asks for and, as if they were driving, the throttle in force.
func (in *inputs) readPedals(r *sensors.Reading, bus *can.Signals) (heard bool) {
	t, b := &in.h.Throttle, &in.h.Brake
	throttle, brake := in.level(t, in.throttle, bus, r.Time), in.level(b, in.brake, bus, r.Time)
	switch u := min(1, t.Travel.Throttle(throttle.V)); {
	case !throttle.Known:
	case t.Device == config.OnVESC: // its current is whoever's drives, so it is no sign of a driver
		v := in.h.VESC
		r.Throttle = sensors.Measured(min(1, max(0, throttle.V)/v.MaxCurrent) + max(-1, min(0, throttle.V)/v.MaxBrakeCurrent))
	case t.Device == config.RC:
		r.Driver = max(-1, u)
		r.Throttle = sensors.Measured(r.Driver)
	default:
		r.Driver = max(0, u)
		r.Throttle = sensors.Measured(r.Driver)
	}

	twoWay := t.Device == config.RC || t.Device == config.OnVESC
	r.BrakeHidden = !brake.Known && (b.Device != "" || !twoWay || !throttle.Known)
	if pressed := min(1, b.Travel.Throttle(brake.V)); brake.Known && pressed > 0 {
		// One number cannot stand for two pedals, and a switch does not say how hard.
		r.Throttle = sensors.Value{V: -pressed, Known: throttle.Known && r.Throttle.V == 0}
		if b.Switched() {
			pressed, r.Throttle.V, r.BrakeHidden = 2*actuators.Touch, 0, true // its pedal works the vehicle's own brake
		}
		if pressed > actuators.Touch || r.Driver == 0 {
			r.Driver = -pressed
		}
	}
	return (throttle.Known || t.Device == "" || t.Device == config.OnVESC) && (brake.Known || b.Device == "")
}

// arming takes the bounce out of the arming input.
type arming struct {
	raw, steady sensors.Value
	changed     float64 // when raw did
}

func (a *arming) step(raw sensors.Value, now float64) (on, silent bool) {
	const bounce = 0.04 // s
	if raw != a.raw {
		a.raw, a.changed = raw, now
	}
	if now-a.changed >= bounce || !raw.Known {
		a.steady = raw
	}
	return a.steady.V == 1, !a.steady.Known
}
