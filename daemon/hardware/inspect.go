package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/mechanisms/place"
	"roadforce/sensors"
	"roadforce/sensors/camera"
)

// Finding is one part's status, with what it reads.
type Finding struct {
	Status
	Reading string
	// Advisory says that the daemon works in spite of the error.
	Advisory bool
}

// Inspect reads every sensor and shows the findings a few times a second, until ctx ends or show
// returns false. It looks for the outputs, but writes to none.
func Inspect(ctx context.Context, cfg *config.Config, b board.Board, show func([]Finding) bool) {
	const showEvery = 0.2 // s
	fixed := slices.Concat(probe("drive_output", &cfg.Hardware.DriveOutput, b), probe("brake_output", &cfg.Hardware.BrakeOutput, b))
	if cfg.Camera != nil {
		fixed = append(fixed, glance(cfg.Camera.Path))
	}
	refused := b.SetRealTime(true)
	_ = b.SetRealTime(false) // giving it up is never refused
	fixed = append(append(fixed, pins(cfg.Hardware, b)...), Finding{Status{Name: "real time", Err: refused, Remedy: RealTimeRemedy, Tried: true}, "allowed", true})
	i := inspector{Vehicle: Open(cfg, b, false)}
	defer i.Close()
	for beat, shown := NewMetronome(b, cfg.Control.Rate), sensors.Now(); ctx.Err() == nil; {
		i.tick(beat.Wait())
		if i.now-shown >= showEvery {
			if shown = i.now; !show(append(i.findings(), fixed...)) {
				return
			}
		}
	}
}

// CameraRemedy is for a camera that gives no picture.
const CameraRemedy = "Check the camera, its cable and [camera] path, and that the daemon's user is in the group video."

func glance(path string) Finding {
	f := Finding{Status: Status{Name: "camera", Remedy: CameraRemedy, Tried: true}}
	source, err := camera.Open(path, 0)
	if f.Err = err; err != nil {
		return f
	}
	defer source.Close()
	picture, err := source.Next()
	if f.Err = err; err == nil {
		f.Reading = fmt.Sprintf("%d by %d pixels", picture.Rect.Dx(), picture.Rect.Dy())
		if look := place.Describe(picture); look.Blank() {
			f.Reading += ", all of one shade"
		}
	}
	return f
}

func probe(name string, o *config.Output, b board.Board) []Finding {
	found := make(chan error, 1)
	switch o.Device {
	case config.PCA9685, config.MCP4725:
		go func() {
			bus, err := b.I2C(o.Chip.Bus)
			if err == nil {
				err = errors.Join(bus.Tx(o.Chip.Address, nil, make([]byte, 1)), bus.Close())
			}
			found <- err
		}()
	case config.PWM, config.HBridge:
		text, err := b.PWM().ReadFile(fmt.Sprintf("pwmchip%d/npwm", o.PWMChip))
		if channels, _ := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && o.Channel >= channels {
			err = fmt.Errorf("pwmchip%d has only %d channels, counted from 0", o.PWMChip, channels)
		}
		found <- err
	default:
		return nil
	}
	p := part{name: name, remedy: outputRemedy(o)}
	select {
	case err := <-found:
		p.note(err)
	case <-time.After(time.Second):
		p.note(errHung)
	}
	return []Finding{{Status: p.status(), Reading: "found; --test tries it"}}
}

// pins finds the output pins, which nothing else here opens, and any pin that is named in two ways.
func pins(h *config.Hardware, b board.Board) []Finding {
	outputs := []config.Pin{h.Safety.Heartbeat, h.Safety.ParkingBrake, h.DriveOutput.Direction}
	p, names := part{name: "pins", remedy: pinRemedy}, map[string]string{}
	var faults error
	for i, pin := range append(outputs, h.Position.Marker, h.Wheel.A, h.Wheel.B, h.Throttle.Pin, h.Brake.Pin, h.Arm.Pin) {
		if pin.Name == "" {
			continue
		}
		switch line, err := b.Find(pin); {
		case err != nil && i < len(outputs):
			faults = cmp.Or(faults, err)
		case err == nil && names[line] != "":
			faults = cmp.Or(faults, fmt.Errorf("%s and %s are the same pin", names[line], pin.Name))
		case err == nil:
			names[line] = pin.Name
		}
	}
	if faults == nil {
		return nil
	}
	p.note(faults)
	return []Finding{{Status: p.status()}}
}

