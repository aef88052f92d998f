package sim

import (
	"cmp"
	"math"
	"math/rand/v2"

	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// Conditions are the sensors' quality and the weather.
type Conditions struct {
	Rate       float64 // ticks a second
	WheelNoise float64 // m/s
	FixEvery   int     // ticks
	FixLate    int     // ticks
	FixError   float64 // m on each axis; it wanders over half a minute
	Gust       float64 // m/s²
}

// Usual is a wheel encoder, a receiver with corrections at 10 Hz, and a breeze.
func Usual() Conditions {
	return Conditions{Rate: 50, WheelNoise: 0.02, FixEvery: 5, FixLate: 4, FixError: 0.25, Gust: 0.02}
}

// Parked is the throttle of a vehicle that waits for its driver.
const Parked = -0.6

// Trip is one machine on one course.
type Trip struct {
	Machine    Machine
	Course     *Course
	Conditions Conditions

	// The truth. A test may set it before the first Step.
	Time, Along, Speed float64
	// Effort is the acceleration that the engine and the brake deliver.
	Effort float64

	// Push is an outside force and Friction an outside brake, in m/s².
	Push, Friction float64
	// Reversing makes the brake a backward thrust, as a motor in reverse is.
	Reversing bool
	// Cut takes the drive away, at once.
	Cut bool
	// DeadBand is the share of the throttle that does nothing, unknown to the spec.
	DeadBand float64
	// Slip is the wheels' speed less the vehicle's.
	Slip float64

	rng       *rand.Rand
	ticks     int
	throttle  float64
	pending   []float64 // throttles in the dead time, one for each substep
	drive     float64
	brake     float64
	gust      float64
	fixError  [2]float64 // east and north
	underway  []sensors.Fix
	substepDt float64
}

const substeps = 5

// NewTrip parks a machine at the start of a course, at a Unix time.
func NewTrip(m Machine, course *Course, c Conditions, start float64, seed uint64) *Trip {
	t := &Trip{Machine: m, Course: course, Conditions: c, Time: start, throttle: Parked, rng: rand.New(rand.NewPCG(seed, 0))}
	t.substepDt = 1 / c.Rate / substeps
	for range int(math.Round(m.Spec.Delay * m.Slowness / t.substepDt)) {
		t.pending = append(t.pending, Parked)
	}
	t.brake = m.Spec.Brake(-Parked, 0)
	t.fixError = [2]float64{c.FixError * t.rng.NormFloat64(), c.FixError * t.rng.NormFloat64()}
	return t
}

// operating gives a geared engine three gears, and changes up at a fixed speed.
func (t *Trip) operating() vehicle.Operating {
	at := vehicle.At(math.Abs(t.Speed))
	if t.Machine.Spec.Engine.Geared != nil {
		const idle = 800
		at.RPM = max(idle, at.Speed*[]float64{480, 290, 170}[min(2, int(at.Speed/5))])
	}
	return at
}

// Sense returns this tick's reading, disarmed.
func (t *Trip) Sense() sensors.Reading {
	c := &t.Conditions
	r := sensors.Reading{Time: t.Time, Epoch: sensors.Measured(0), Throttle: sensors.Measured(t.throttle), WheelSpeed: sensors.Measured(0)}
	if wheel := t.Speed + t.Slip; wheel != 0 {
		r.WheelSpeed.V = wheel*t.Machine.Truth.WheelScale + c.WheelNoise*t.rng.NormFloat64()
	}
	if rpm := t.operating().RPM; !math.IsNaN(rpm) {
		r.RPM = sensors.Measured(rpm)
	}
	if t.ticks%c.FixEvery == 0 {
		t.underway = append(t.underway, t.fix())
	}
	if t.ticks >= c.FixLate && (t.ticks-c.FixLate)%c.FixEvery == 0 && len(t.underway) > 0 {
		r.Fix, r.HasFix, t.underway = t.underway[0], true, t.underway[1:]
	}
	return r
}

func (t *Trip) fix() sensors.Fix {
	const dopplerNoise = 0.05     // m/s
	bearings := [2]float64{90, 0} // east and north
	path, jitter := t.Course.Path, t.Conditions.FixError/10
	seen := path.At(t.Along)
	for i, bearing := range bearings {
		// The axes are those at the start, which stay put even beside a pole.
		seen = seen.Move(path.At(0).LatLon().Heading(bearing), t.fixError[i]+jitter*t.rng.NormFloat64())
	}
	at := seen.LatLon()
	var velocity [2]float64
	for i, bearing := range bearings {
		velocity[i] = t.Speed*path.Heading(t.Along, 0.5).Cos(at.Heading(bearing)) + dopplerNoise*t.rng.NormFloat64()
	}
	return sensors.Fix{
		Time: t.Time, Lat: at.Lat, Lon: at.Lon,
		Speed:    sensors.Measured(math.Hypot(velocity[0], velocity[1])),
		Course:   sensors.Measured(math.Mod(math.Atan2(velocity[0], velocity[1])*180/math.Pi+360, 360)),
		Accuracy: sensors.Measured(t.Conditions.FixError),
	}
}

// Step holds a throttle for one tick.
func (t *Trip) Step(throttle float64) {
	m, dt := &t.Machine, t.substepDt
	if t.throttle = throttle; throttle > 0 {
		throttle = max(0, throttle-t.DeadBand) / (1 - t.DeadBand)
	}
	for range substeps {
		t.pending = append(t.pending, throttle)
		asked := m.Spec.Effort(t.pending[0], t.operating())
		t.pending = t.pending[1:]
		response := min(1, dt/(m.Spec.Lag*m.Slowness+dt/2))
		t.drive += response * (asked.Drive - t.drive)
		t.brake += response * (asked.Brake - t.brake)

		// An engine's drag, like the brake and the surface, can stop a vehicle but not move it.
		grade, rolling := t.Course.At(t.Along)
		engine := m.Truth.DriveGain * t.drive
		if t.Cut {
			engine = 0
		}
		push, brake := t.Push, m.Truth.BrakeGain*t.brake
		if force, slides := t.slide(engine-brake, dt); slides {
			engine, brake = max(force, 0), max(-force, 0)
		}
		if t.Reversing {
			push, brake = push-brake, 0
		}
		t.Speed += dt * (max(engine, 0) - vehicle.Gravity*grade + t.gust - m.Spec.Drag(t.Speed) + push)
		grip := dt * (brake + t.Friction + max(-engine, 0) + vehicle.Gravity*rolling)
		t.Speed -= max(-grip, min(grip, t.Speed))
		t.Along += dt * t.Speed
	}
	t.Effort = m.Truth.Accel(vehicle.Effort{Drive: t.drive, Brake: t.brake})
	t.Time += 1 / t.Conditions.Rate
	t.ticks++
	t.drift(&t.gust, t.Conditions.Gust, 2)
	t.drift(&t.fixError[0], t.Conditions.FixError, 30)
	t.drift(&t.fixError[1], t.Conditions.FixError, 30)
}

// slide steps wheels that are asked for more than the ground gives, and returns what they pass on.
func (t *Trip) slide(asked, dt float64) (force float64, slides bool) {
	const (
		kinetic = 0.8  // of the grip at rest
		inertia = 0.06 // the wheels' and the drive's, over the vehicle's
	)
	grip := t.Course.Grip(t.Along)
	if t.Slip == 0 && math.Abs(asked) <= grip {
		return asked, false
	}
	way := math.Copysign(1, cmp.Or(t.Slip, asked))
	force = way * kinetic * min(grip, vehicle.Gravity)
	if t.Slip = max(-math.Abs(t.Speed), t.Slip+dt*(asked-force)/inertia); t.Slip*way < 0 {
		t.Slip = 0
	}
	return force, true
}

// drift steps an Ornstein-Uhlenbeck process with some deviation and some seconds of memory.
func (t *Trip) drift(x *float64, sigma, memory float64) {
	share := 1 / t.Conditions.Rate / memory
	*x += sigma*math.Sqrt(2*share)*t.rng.NormFloat64() - share**x
}
