package sim

import (
	"context"
	"errors"
	"fmt"
	"image"
	"time"
)

// Errand is one trip along a scene's route, with a daemon on the rig link.
type Errand struct {
	Scene *Scene
	Trip  *Trip
	// Manned says that a person drives, and the daemon only observes.
	Manned bool
	// RealTime paces the trip by the wall clock. Otherwise it runs as fast as the daemon answers.
	RealTime bool
	// Film, if set, gives ten pictures a second.
	Film *Film
	// Roofed, if set, says where no fix arrives.
	Roofed func(along float64) bool
}

// Run parks for a second, arms, and drives until the vehicle has stood for a second at the route's end.
func (e Errand) Run(ctx context.Context, bench *Bench) (record Record, err error) {
	t, length := e.Trip, e.Scene.Route.Path.Length()
	second := int(t.Conditions.Rate)
	clock := time.NewTicker(time.Second / time.Duration(second))
	defer clock.Stop()

	var person Person
	for tick, stood := 0, 0; stood < second; tick++ {
		if e.RealTime {
			<-clock.C
		}
		reading := t.Sense()
		reading.Armed = tick >= second
		reading.HasFix = reading.HasFix && (e.Roofed == nil || !e.Roofed(t.Along))
		var picture *image.Gray
		if e.Film != nil && tick%(second/10) == 0 {
			picture = e.Film.At(t.Along)
		}
		answer, err := bench.Show(reading, picture)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return record, err
		}

		throttle := Parked
		switch {
		case answer.Throttle != nil && (e.Manned || !reading.Armed):
			return record, errors.New("the daemon gave a throttle that nobody asked for")
		case answer.Throttle != nil:
			throttle = *answer.Throttle
		case e.Manned && reading.Armed:
			throttle = person.Throttle(t, e.Scene.Target(t.Along+max(t.Speed, 0.3)))
		}
		t.Step(throttle)
		record.Add(t, e.Scene.Target(t.Along))

		if stood++; t.Speed != 0 || tick < 5*second {
			stood = 0
		}
	}
	if t.Along < length-5 {
		return record, fmt.Errorf("the vehicle stopped after %.0f m of %.0f", t.Along, length)
	}
	return record, nil
}