// RealTimeRemedy is for a board that refuses the loop its priority.
const RealTimeRemedy = "Allow real-time priority: LimitRTPRIO=40 in the unit, or ulimit -r 40."

// inspector remembers what comes only now and then.
type inspector struct {
	*Vehicle
	reading       sensors.Reading
	fix           sensors.Fix
	interval      float64 // between the last two fixes
	speed, driven float64
}

func (i *inspector) tick(now float64) {
	i.driven += i.speed * (now - i.now)
	i.reading, _ = i.Read(now)
	if i.speed = i.reading.WheelSpeed.Or(i.speed); i.reading.HasFix {
		i.interval, i.fix = i.reading.Fix.Time-i.fix.Time, i.reading.Fix
	}
}

// findings has a row for each table of the config. One that reads through a shared link shows
// that link's fault in the link's own row.
func (i *inspector) findings() (all []Finding) {
	h, parts := i.cfg.Hardware, i.Status()
	add := func(name string, present bool, reading string) {
		f := Finding{Status: Status{Name: name, Tried: true}, Reading: reading}
		if at := slices.IndexFunc(parts, func(s Status) bool { return s.Name == name }); at >= 0 {
			f.Status = parts[at]
		}
		if present {
			all = append(all, f)
		}
	}
	add("position", h.Position.Device != "", i.position())
	add("wheel", h.Wheel.Device != "", i.wheel())
	add("throttle", h.Throttle.Device != "", i.pedal(&h.Throttle, i.inputs.throttle))
	add("brake", h.Brake.Device != "", i.pedal(&h.Brake, i.inputs.brake))
	add("arm", h.Arm.Device != "", map[sensors.Value]string{sensors.Measured(0): "off", sensors.Measured(1): "on"}[i.inputs.arming.steady])
	add("can", h.CAN != nil, "signals arrive")
	motor := i.inputs.motor.get()
	add("vesc", h.VESC != nil, fmt.Sprintf("%.1f A, %.0f ERPM, fault code %d", motor.Current, motor.ERPM, motor.Fault))
	add("live", h.Live != nil, i.client())

	date := Finding{Status: Status{Name: "date", Tried: true}, Advisory: true}
	if e := i.reading.Epoch; e.Known {
		date.Reading = time.Unix(int64(e.V+i.now), 0).UTC().Format(time.RFC3339)
	} else {
		date.Err, date.Remedy = errors.New("unknown, so passes will count as older than all others"), "Run a time service, or have the receiver send RMC."
	}
	return append(all, date)
}

func (i *inspector) position() string {
	f := &i.fix
	if f.Time == 0 && i.cfg.Hardware.Position.Device == config.Track {
		return "none until the vehicle has been on the marker"
	} else if f.Time == 0 {
		return ""
	}
	text := fmt.Sprintf("%.7f, %.7f", f.Lat, f.Lon)
	if f.Accuracy.Known {
		text += fmt.Sprintf(" ±%.2g m", f.Accuracy.V)
	}
	if f.Speed.Known {
		text += fmt.Sprintf(", %.2f m/s", f.Speed.V)
	}
	if i.interval != f.Time {
		text += fmt.Sprintf(", every %.2f s", i.interval)
	}
	return text
}

func (i *inspector) wheel() string {
	if i.inputs.speed.Time == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f m/s, %.2f m so far", i.speed, i.driven)
}

func (i *inspector) pedal(p *config.Pedal, wired *latest[sensors.Sample]) string {
	bus := i.inputs.can.get()
	switch level := i.inputs.level(p, wired, &bus, i.now); {
	case !level.Known:
		return ""
	case p.Switched():
		return map[bool]string{false: "released", true: "pressed"}[level.V > 0]
	case p.Device == config.OnVESC:
		return fmt.Sprintf("%.1f A, which is %.2f", level.V, i.reading.Throttle.V)
	default:
		format := map[config.Device]string{config.ADS1115: "%.2f V", config.RC: "%.0f µs", config.OnCAN: "%.3f"}[p.Device]
		return fmt.Sprintf(format+", which is %.2f", level.V, p.Travel.Throttle(level.V))
	}
}

func (i *inspector) client() string {
	if target := i.inputs.target; target.Time != 0 {
		return fmt.Sprintf("a target of %.2f m/s, %.1f s ago", target.V, max(0, i.now-target.Time))
	}
	return "listening"
}
