package sim

import (
	"math/rand/v2"

	"roadforce/mechanisms/vehicle"
)

// Machine is a data sheet, and how the real vehicle departs from it.
type Machine struct {
	Spec  vehicle.Spec
	Truth vehicle.Calibration
	// Slowness is the real dead time and lag over the data sheet's.
	Slowness float64
}

// Exact returns a machine that is just as its data sheet says.
func Exact(spec vehicle.Spec) Machine { return Machine{spec, vehicle.Nominal(), 1} }

// Worn returns a machine with some payload and some wear.
func Worn(spec vehicle.Spec, rng *rand.Rand) Machine {
	about := func(spread float64) float64 { return 1 + spread*(2*rng.Float64()-1) }
	laden := 1 + 0.2*rng.Float64()
	truth := vehicle.Calibration{DriveGain: about(0.1) / laden, BrakeGain: about(0.1) / laden, WheelScale: about(0.02)}
	return Machine{spec, truth, about(0.15)}
}

// Cart is a two-seat electric cart.
func Cart() vehicle.Spec {
	return vehicle.Spec{ID: "cart", Mass: 520, DragArea: 1.4, MaxBrake: 2900, Lag: 0.28, Delay: 0.14,
		Engine: vehicle.Engine{Curve: &vehicle.Curve{MaxForce: 2200, Power: 9e3}}}
}

// Van is a delivery van with a gearbox.
func Van() vehicle.Spec {
	return vehicle.Spec{ID: "van", Mass: 2100, DragArea: 1.6, MaxBrake: 14000, Lag: 0.4, Delay: 0.22,
		Engine: vehicle.Engine{Geared: &vehicle.Geared{Curve: vehicle.Curve{MaxForce: 9000, Power: 80e3}, Torque: 220}}}
}

// Robot is a pavement delivery robot with brushed motors.
func Robot() vehicle.Spec {
	return vehicle.Spec{ID: "robot", Mass: 45, DragArea: 0.35, MaxBrake: 220, Lag: 0.12, Delay: 0.08,
		Engine: vehicle.Engine{Motor: &vehicle.Motor{StallForce: 380, FreeSpeed: 11, MaxForce: 200, Regenerative: true}}}
}

// Shuttle is a small bus whose pedals were measured on a test track.
func Shuttle() vehicle.Spec {
	speeds := []float64{0, 4, 8, 12}
	return vehicle.Spec{ID: "shuttle", Mass: 3400, Lag: 0.42, Delay: 0.26, Engine: vehicle.Engine{Table: &vehicle.Table{
		Accel: vehicle.Grid{Pedals: []float64{0, 0.3, 0.6, 1}, Speeds: speeds, Accel: [][]float64{
			{-0.15, -0.25, -0.32, -0.4}, {0.8, 0.55, 0.3, 0.1}, {2.1, 1.7, 1.2, 0.7}, {3.4, 3.0, 2.1, 1.3}}},
		Brake: vehicle.Grid{Pedals: []float64{0, 0.4, 1}, Speeds: speeds, Accel: [][]float64{
			{-0.15, -0.25, -0.32, -0.4}, {-1.9, -2.0, -2.1, -2.2}, {-5.4, -5.5, -5.6, -5.7}}},
	}}}
}
