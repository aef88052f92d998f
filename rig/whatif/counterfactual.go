package whatif

import (
	"errors"
	"math"
	"slices"

	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// Change is what would have been otherwise on a recorded pass, besides the payload.
type Change struct {
	// Vehicle is nil for the one that drove.
	Vehicle *vehicle.Spec
	// BrakeEarlier moves the last braking forward by some seconds.
	BrakeEarlier float64
}

// The variables of one moment, causes first.
const (
	place = iota
	speed
	aim    // the speed that the driver had here
	ground // what the road adds
	wish   // the force that the driver asks for
	effort // what the vehicle and its tyres give of that
	accel
	variables
)

// machine is a vehicle in one world.
type machine struct {
	spec         vehicle.Spec
	drive, brake float64
}

// model leaves the driver's whims to the noise on wish, and gusts and all that the map lacks to the noise on accel.
func (m machine) model(w *world) causal.Model {
	const reaction = 2.0 // s
	return causal.Model{
		ground: func(x []float64) float64 { return w.roadAt(x[place]) },
		wish:   func(x []float64) float64 { return (x[aim]-x[speed])/reaction + m.spec.Drag(x[speed]) - x[ground] },
		effort: func(x []float64) float64 {
			grip := vehicle.Gravity * w.grip(x[place])
			return max(-grip, min(grip, m.limit(x[wish], x[speed])))
		},
		accel: func(x []float64) float64 { return x[effort] - m.spec.Drag(x[speed]) + x[ground] },
	}
}

// limit holds a force to what the engine and the brake can give, where the spec says.
func (m machine) limit(force, speed float64) float64 {
	if most := m.drive * m.spec.Drive(1, vehicle.At(speed)); force > most {
		return most
	}
	if hardest := m.brake * m.spec.Brake(1, speed); hardest > 0 && force < -hardest {
		return -hardest + min(0, m.spec.Drive(0, vehicle.At(speed)))
	}
	return force
}

// Redo returns a recorded pass as it was, and as it would have been with the same driver and the same gusts.
func (q *Question) Redo(drive road.Drive, change Change) (was, would Answer, err error) {
	if drive = drive.ToRest(); len(drive.Along) < 4 {
		return was, would, errors.New("the pass is too short")
	}
	facts, others := make([]run, q.Runs), make([]run, q.Runs)
	for i := range q.Runs {
		w, c := q.draw(i), drive.Header.Calibration
		actual := machine{drive.Header.Spec, c.DriveGain * w.drive, c.BrakeGain * w.brake}
		other, share := actual, 0.0
		if change.Vehicle != nil {
			other = machine{*change.Vehicle, w.drive, w.brake}
		}
		other.spec, share = q.laden(other.spec)
		other.drive, other.brake = share*other.drive, share*other.brake

		r := recall(&drive, actual.model(&w))
		var brake braking
		if change.BrakeEarlier > 0 {
			if brake, err = r.earlier(change.BrakeEarlier); err != nil {
				return was, would, err
			}
		}
		facts[i], others[i] = r.replay(q, actual, &w, braking{}), r.replay(q, other, &w, brake)
	}
	return sumUp(facts), sumUp(others), nil
}

// record is a pass as a row of moments, with the noise that explains each.
type record struct {
	seen, noise [][]float64
	seconds     []float64
}

func recall(d *road.Drive, model causal.Model) (r record) {
	along := d.Along[0]
	for i := range len(d.Along) - 1 {
		dt, x := (d.Seconds[i]+d.Seconds[i+1])/2, make([]float64, variables)
		x[place], x[speed], x[aim] = along, max(0, d.Speed[i]), max(0, d.Speed[i])
		x[accel], x[ground], x[wish] = (max(0, d.Speed[i+1])-x[speed])/dt, model[ground](x), d.Effort[i]
		if math.IsNaN(x[wish]) { // an unmeasured brake did whatever the road did not
			x[wish] = x[accel] - model[accel](x)
		}
		x[effort] = model[effort](x)
		r.seen, r.noise, r.seconds = append(r.seen, x), append(r.noise, model.Noise(x)), append(r.seconds, dt)
		along += dt * (x[speed] + x[accel]*dt/2)
	}
	return r
}

// braking is the moments of a record in which the driver braked, and the one from which to do that instead.
type braking struct{ at, from, to int }

// earlier finds the last braking that took a quarter off the speed.
func (r *record) earlier(seconds float64) (braking, error) {
	const lightest, pause = -0.2, 1.0 // m/s², s
	for to := len(r.seen) - 1; to > 0; to-- {
		if r.seen[to][wish] > lightest {
			continue
		}
		from := to
		for i, gap := to-1, 0.0; i >= 0 && gap < pause; i-- {
			if gap += r.seconds[i]; r.seen[i][wish] <= lightest {
				from, gap = i, 0
			}
		}
		if r.seen[to][speed] > 0.75*r.seen[from][speed] || r.seen[from][speed] < 0.5 {
			to = from
			continue
		}
		at := from
		for ; at > 0 && seconds > r.seconds[at-1]/2; at-- {
			seconds -= r.seconds[at-1]
		}
		return braking{at, from, to + 1}, nil
	}
	return braking{}, errors.New("that pass has no braking to move")
}

// replay steps a vehicle through the record. It meets each moment's noise at that moment's place.
func (r *record) replay(q *Question, m machine, w *world, brake braking) (out run) {
	const rolling, patience = 0.5, 30 // m/s, s
	model, now, stood := m.model(w), moment{r.seen[0][place], r.seen[0][speed]}, 0.0
	foot := -1 // the moment of the braking that is being repeated
	for i := 0; i < len(r.seen); {
		dt, set := r.seconds[i], map[int]float64{place: now.along, speed: now.speed}
		if foot < 0 && brake.to > 0 && i >= brake.at {
			foot = brake.from
		}
		if foot >= 0 {
			dt, set[wish] = r.seconds[foot], r.seen[foot][wish]
		}
		x := model.Run(r.noise[i], set)
		next := max(0, now.speed+x[accel]*dt)
		now = moment{now.along + dt*(now.speed+next)/2, next}
		out.advance(now, dt, x[effort]*x[speed]*m.spec.Mass, q.traceEvery())
		if math.Abs(m.limit(x[wish], x[speed])) > 1.25*vehicle.Gravity*w.grip(x[place]) && next > 0 {
			out.befell(Slide)
		}
		if foot >= 0 {
			if foot++; foot == brake.to || next == 0 {
				return out
			}
		}
		if stood += dt; next > rolling/5 || r.seen[i][speed] < rolling {
			stood = 0
		} else if stood > patience {
			out.befell(Stall)
			return out
		}
		// While the record moves, follow it by place, and while it stands, by time.
		if i++; i < len(r.seen) && r.seen[i][speed] > rolling && r.seen[i-1][speed] > rolling {
			if now.along < (r.seen[i-1][place]+r.seen[i][place])/2 {
				i--
			} else if ahead := slices.IndexFunc(r.seen[i:], func(x []float64) bool { return x[speed] <= rolling || x[place] > now.along }); ahead > 1 {
				i += ahead - 1
			}
		}
	}
	return out
}
