// Package pwm drives the kernel's PWM outputs under /sys/class/pwm, for servo pulses or an
// H-bridge. periph's own PWM needs root, and knows neither the Raspberry Pi 5 nor the Jetson.
package pwm

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
	"time"

	"roadforce/actuators"
)

// Files is /sys/class/pwm.
type Files interface {
	ReadFile(name string) ([]byte, error)
	// WriteFile writes to a file that exists.
	WriteFile(name string, data []byte) error
}

// Pulse is one output. Its level is the time for which it is high in each period, in microseconds.
type Pulse struct {
	files  Files
	dir    string
	period int64 // ns
}

// Open exports an output, and starts it at a level. One that is already running at the rate is
// not interrupted.
func Open(files Files, chip, channel int, rate, level float64) (*Pulse, error) {
	parent := fmt.Sprintf("pwmchip%d", chip)
	p := &Pulse{files: files, dir: fmt.Sprintf("%s/pwm%d", parent, channel), period: int64(math.Round(1e9 / rate))}
	period, err := p.read("period")
	if errors.Is(err, fs.ErrNotExist) {
		if err = files.WriteFile(parent+"/export", []byte(strconv.Itoa(channel))); err == nil {
			period, err = p.read("period")
		}
	}
	if err != nil {
		return nil, err
	}
	// A new output belongs to root until udev has seen it.
	for range 20 {
		if err = p.start(period, level); !errors.Is(err, fs.ErrPermission) {
			break
		}
		time.Sleep(25 * time.Millisecond)
	}
	return p, err
}

// start keeps to the kernel's rule that every state has a period, and a duty within it.
func (p *Pulse) start(period string, level float64) error {
	if want := strconv.FormatInt(p.period, 10); period != want {
		if period != "0" {
			if err := errors.Join(p.write("enable", "0"), p.write("duty_cycle", "0")); err != nil {
				return err
			}
		}
		if err := p.write("period", want); err != nil {
			return err
		}
	}
	// An inverted output would make neutral into full drive.
	if polarity, err := p.read("polarity"); err == nil && polarity != "normal" {
		if err := errors.Join(p.write("enable", "0"), p.write("polarity", "normal")); err != nil {
			return err
		}
	}
	if err := p.Set(level); err != nil {
		return err
	}
	return p.write("enable", "1")
}

// Set changes the pulse.
func (p *Pulse) Set(microseconds float64) error {
	return p.write("duty_cycle", strconv.FormatInt(min(p.period, int64(math.Round(1e3*microseconds))), 10))
}

func (p *Pulse) read(name string) (string, error) {
	data, err := p.files.ReadFile(path.Join(p.dir, name))
	return strings.TrimSpace(string(data)), err
}

func (p *Pulse) write(name, value string) error {
	return p.files.WriteFile(path.Join(p.dir, name), []byte(value))
}

// Close leaves the output running: a disabled one may stay high.
func (*Pulse) Close() error { return nil }

// Bridge is an H-bridge with a PWM input and a direction input. Its level is a duty from -1 to 1.
type Bridge struct {
	pulse     *Pulse
	direction actuators.Channel // 0 is forward and 1 reverse; nil if the bridge has none
	reversed  bool
}

// NewBridge takes over an output with no duty, and a direction pin that is set to forward.
func NewBridge(pulse *Pulse, direction actuators.Channel) *Bridge {
	return &Bridge{pulse: pulse, direction: direction}
}

// Set changes direction only while there is no duty.
func (b *Bridge) Set(duty float64) error {
	if reversed := duty < 0; b.direction == nil {
		duty = max(duty, 0)
	} else if reversed != b.reversed {
		if err := b.pulse.Set(0); err != nil {
			return err
		}
		if err := b.direction.Set(actuators.Bit(reversed)); err != nil {
			return err
		}
		b.reversed = reversed
	}
	return b.pulse.Set(math.Abs(duty) * float64(b.pulse.period) / 1e3)
}

// Close releases the direction pin.
func (b *Bridge) Close() error {
	if b.direction == nil {
		return nil
	}
	return b.direction.Close()
}
