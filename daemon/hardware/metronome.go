package hardware

import (
	"math"
	"sync/atomic"

	"roadforce/daemon/board"
	"roadforce/sensors"
)

// Metronome gives ticks at absolute deadlines, so that lateness does not add up.
type Metronome struct {
	board       board.Board
	period, due float64
	// Missed counts the ticks that were skipped because the next was already due.
	Missed atomic.Uint64
}

// NewMetronome returns one that ticks some times a second.
func NewMetronome(b board.Board, rate float64) *Metronome {
	return &Metronome{board: b, period: 1 / rate}
}

// Due is when the last tick should have begun.
func (m *Metronome) Due() float64 { return m.due }

// Wait returns the time, at the next tick.
func (m *Metronome) Wait() float64 {
	if m.due == 0 {
		m.due = sensors.Now()
	}
	m.due += m.period
	m.board.SleepUntil(m.due)
	now := sensors.Now()
	if behind := math.Floor((now - m.due) / m.period); behind > 0 {
		m.due += behind * m.period
		m.Missed.Add(uint64(behind))
	}
	return now
}
