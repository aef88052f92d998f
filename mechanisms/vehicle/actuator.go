package vehicle

import "roadforce/mechanisms/series"

// Commands remembers what the actuator was asked for, so that it can be read back
// one dead time later. Only NewCommands allocates.
type Commands struct {
	drive, brake series.Trace // integrals over time
	until        float64
}

// NewCommands returns a memory of at least n commands, which begins at time t.
func NewCommands(n int, t float64) Commands {
	c := Commands{drive: series.NewTrace(n + 1), brake: series.NewTrace(n + 1)}
	c.Restart(t)
	return c
}

// Restart forgets every command and begins again at time t.
func (c *Commands) Restart(t float64) {
	c.drive.Reset()
	c.brake.Reset()
	c.drive.Push(t, 0)
	c.brake.Push(t, 0)
	c.until = t
}

// Add notes the effort that was in force from the end of the last one until t.
func (c *Commands) Add(t float64, e Effort) {
	c.drive.Push(t, c.drive.Last()+e.Drive*(t-c.until))
	c.brake.Push(t, c.brake.Last()+e.Brake*(t-c.until))
	c.until = t
}

// Mean returns the mean effort asked for over the dt seconds from t. The first and
// the last command hold beyond the ends.
func (c *Commands) Mean(t, dt float64) Effort {
	return Effort{
		Drive: (c.drive.At(t+dt) - c.drive.At(t)) / dt,
		Brake: (c.brake.At(t+dt) - c.brake.At(t)) / dt,
	}
}

// Follow moves a delivered effort toward what is asked, for dt seconds of a first-order
// lag, and returns its mean over that time.
func (e *Effort) Follow(asked Effort, dt, lag float64) (mean Effort) {
	blend := series.Blend(dt, lag)
	drive, brake := (asked.Drive-e.Drive)*blend, (asked.Brake-e.Brake)*blend
	e.Drive += drive
	e.Brake += brake
	return Effort{Drive: asked.Drive - drive*lag/dt, Brake: asked.Brake - brake*lag/dt}
}
