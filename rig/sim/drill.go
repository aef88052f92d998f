package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"roadforce/daemon/control"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// AndBack returns an open scene, followed by the same ground the other way, all at one speed.
func (s *Scene) AndBack(speed float64) *Scene {
	back := slices.Clone(s.Points[1 : len(s.Points)-1]) // it stops short, or it would be a lap
	slices.Reverse(back)
	length, blend := s.Route.Path.Length(), s.Course.Blend
	out := slices.DeleteFunc(slices.Clone(s.Course.Ground), func(g Stretch) bool { return g.From > length-2*blend })
	ground, edge := slices.Clone(out), length-blend/2
	for _, g := range slices.Backward(out) {
		ground = append(ground, Stretch{edge, -g.Grade, g.Rolling})
		edge = 2*length - g.From - blend
	}
	return NewScene(slices.Concat(s.Points, back), ground, func(float64, float64) float64 { return speed })
}

// Drill is a person's drive along a scene, to calibrate a machine.
type Drill struct {
	Scene      *Scene
	Machine    Machine
	Conditions Conditions
	Seed       uint64
	// DeadBand is the share of each pedal's travel that does nothing.
	DeadBand float64
	// Steady drivers only hold their speed. Others pulse the pedals about it.
	Steady bool
}

// Readings drives until the scene ends, or for ten minutes, and returns what the vehicle sensed.
func (d Drill) Readings() (readings []sensors.Reading) {
	const foot = 0.08 // s in which a foot follows its owner's mind
	trip := NewTrip(d.Machine, d.Scene.Course, d.Conditions, Epoch, d.Seed)
	rng := rand.New(rand.NewPCG(d.Seed, 4))
	var person Person
	pedal, wish, next := Parked, 0.0, 0.0
	for trip.Along < d.Scene.Route.Path.Length()-3 && trip.Time < Epoch+600 {
		r := trip.Sense()
		r.Throttle.V = pedal
		readings = append(readings, r)

		target := d.Scene.Target(trip.Along)
		switch {
		case d.Steady:
			wish = person.Throttle(trip, target)
		case trip.Time >= next:
			// They press when they are slow, and so press harder and more often on hills.
			next = trip.Time + 0.7 + 1.3*rng.Float64()
			push := func(accel float64) float64 {
				return d.Machine.Spec.Throttle(accel, trip.operating(), vehicle.Nominal())
			}
			switch choice := rng.Float64(); {
			case trip.Speed < target:
				wish = min(1, d.DeadBand+push(0.6+1.4*choice+0.3*(target-trip.Speed)))
			case choice < 0.4:
				wish = 0
			default:
				wish, next = -d.DeadBand-(choice-0.35), trip.Time+0.7/choice // a dab, or a longer squeeze
			}
		}
		pedal += (wish - pedal) * min(1, 1/(foot*d.Conditions.Rate))
		trip.Step(math.Copysign(max(0, math.Abs(pedal)-d.DeadBand)/(1-d.DeadBand), pedal))
	}
	return readings
}

// Logged returns readings as the mathematics gets them from a log: screened, and with each fix
// on the tick at which it was true.
func Logged(readings []sensors.Reading) []road.Observation {
	observe := control.Observer(Usual().FixError)
	drive := make([]road.Observation, len(readings))
	for i, r := range readings {
		o := observe(r)
		drive[i] = o
		drive[i].HasFix = false
		for j := i; o.HasFix && j >= 0; j-- {
			if drive[j].Time <= o.Fix.Time {
				drive[j].Fix, drive[j].HasFix = o.Fix, true
				break
			}
		}
	}
	return drive
}
