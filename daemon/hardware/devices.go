package hardware

import (
	"fmt"
	"io"
	"sync"
	"time"

	"periph.io/x/conn/v3/i2c"

	"roadforce/actuators/vesc"
	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/sensors"
	"roadforce/sensors/ads1115"
	"roadforce/sensors/as5600"
	"roadforce/sensors/can"
	"roadforce/sensors/encoder"
	"roadforce/sensors/lap"
	"roadforce/sensors/live"
	"roadforce/sensors/nmea"
	"roadforce/sensors/rc"
	"roadforce/sensors/ublox"
	"roadforce/sensors/wheel"
)

// devices holds the newest word of each sensor that the config names. The others are nil.
type devices struct {
	sighting             *latest[sensors.Sighting]
	marker               *latest[float64]
	odometry             *latest[wheel.Odometry]
	throttle, brake, arm *latest[sensors.Sample]
	can                  *latest[can.Signals]
	motor                *latest[report]
	live                 *latest[live.Inputs]
	epoch                *latest[sensors.Value]
}

// report is a VESC's, with the time at which it was asked for.
type report struct {
	vesc.Values
	time float64
}

// opener starts the sensors of one vehicle.
type opener struct {
	*crew
	cfg   *config.Config
	board board.Board
	// often is the rest between two reads of an input that has to be asked: half a tick.
	often time.Duration
	// converting keeps two pedals from sharing a converter at one time.
	converting sync.Mutex
}

func (o *opener) open(motor *motor) devices {
	h, driving := o.cfg.Hardware, o.cfg.Control.Mode == config.Drive
	var d devices
	d.sighting, d.marker = o.position(h.Position)
	d.odometry = o.wheel(h.Wheel, driving)
	d.throttle, d.brake = o.pedal("throttle", h.Throttle, driving), o.pedal("brake", h.Brake, driving)
	d.arm = o.pedal("arm", config.Pedal{Device: h.Arm.Device, Pin: h.Arm.Pin}, driving)
	if h.CAN != nil {
		d.can = o.can(h)
	}
	if h.VESC != nil {
		d.motor = o.vesc(h.VESC, motor, driving)
	}
	if h.Live != nil {
		d.live = o.live(h)
	}
	d.epoch = watch(o.crew, &part{}, time.Second/10, func() (source[sensors.Value], error) {
		return reader[sensors.Value]{func() (sensors.Value, error) { return o.board.Epoch(), nil }, io.NopCloser(nil)}, nil
	})
	return d
}

func chipRemedy(c config.Chip) string {
	return fmt.Sprintf("Check the power and the wires of the chip at %s; i2cdetect -y %d shows what answers.", c, c.Bus)
}

const pinRemedy = "Check the pin's name with gpioinfo."

func (o *opener) position(p config.Position) (*latest[sensors.Sighting], *latest[float64]) {
	receiver := func(remedy string, port func() (io.ReadCloser, error)) *latest[sensors.Sighting] {
		return watch(o.crew, o.add("position", false, remedy), 0, func() (source[sensors.Sighting], error) {
			stream, err := port()
			return nmea.NewReceiver(stream, p.Latency), err
		})
	}
	switch p.Device {
	case config.NMEA:
		return receiver("Check the receiver's cable. It is found again once it is back.", func() (io.ReadCloser, error) {
			return o.board.Serial(p.Serial, nmea.Quiet)
		}), nil
	case config.UBlox:
		return receiver(chipRemedy(p.Chip), func() (io.ReadCloser, error) {
			bus, err := o.board.I2C(p.Chip.Bus)
			return wrap(bus, err, func(bus i2c.BusCloser) (io.ReadCloser, error) { return ublox.New(bus, p.Chip.Address, nmea.Quiet) })
		}), nil
	case config.Track:
		return nil, watch(o.crew, o.add("position", false, pinRemedy), 0, func() (source[float64], error) {
			lines, err := o.board.Inputs(true, p.Marker)
			return wrap(lines, err, lap.NewMarker)
		})
	default:
		return nil, nil
	}
}

func (o *opener) wheel(w config.Wheel, vital bool) *latest[wheel.Odometry] {
	switch w.Device {
	case config.Encoder:
		pins := []config.Pin{w.A}
		if w.Signed() {
			pins = append(pins, w.B)
		}
		return watch(o.crew, o.add("wheel", vital, pinRemedy), 0, func() (source[wheel.Odometry], error) {
			lines, err := o.board.Inputs(true, pins...)
			return wrap(lines, err, func(l sensors.Lines) (*encoder.Encoder, error) { return encoder.New(l, w.Signed(), w.Metres) })
		})
	case config.AS5600:
		return watch(o.crew, o.add("wheel", vital, chipRemedy(w.Chip)), as5600.Every, func() (source[wheel.Odometry], error) {
			bus, err := o.board.I2C(w.Chip.Bus)
			return as5600.New(bus, w.Metres), err
		})
	default:
		return nil
	}
}

