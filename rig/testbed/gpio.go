package testbed

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"syscall"

	"roadforce/actuators"
	"roadforce/actuators/pwm"
	"roadforce/config"
	"roadforce/sensors"
)

// pin is a GPIO line. One process at a time may hold it, and an output that is let go keeps its level,
// as on some boards.
type pin struct {
	active, held bool
	rose         float64
	edges        chan sensors.Edge
	line         int
}

func (b *Bed) pin(p config.Pin) *pin {
	if b.pins[p.Name] == nil {
		b.pins[p.Name] = &pin{}
	}
	return b.pins[p.Name]
}

func (p *pin) set(active bool, t float64) {
	if active == p.active {
		return
	}
	if p.active = active; active {
		p.rose = t
	}
	select {
	case p.edges <- sensors.Edge{Line: p.line, Active: active, Time: t}:
	default:
	}
}

type lines struct {
	*Bed
	held  []*pin
	edges chan sensors.Edge
}

// Find implements board.Board. It has a Raspberry Pi's 28 lines.
func (*Bed) Find(p config.Pin) (string, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(p.Name, "GPIO"), "gpiochip0:"))
	if err != nil || number >= 28 {
		return "", fmt.Errorf("there is no pin %s", p.Name)
	}
	return fmt.Sprint("gpiochip0:", number), nil
}

// Inputs implements board.Board.
func (b *Bed) Inputs(edges bool, pins ...config.Pin) (sensors.Lines, error) {
	return b.hold(edges, pins...)
}

// Output implements board.Board.
func (b *Bed) Output(p config.Pin) (actuators.Channel, error) {
	l, err := b.hold(false, p)
	if err != nil {
		return nil, err
	}
	return l, l.Set(0)
}

func (b *Bed) hold(edges bool, pins ...config.Pin) (*lines, error) {
	defer b.lock()()
	l := &lines{Bed: b}
	if edges {
		l.edges = make(chan sensors.Edge, 1<<14)
	}
	for i, name := range pins {
		p := b.pin(name)
		if p.held {
			return nil, fmt.Errorf("pin %s: %w", name.Name, syscall.EBUSY)
		}
		p.held, p.edges, p.line, l.held = true, l.edges, i, append(l.held, p)
	}
	return l, nil
}

func (l *lines) Edges() <-chan sensors.Edge { return l.edges }

func (l *lines) Active(line int) (bool, error) {
	defer l.lock()()
	return l.held[line].active, nil
}

func (l *lines) Set(level float64) error {
	defer l.lock()()
	if !l.dead {
		l.held[0].set(level == 1, l.now())
	}
	return nil
}

func (l *lines) Close() error {
	defer l.lock()()
	for _, p := range l.held {
		p.held, p.edges = false, nil
	}
	return nil
}

// sysfs is /sys/class/pwm, by the folder of each exported output.
type sysfs map[string]map[string]int

type files struct{ *Bed }

// PWM implements board.Board.
func (b *Bed) PWM() pwm.Files { return files{b} }

func (f files) ReadFile(name string) ([]byte, error) {
	defer f.lock()()
	output := f.pwm[path.Dir(name)]
	switch {
	case path.Base(name) == "npwm":
		return []byte("2\n"), nil
	case output == nil:
		return nil, fs.ErrNotExist
	case path.Base(name) == "polarity":
		return []byte([]string{"normal\n", "inversed\n"}[output["polarity"]]), nil
	}
	return fmt.Appendln(nil, output[path.Base(name)]), nil
}

// WriteFile refuses what the kernel does: a state with no period, or with a duty beyond it.
func (f files) WriteFile(name string, data []byte) error {
	defer f.lock()()
	dir, file := path.Dir(name), path.Base(name)
	value, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	output := f.pwm[dir]
	switch {
	case f.dead:
		return nil
	case file == "export":
		f.pwm[fmt.Sprint(dir, "/pwm", value)] = map[string]int{"polarity": 1} // as some drivers start
		return nil
	case output == nil:
		return fs.ErrNotExist
	}
	before := output[file]
	if output[file] = value; output["period"] == 0 || output["duty_cycle"] > output["period"] {
		output[file] = before
		return syscall.EINVAL
	}
	return nil
}

// high is how long an output is high in each period, and that period, in microseconds.
func (s sysfs) high(o *config.Output) (high, period float64) {
	output := s[fmt.Sprintf("pwmchip%d/pwm%d", o.PWMChip, o.Channel)]
	if output["enable"] == 0 {
		return 0, 1
	}
	high, period = float64(output["duty_cycle"])/1e3, float64(output["period"])/1e3
	if output["polarity"] == 1 {
		high = period - high
	}
	return high, period
}
