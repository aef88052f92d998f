package board

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/warthog618/go-gpiocdev"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/sensors"
)

const (
	consumer = "roadforce"
	// queuedEdges is the most that the kernel will queue: 50 ms of a fast encoder.
	queuedEdges = 1024
	noSuchPin   = "gpioinfo lists the chips and the names of their lines."
)

// find returns a pin's chip and offset. It refuses a name that several chips use.
func find(pin config.Pin) (chip string, offset int, err error) {
	if chip, number, ok := strings.Cut(pin.Name, ":"); ok {
		c, err := gpiocdev.NewChip(chip)
		if err != nil {
			return "", 0, err
		}
		defer c.Close()
		if offset, _ = strconv.Atoi(number); offset >= c.Lines() {
			err = fs.ErrNotExist
		}
		return c.Name, offset, err
	}
	err = fs.ErrNotExist
	for _, name := range gpiocdev.Chips() {
		c, refused := gpiocdev.NewChip(name)
		if refused != nil {
			if chip == "" {
				err = refused
			}
			continue
		}
		at, missing := c.FindLine(pin.Name)
		c.Close()
		switch {
		case missing != nil:
		case chip != "":
			return "", 0, fmt.Errorf("both %s and %s have a line of that name; write %[1]s:%[3]d or %[2]s:%[4]d", chip, name, offset, at)
		default:
			chip, offset, err = name, at, nil
		}
	}
	return chip, offset, err
}

// Find implements Board.
func (Local) Find(pin config.Pin) (string, error) {
	chip, offset, err := find(pin)
	return fmt.Sprintf("%s:%d", chip, offset), explain("pin "+pin.Name, err, noSuchPin, "gpio")
}

func polarity(pin config.Pin) gpiocdev.LevelOption { return gpiocdev.LevelOption(pin.ActiveLow) }

// Inputs implements Board.
func (Local) Inputs(edges bool, pins ...config.Pin) (sensors.Lines, error) {
	in := &inputs{offsets: make([]int, len(pins))}
	bias := map[config.Pull]gpiocdev.LineBias{
		config.PullUp: gpiocdev.WithPullUp, config.PullDown: gpiocdev.WithPullDown, config.NoPull: gpiocdev.WithBiasDisabled,
	}
	options := []gpiocdev.LineReqOption{
		gpiocdev.WithConsumer(consumer), gpiocdev.AsInput, polarity(pins[0]), bias[pins[0].Pull],
	}
	if edges {
		in.edges = make(chan sensors.Edge, 4*queuedEdges)
		options = append(options, gpiocdev.WithBothEdges, gpiocdev.WithEventBufferSize(queuedEdges), gpiocdev.WithEventHandler(in.handle))
	}
	var chip string
	var names []string
	for i, pin := range pins {
		names = append(names, pin.Name)
		on, offset, err := find(pin)
		if err == nil && i > 0 && on != chip {
			err = errors.New("it must be on the same chip as " + pins[0].Name)
		}
		if err != nil {
			return nil, explain("pin "+pin.Name, err, noSuchPin, "gpio")
		}
		chip, in.offsets[i] = on, offset
	}
	var err error
	if in.Lines, err = gpiocdev.RequestLines(chip, in.offsets, options...); err != nil {
		return nil, explain("pin "+strings.Join(names, " or "), err, noSuchPin, "gpio")
	}
	return in, nil
}

type inputs struct {
	*gpiocdev.Lines
	offsets []int
	edges   chan sensors.Edge
	sent    uint32 // the kernel's number for the last edge that was passed on
}

func (in *inputs) handle(e gpiocdev.LineEvent) {
	edge := sensors.Edge{Active: e.Type == gpiocdev.LineEventRisingEdge, Time: e.Timestamp.Seconds() - monotonicAtZero, Gap: e.Seqno != in.sent+1}
	if e.Offset != in.offsets[0] {
		edge.Line = 1
	}
	select {
	case in.edges <- edge:
		in.sent = e.Seqno
	default:
	}
}

func (in *inputs) Edges() <-chan sensors.Edge { return in.edges }

func (in *inputs) Active(line int) (bool, error) {
	var values [2]int
	err := in.Values(values[:])
	return values[line] == 1, err
}

// Output implements Board.
func (Local) Output(pin config.Pin) (actuators.Channel, error) {
	chip, offset, err := find(pin)
	var line *gpiocdev.Line
	if err == nil {
		line, err = gpiocdev.RequestLine(chip, offset, gpiocdev.WithConsumer(consumer), polarity(pin), gpiocdev.AsOutput(0))
	}
	if err != nil {
		return nil, explain("pin "+pin.Name, err, noSuchPin, "gpio")
	}
	return output{line}, nil
}

type output struct{ *gpiocdev.Line }

func (o output) Set(level float64) error { return o.SetValue(int(level)) }
