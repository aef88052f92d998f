// Package rc times the servo pulses of one channel of a radio-control receiver.
package rc

import (
	"time"

	"roadforce/sensors"
)

// Pulses outside these widths, in microseconds, are interference.
const (
	Shortest = 700
	Longest  = 2300
)

// patience is five frames of the slowest receivers.
const patience = 120 * time.Millisecond

var errNoPulses = sensors.Trouble{Cause: "no servo pulses arrive", Remedy: "Switch the transmitter on, and check the receiver's power and wire."}

// Channel is a receiver's output on a GPIO line.
type Channel struct {
	lines sensors.Lines
	wait  *time.Timer
	rose  float64
}

// New takes over a line.
func New(lines sensors.Lines) *Channel { return &Channel{lines: lines, wait: time.NewTimer(patience)} }

// Read waits for a pulse, and returns its width in microseconds.
func (c *Channel) Read() (sensors.Sample, error) {
	for c.wait.Reset(patience); ; {
		select {
		case e := <-c.lines.Edges():
			width := 1e6 * (e.Time - c.rose)
			if c.rose = 0; e.Active {
				c.rose = e.Time
			} else if !e.Gap && Shortest <= width && width <= Longest {
				return sensors.Sample{V: width, Time: e.Time}, nil
			}
		case <-c.wait.C:
			return sensors.Sample{}, errNoPulses
		}
	}
}

// Close releases the line.
func (c *Channel) Close() error { return c.lines.Close() }
