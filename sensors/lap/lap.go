// Package lap finds a vehicle on a closed track, from its wheels and a marker that it passes once a lap.
package lap

import (
	"math"
	"time"

	"roadforce/sensors"
)

// tolerance is the share of a lap by which the wheels may be wrong about where the marker is.
const tolerance = 0.1

// Counter measures from the marker, and learns the wheels' scale from whole laps.
type Counter struct {
	length float64
	scale  float64

	now, speed float64
	marked     float64 // when the marker was last passed
	driven     float64 // by the wheels, since the last pass that was believed
	doubted    float64 // the value of driven at a pass that was not, or 0
	learnt     bool
}

// NewCounter returns a counter for a track of some metres.
func NewCounter(length float64) *Counter { return &Counter{length: length, scale: 1} }

// Step takes the wheels' speed, if there is news of it, and when the marker was last passed, or 0.
// It returns the distance from the marker and its standard deviation, once the marker has been seen.
func (c *Counter) Step(now float64, speed sensors.Value, marked float64) (along, accuracy float64, ok bool) {
	c.speed = speed.Or(c.speed)
	c.driven, c.now = c.driven+c.speed*(now-c.now), now
	if marked != c.marked {
		c.pass(c.speed * (now - marked))
		c.marked = marked
	}
	accuracy = 0.01 * c.length // a wheel is a percent or two off its scale
	if c.learnt {
		accuracy /= 5
	}
	return c.scale * c.driven, accuracy, c.marked != 0
}

// pass takes a marker that lies some metres behind. One that is out of place is a reflection,
// unless it is there again a lap later.
func (c *Counter) pass(behind float64) {
	driven := c.driven - behind
	laps, fits := c.laps(driven)
	switch again, confirmed := c.laps(driven - c.doubted); {
	case c.marked == 0, !fits && confirmed && again != 0:
	case !fits:
		c.doubted = driven
		return
	case laps == 0: // the same pass, from a contact that bounces
		return
	case c.learnt:
		c.scale += (laps*c.length/driven - c.scale) / 4
	default:
		c.scale, c.learnt = laps*c.length/driven, true
	}
	c.driven, c.doubted = behind, 0
}

func (c *Counter) laps(driven float64) (whole float64, fits bool) {
	laps := c.scale * driven / c.length
	return math.Round(laps), math.Abs(laps-math.Round(laps)) <= tolerance
}

// Marker is a switch on a GPIO line that the track's marker closes.
type Marker struct {
	lines  sensors.Lines
	look   *time.Ticker
	passed float64
}

// NewMarker takes over a line. A vehicle that stands on the marker has passed it.
func NewMarker(lines sensors.Lines) (*Marker, error) {
	m := &Marker{lines: lines, look: time.NewTicker(100 * time.Millisecond)}
	on, err := lines.Active(0)
	if on {
		m.passed = sensors.Now()
	}
	return m, err
}

// Read returns when the marker was last reached, or 0, as soon as that changes or after a moment.
func (m *Marker) Read() (float64, error) {
	select {
	case e := <-m.lines.Edges():
		if e.Active {
			m.passed = e.Time
		}
	case <-m.look.C:
	}
	return m.passed, nil
}

// Close releases the line.
func (m *Marker) Close() error { return m.lines.Close() }