// pedal gives an input's level in its own unit: volts, microseconds, or 0 and 1.
func (o *opener) pedal(name string, p config.Pedal, vital bool) *latest[sensors.Sample] {
	switch p.Device {
	case config.ADS1115:
		return watch(o.crew, o.add(name, vital, chipRemedy(p.Chip)), o.often, func() (source[sensors.Sample], error) {
			bus, err := o.board.I2C(p.Chip.Bus)
			return reader[sensors.Sample]{func() (sensors.Sample, error) { return o.measure(bus, &p) }, bus}, err
		})
	case config.RC:
		return watch(o.crew, o.add(name, vital, pinRemedy), 0, func() (source[sensors.Sample], error) {
			lines, err := o.board.Inputs(true, p.Pin)
			return rc.New(lines), err
		})
	case config.Switch:
		const often = 2 * time.Millisecond // reading a pin costs next to nothing
		return watch(o.crew, o.add(name, vital, pinRemedy), often, func() (source[sensors.Sample], error) {
			lines, err := o.board.Inputs(false, p.Pin)
			return reader[sensors.Sample]{func() (sensors.Sample, error) {
				on, err := lines.Active(0)
				return sensors.Flag(on, sensors.Now()), err
			}, lines}, err
		})
	default:
		return nil
	}
}

// measure refuses a voltage well outside a pedal's travel, which is how a broken wire shows.
func (o *opener) measure(bus i2c.Bus, p *config.Pedal) (sensors.Sample, error) {
	const beyond = 0.15 // of the travel
	o.converting.Lock()
	defer o.converting.Unlock()
	s, err := ads1115.Measure(&i2c.Dev{Bus: bus, Addr: p.Chip.Address}, p.Channel)
	t := p.Travel
	if share := (s.V - t.Neutral) / (t.Full - t.Neutral); err == nil && (share < -beyond || share > 1+beyond) {
		err = sensors.Trouble{
			Cause:  fmt.Sprintf("it reads %.2f V, outside the pedal's %g to %g V", s.V, t.Neutral, t.Full),
			Remedy: "Look for a broken or shorted wire, or set released_v and full_v to what the pedal gives.",
		}
	}
	return s, err
}

// canSignals lists those that the vehicle's parts use.
func canSignals(h *config.Hardware) (signals []can.Signal) {
	for _, p := range []config.Pedal{{Device: h.Wheel.Device, Signal: h.Wheel.Signal}, h.Throttle, h.Brake} {
		if p.Device == config.OnCAN {
			signals = append(signals, p.Signal)
		}
	}
	return signals
}

func (o *opener) can(h *config.Hardware) *latest[can.Signals] {
	polling := can.Polling{Extended: h.CAN.Extended}
	for _, s := range canSignals(h) {
		if h.CAN.Poll && s.OBD() {
			polling.Signals = append(polling.Signals, s)
		}
	}
	if h.CAN.Poll && o.cfg.Vehicle.Engine.Geared != nil {
		polling.Signals = append(polling.Signals, can.OBDRPM)
	}
	status, wanted := o.add("can", false, "Check the adapter, the bit rate and the ignition."), canSignals(h)
	return watch(o.crew, status, 0, func() (source[can.Signals], error) {
		conn, err := o.board.CAN(h.CAN.Interface)
		if err != nil {
			return nil, err
		}
		bus, opened := can.NewBus(conn, polling), sensors.Now()
		return reader[can.Signals]{func() (can.Signals, error) {
			const patience = 2.0 // s
			signals, err := bus.Read()
			for _, s := range wanted { // one that is missing does not spoil the others
				if sensors.Now()-max(opened, signals.Samples[s].Time) > patience {
					status.note(sensors.Trouble{Cause: s.String() + " does not arrive", Remedy: "Choose a signal that this vehicle has. Those of OBD-II need [can] poll."})
				}
			}
			return signals, err
		}, bus}, nil
	})
}

const vescRemedy = "Check the VESC's power, its cable, and that its UART app is on at this baud rate."

func (o *opener) vesc(v *config.VESC, m *motor, vital bool) *latest[report] {
	return watch(o.crew, o.add("vesc", vital, vescRemedy), o.often/2, func() (source[report], error) {
		port, err := o.board.Serial(v.Serial, vesc.Quiet)
		if err != nil {
			m.wasTried()
			return nil, err
		}
		link := vesc.NewLink(port)
		m.link.Store(link)
		return reader[report]{func() (r report, err error) {
			defer m.wasTried()
			r.time = sensors.Now()
			if r.Values, err = link.Read(); err == vesc.ErrSilent { //nolint:errorlint // it is never wrapped
				err = sensors.Trouble{Cause: err.Error(), Remedy: vescRemedy} // commands may still get through
			}
			return r, err
		}, link}, nil
	})
}

func (o *opener) live(h *config.Hardware) *latest[live.Inputs] {
	options := live.Options{Arming: h.Arm.Device == config.OnLive, Position: h.Position.Device == config.OnLive}
	if f := o.cfg.Frame; f != nil {
		options.Frame, options.Locate = f.Name, func(x, y, yaw float64) (lat, lon, course float64) {
			at := f.At(x, y)
			return at.Lat, at.Lon, f.Course(yaw)
		}
	}
	const remedy = "Give [live] socket a path of its own, in a folder that this user may write to."
	return watch(o.crew, o.add("live", false, remedy), 0, func() (source[live.Inputs], error) { return live.Listen(h.Live.Socket, options) })
}
