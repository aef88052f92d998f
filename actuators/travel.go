package actuators

import "io"

// Channel is one output of a device. It holds its level until the next, even if the process dies.
type Channel interface {
	// Set takes a level in the device's own unit. It may wait for a bus.
	Set(level float64) error
	io.Closer
}

// Travel gives a channel's end points, in its own unit. They may lie in either order.
type Travel struct {
	Neutral, Full, FullBrake float64
	// DeadBand is the share of the way to either end over which nothing happens yet.
	DeadBand float64
}

// Level returns the level for a throttle from -1 to 1. It steps over the dead band, so that
// force is in proportion to the throttle.
func (t Travel) Level(throttle float64) float64 {
	end := t.Full
	if throttle < 0 {
		end, throttle = t.FullBrake, -throttle
	}
	if !(throttle > 0) {
		return t.Neutral
	}
	return t.Neutral + (end-t.Neutral)*(t.DeadBand+(1-t.DeadBand)*min(throttle, 1))
}

// Throttle is the inverse of Level, for a pedal or a stick. It goes past ±1 beyond the end points.
// A control with no FullBrake of its own, which is then Neutral, goes negative at the same scale.
func (t Travel) Throttle(level float64) float64 {
	share := (level - t.Neutral) / (t.Full - t.Neutral)
	if share >= 0 {
		return max(0, share-t.DeadBand) / (1 - t.DeadBand)
	}
	if t.FullBrake != t.Neutral {
		share = (t.Neutral - level) / (t.FullBrake - t.Neutral)
	}
	return min(0, share+t.DeadBand) / (1 - t.DeadBand)
}

// Bit is the level of a Channel that is only on or off.
func Bit(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
