package hardware

import (
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"periph.io/x/conn/v3/i2c"

	"roadforce/actuators"
	"roadforce/actuators/mcp4725"
	"roadforce/actuators/pca9685"
	"roadforce/actuators/pwm"
	"roadforce/actuators/vesc"
	"roadforce/config"
	"roadforce/daemon/board"
)

// outlet is one open output. It applies an order, and returns the throttle that this gives the
// vehicle, as far as it goes through this output.
type outlet interface {
	apply(o order, dt float64) (throttle float64, err error)
	io.Closer
}

// wiring opens the outputs of one vehicle.
type wiring struct {
	cfg   *config.Config
	board board.Board
	motor *motor
	hold  float64 // the brake of the safe state, if that is to brake
}

func newWiring(cfg *config.Config, b board.Board) wiring {
	return wiring{cfg, b, &motor{tried: make(chan struct{})}, cfg.GuardLimits().Hold}
}

// plug is an output that the config names.
type plug struct {
	name, remedy string
	open         func() (outlet, error)
}

// plugs lists the outputs that move or stop the vehicle. The drive comes first, and then any brake.
func (w wiring) plugs() []plug {
	h := w.cfg.Hardware
	plugs := []plug{{"drive_output", outputRemedy(&h.DriveOutput), w.drive}}
	if h.BrakeOutput.Device != "" {
		plugs = append(plugs, plug{"brake_output", outputRemedy(&h.BrakeOutput), w.brake})
	}
	if h.Safety.ParkingBrake.Name != "" {
		plugs = append(plugs, plug{"parking_brake", pinRemedy, func() (outlet, error) {
			return w.pin(h.Safety.ParkingBrake, func(o order) bool { return o.Driving && !o.Hold })
		}})
	}
	return plugs
}

func (w wiring) heartbeat() plug {
	return plug{"heartbeat", pinRemedy, func() (outlet, error) {
		high := false
		return w.pin(w.cfg.Hardware.Safety.Heartbeat, func(o order) bool {
			high = high != o.beat
			return high && !o.last
		})
	}}
}

func outputRemedy(o *config.Output) string {
	switch o.Device {
	case config.PCA9685, config.MCP4725:
		return chipRemedy(o.Chip)
	case config.OnVESC:
		return vescRemedy
	default:
		return "Check pwm_chip and channel against /sys/class/pwm, and that the hardware can make rate_hz."
	}
}

// throttle is that of an order, or of the safe state.
func (w wiring) throttle(o order) float64 {
	if !o.Driving && w.cfg.Hardware.Safety.State == config.Brake {
		return -w.hold
	}
	return o.Throttle
}

func (w wiring) drive() (outlet, error) {
	out := &w.cfg.Hardware.DriveOutput
	esc := actuators.ESC{Kind: out.Kind, Fade: w.cfg.ReverseFade()}
	breaks := 0
	shape := func(o order, dt float64) float64 {
		if o.breaks != breaks {
			breaks = o.breaks
			esc.Forget()
		}
		if o.Throttle = w.throttle(o); w.cfg.Hardware.BrakeOutput.Device != "" && !o.brakeLost {
			o.Throttle = max(0, o.Throttle)
		}
		return esc.Shape(o.Command, o.speed, dt)
	}
	if out.Device == config.OnVESC {
		<-w.motor.tried
		return &motorOutlet{motor: w.motor, VESC: w.cfg.Hardware.VESC, shape: shape}, nil
	}
	channel, err := w.channel(out, out.Travel.Level(shape(order{}, 0)))
	return channelOutlet{channel, func(o order, dt float64) (level, throttle float64) {
		throttle = shape(o, dt)
		return out.Travel.Level(throttle), throttle
	}}, err
}

func (w wiring) brake() (outlet, error) {
	out := &w.cfg.Hardware.BrakeOutput
	level := func(o order, _ float64) (level, throttle float64) {
		throttle = min(0, w.throttle(o))
		return out.Travel.Level(-throttle), throttle
	}
	safe, _ := level(order{}, 0)
	channel, err := w.channel(out, safe)
	return channelOutlet{channel, level}, err
}

func (w wiring) pin(pin config.Pin, active func(order) bool) (outlet, error) {
	channel, err := w.board.Output(pin)
	return channelOutlet{channel, func(o order, _ float64) (level, throttle float64) { return actuators.Bit(active(o)), 0 }}, err
}

// channel opens a device, which starts at a safe level where it has a choice.
func (w wiring) channel(out *config.Output, safe float64) (actuators.Channel, error) {
	switch out.Device {
	case config.PCA9685, config.MCP4725:
		bus, err := w.board.I2C(out.Chip.Bus)
		return wrap(bus, err, func(bus i2c.BusCloser) (actuators.Channel, error) {
			if out.Device == config.MCP4725 {
				return mcp4725.Open(bus, out.Chip.Address, out.Supply, safe)
			}
			return pca9685.Open(bus, out.Chip.Address, out.Channel, out.Rate, out.Oscillator)
		})
	case config.PWM:
		return pwm.Open(w.board.PWM(), out.PWMChip, out.Channel, out.Rate, safe)
	default:
		// The duty goes first: a direction pin that is opened changes to forward.
		pulse, err := pwm.Open(w.board.PWM(), out.PWMChip, out.Channel, out.Rate, 0)
		var direction actuators.Channel
		if err == nil && out.Direction.Name != "" {
			direction, err = w.board.Output(out.Direction)
		}
		return pwm.NewBridge(pulse, direction), err
	}
}

type channelOutlet struct {
	actuators.Channel
	level func(o order, dt float64) (level, throttle float64)
}

func (c channelOutlet) apply(o order, dt float64) (float64, error) {
	level, throttle := c.level(o, dt)
	err := c.Set(level)
	if err != nil { // a motor's noise spoils a transfer now and then
		err = c.Set(level)
	}
	return throttle, err
}

// motor is the link to a VESC, which its sensor opens and its output shares.
type motor struct {
	link  atomic.Pointer[vesc.Link]
	tried chan struct{} // closed once the VESC has had a chance to answer
	once  sync.Once
}

func (m *motor) wasTried() { m.once.Do(func() { close(m.tried) }) }

type motorOutlet struct {
	*config.VESC
	motor *motor
	shape func(o order, dt float64) float64
	quiet bool
}

// apply falls silent once it has let a vehicle coast, so that the VESC's own inputs can drive it.
func (m *motorOutlet) apply(o order, dt float64) (float64, error) {
	link, throttle := m.motor.link.Load(), m.shape(o, dt)
	if link == nil {
		return 0, errors.New("the VESC's port is not open")
	}
	idle := !o.Driving && throttle == 0
	if o.silent || (idle && m.quiet) {
		return 0, link.Err()
	}
	// The handbrake locks the motor, so it is not for a vehicle that may be moving fast.
	const crawl = 0.5 // m/s
	hold := (o.Hold || !o.Driving) && math.Abs(o.speed) < crawl
	err := link.Set(max(0, throttle)*m.MaxCurrent+min(0, throttle)*m.MaxBrakeCurrent, hold)
	m.quiet = idle && err == nil
	return throttle, err
}

func (*motorOutlet) Close() error { return nil }
