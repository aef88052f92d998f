package sensors

import (
	"io"
	"time"
)

var started = time.Now()

// Now is the clock with which devices stamp what they measure: seconds since the process began,
// plus one so that a zero time is long ago. Setting the date does not move it.
func Now() float64 { return 1 + time.Since(started).Seconds() }

// Duration turns seconds into a time.Duration.
func Duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Sample is a measurement, and the time when it was true.
type Sample struct{ V, Time float64 }

// Flag is the Sample of something that is on or off: 1 or 0.
func Flag(on bool, time float64) Sample {
	if on {
		return Sample{1, time}
	}
	return Sample{0, time}
}

// Within returns the measurement if it is at most life seconds old.
func (s Sample) Within(life, now float64) Value {
	if s.Time == 0 || now-s.Time > life {
		return Value{}
	}
	return Measured(s.V)
}

// Sighting is a device's fix, with the date if the device knows it.
type Sighting struct {
	Fix
	// Epoch is the Unix time at which Now read 0.
	Epoch Value
}

// Trouble is the error of a device that works, but has nothing sound to give. It can be read
// again, whereas after any other error it has to be opened anew.
type Trouble struct{ Cause, Remedy string }

func (t Trouble) Error() string { return t.Cause }

// Edge is a change on one of some Lines.
type Edge struct {
	Line   int
	Active bool
	Time   float64 // when the kernel saw it, by Now
	// Gap says that edges were lost before this one.
	Gap bool
}

// Lines are GPIO inputs. periph's edges carry no time and are lost silently, so pulses cannot be
// timed through its pins.
type Lines interface {
	// Edges is nil unless they were asked for. It is never closed.
	Edges() <-chan Edge
	Active(line int) (bool, error)
	io.Closer
}
