// Package encoder counts the pulses of a wheel encoder on GPIO lines: one channel, which cannot
// tell forward from back, or two in quadrature.
package encoder

import (
	"time"

	"roadforce/sensors"
	"roadforce/sensors/wheel"
)

// lookEvery is how often a wheel at rest is reported to be so.
const lookEvery = 10 * time.Millisecond

// Encoder measures at one edge of each cycle, since the four are seldom evenly spaced.
type Encoder struct {
	lines      sensors.Lines
	quadrature bool
	stride     float64 // m from one pulse to the next; negative if it is mounted the other way round
	look       *time.Ticker

	b        bool // channel B's level
	lost     bool // edges, since the last pulse
	cycle    int  // the number of the last measured edge that lies behind the wheel
	odometry wheel.Odometry
}

// New takes over channel A as line 0 and, in quadrature, B as line 1. Going forward, A leads.
func New(lines sensors.Lines, quadrature bool, metresPerPulse float64) (*Encoder, error) {
	e := &Encoder{lines: lines, quadrature: quadrature, stride: metresPerPulse, look: time.NewTicker(lookEvery)}
	now := sensors.Now()
	e.odometry = wheel.Odometry{Time: now, Since: now, Step: max(metresPerPulse, -metresPerPulse)}
	if !quadrature {
		return e, nil
	}
	var err error
	e.b, err = lines.Active(1)
	return e, err
}

// Read waits for a pulse, or for a moment without one.
func (e *Encoder) Read() (wheel.Odometry, error) {
	for {
		select {
		case edge := <-e.lines.Edges():
			if e.count(edge) {
				return e.odometry, nil
			}
		case <-e.look.C:
			if now := sensors.Now(); len(e.lines.Edges()) == 0 {
				e.odometry.Seen = now
				return e.odometry, nil
			}
		}
	}
}

// count gives an edge one place whichever way it is crossed, so a wheel that rocks on it has no speed.
func (e *Encoder) count(edge sensors.Edge) (measured bool) {
	o := &e.odometry
	if edge.Gap { // counting starts afresh at the next pulse
		e.lost = true
	}
	var crossed int
	switch {
	case edge.Line == 1:
		e.b = edge.Active
		return false
	case edge.Active && !e.b:
		e.cycle++
		crossed = e.cycle
	case !edge.Active && !e.b && e.quadrature:
		crossed = e.cycle
		e.cycle--
	default:
		return false
	}
	if e.lost {
		o.Since, e.lost = edge.Time, false
	}
	o.Metres, o.Time, o.Seen = float64(crossed)*e.stride, edge.Time, edge.Time
	return true
}

// Close releases the lines.
func (e *Encoder) Close() error { return e.lines.Close() }
