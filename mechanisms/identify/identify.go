// Package identify measures a vehicle's actuator from a drive out and back along one road.
//
// The road is fitted with the vehicle, as a slope, which changes sign on the way back, and a
// rolling resistance, which does not. Both may change from place to place. What is left to tell of
// the actuator is the throttle's quick changes, which no road follows in both directions.
package identify

import (
	"errors"
	"fmt"
	"math"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Estimate is a value and its standard deviation.
type Estimate struct{ Value, Sigma float64 }

// Result is what a drive showed of an actuator.
type Result struct {
	// The gains are the real force at a full pedal over the spec's. A dead band is the share of a
	// pedal's travel that does nothing.
	DriveGain, DriveDeadBand Estimate
	BrakeGain, BrakeDeadBand Estimate // only if Braked is set
	Braked                   bool
	Delay, Lag               Estimate // s
	// WheelScale is the wheel sensor's reading over the true speed.
	WheelScale float64
	// Metres of road were driven both ways, in Seconds. Misfit is what was left unexplained, in m/s².
	Metres, Seconds, Misfit float64
	// The drive reached these pedals and speeds. Beyond them the result rests on the shape of the spec.
	MostThrottle, MostBrake, Slowest, Fastest float64
	// Spec is the one given, with all of the above that it has a place for.
	Spec vehicle.Spec
}

// A result is given only if 2.5 standard deviations are within 5% and 30 ms.
const (
	worstGain = 0.02
	worstTime = 0.012 // s
)

// The drives that are refused. Each says what to drive instead.
var (
	ErrCoarse = errors.New("the log is too coarse to show a delay; record the speed and the throttle at least 20 times a second")
	ErrOneWay = errors.New("too little road was driven in both directions to tell the engine from the slope; " +
		"drive for a minute, turn round, and come back along the same road")
	ErrNoBrake = errors.New("the log has no brake signal, so every moment off the throttle is lost; record the brake, or a signed throttle")
	ErrSteady  = errors.New("the drive does not tell the engine from the road; both out and back, change every second or two " +
		"between a firm throttle, a light one, none and the brake, without stopping; if you did, drive it several times")
)

// Actuator fits the actuator of a vehicle with a throttle model to drives, whose times must rise
// and whose fixes must be on time, as a log's are. The spec's own delay and lag play no part.
func Actuator(spec vehicle.Spec, drives [][]road.Observation) (*Result, error) {
	const usualBrake = 5 // m/s²: something for the gain to scale, where the spec has no brake
	model := spec
	if model.MaxBrake == 0 {
		model.MaxBrake = usualBrake * model.Mass
	}
	d, err := newData(&model, drives)
	if err != nil {
		return nil, err
	}
	f, ok := solve(d)
	if !ok {
		return nil, ErrSteady
	}
	at := func(p parameter) Estimate { return Estimate{max(0, f.values[p]), f.sigmas[p]} }
	r := &Result{
		DriveGain: at(driveGain), DriveDeadBand: at(driveBand), BrakeGain: at(brakeGain), BrakeDeadBand: at(brakeBand),
		Delay: at(delay), Lag: at(lag), WheelScale: d.scale, Metres: d.metres, Seconds: d.seconds(), Misfit: f.misfit,
	}
	if !(r.DriveGain.Sigma <= worstGain*r.DriveGain.Value && max(r.Delay.Sigma, r.Lag.Sigma) <= worstTime) {
		return nil, fmt.Errorf("%w (the gain is in doubt by %.0f%%, the delay by %.0f ms and the lag by %.0f ms)",
			ErrSteady, min(100, 100*r.DriveGain.Sigma/r.DriveGain.Value), 1000*r.Delay.Sigma, 1000*r.Lag.Sigma)
	}
	d.cover(r)
	r.Braked = r.BrakeGain.Sigma <= worstGain*r.BrakeGain.Value
	r.Spec = spec
	r.Spec.Engine = scaled(spec.Engine, r.DriveGain.Value)
	r.Spec.Delay, r.Spec.Lag = math.Round(r.Delay.Value*1e3)/1e3, math.Round(r.Lag.Value*1e3)/1e3
	if r.Braked && spec.Engine.Table == nil {
		r.Spec.MaxBrake = rounded(model.MaxBrake * r.BrakeGain.Value)
	}
	if err := r.Spec.Validate(); err != nil {
		return nil, fmt.Errorf("no vehicle fits the drive; check the mass and the log's units: %w", err)
	}
	return r, nil
}

// scaled multiplies an engine's force at every pedal and speed. A table is a measurement, and stays.
func scaled(e vehicle.Engine, gain float64) vehicle.Engine {
	curve := func(c vehicle.Curve) vehicle.Curve {
		return vehicle.Curve{MaxForce: rounded(gain * c.MaxForce), Power: rounded(gain * c.Power)}
	}
	switch {
	case e.Curve != nil:
		e.Curve = new(curve(*e.Curve))
	case e.Geared != nil:
		e.Geared = &vehicle.Geared{Curve: curve(e.Geared.Curve), Torque: rounded(gain * e.Geared.Torque)}
	case e.Motor != nil:
		m := *e.Motor
		m.StallForce, m.MaxForce = rounded(gain*m.StallForce), rounded(gain*m.MaxForce)
		e.Motor = &m
	}
	return e
}

// rounded keeps four digits, which is more than any drive shows.
func rounded(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow10(3 - int(math.Floor(math.Log10(x))))
	return math.Round(x*scale) / scale
}
