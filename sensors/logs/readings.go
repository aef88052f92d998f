package logs

import (
	"bufio"
	"io"
	"iter"
	"math"
	"strconv"

	"roadforce/sensors"
)

// Readings yields the log as the vehicle would have sensed it, for learning. Times
// strictly increase, each fix appears once, held and briefly blank signals are
// interpolated, and the throttle is 0 at idle. An error is the last thing yielded.
func (l *Log) Readings() iter.Seq2[sensors.Reading, error] {
	return func(yield func(sensors.Reading, error) bool) {
		b := l.newBridger()
		in := instants{emit: b.add}
		emit := func(r *row) bool { return yield(l.reading(r), nil) }
		for r, err := range l.rows() {
			if err != nil {
				yield(sensors.Reading{}, err)
				return
			}
			if in.add(r); !b.release(false, emit) {
				return
			}
		}
		in.flush()
		b.release(true, emit)
	}
}

// Height is an altitude in metres, at a fix.
type Height struct{ Lat, Lon, Altitude float64 }

// Heights yields the latest altitude with each new fix. An error is the last thing yielded.
func (l *Log) Heights() iter.Seq2[Height, error] {
	return func(yield func(Height, error) bool) {
		var fixes fixes
		altitude := math.NaN()
		for r, err := range l.rows() {
			if err != nil {
				yield(Height{}, err)
				return
			}
			if known(r[Altitude]) {
				altitude = r[Altitude]
			}
			if fixes.isNew(r) && known(altitude) && !yield(Height{r[Lat], r[Lon], altitude}, nil) {
				return
			}
		}
	}
}

func (l *Log) reading(r *row) sensors.Reading {
	reading := sensors.Reading{
		Time:        r[Time],
		Epoch:       sensors.Value{Known: l.dated},
		WheelSpeed:  value(r[Speed]),
		Throttle:    value(fold(l.aboveIdle(r[Throttle]), r[Brake])),
		BrakeHidden: l.brakeHidden && r[BrakeSwitch] != 0, // an unknown switch may be on
		RPM:         value(r[RPM]),
		Power:       value(r[Power]),
		HasFix:      known(r[Lat]),
	}
	if reading.HasFix {
		reading.Fix = sensors.Fix{
			Time: r[Time], Lat: r[Lat], Lon: r[Lon],
			Speed: value(r[FixSpeed]), Course: value(r[Course]), Accuracy: value(r[Accuracy]),
		}
	}
	return reading
}

func value(v float64) sensors.Value {
	if known(v) {
		return sensors.Measured(v)
	}
	return sensors.Value{}
}

// fold joins two pedals into one throttle from -1 to 1. The brake overrides the
// accelerator, as it does in a car, unless it shows no more than a sensor's noise.
func fold(throttle, brake float64) float64 {
	const noise = 0.02
	if brake > noise || brake > throttle && throttle >= 0 {
		return -brake
	}
	return throttle
}

// WriteCSV prints each data row in SI units, under the header t,lat,lon,speed,throttle,
// with power_w and rpm if the log has them, and the rest of each fix if those have their
// own speed or course. The brake is folded into the throttle;
// nothing is interpolated, and the idle is not subtracted.
func (l *Log) WriteCSV(w io.Writer) error {
	header, printed := "t,lat,lon,speed,throttle", []Role{Time, Lat, Lon, Speed, Throttle}
	if l.logged[Power] {
		header, printed = header+",power_w", append(printed, Power)
	}
	if l.logged[RPM] {
		header, printed = header+",rpm", append(printed, RPM)
	}
	if l.logged[FixSpeed] || l.logged[Course] {
		header, printed = header+",fix_speed,fix_course,accuracy_m", append(printed, FixSpeed, Course, Accuracy)
	}
	out := bufio.NewWriter(w)
	line := []byte(header + "\n")
	for r, err := range l.rows() {
		if err != nil {
			return err
		}
		r[Throttle] = fold(r[Throttle], r[Brake])
		for _, role := range printed {
			line = append(appendValue(line, role, r[role]), ',')
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	return out.Flush()
}

// appendValue rounds away the noise of converting units, far below what any sensor resolves.
func appendValue(line []byte, role Role, v float64) []byte {
	if !known(v) {
		return line
	}
	perUnit := 1e6
	if role == Lat || role == Lon {
		perUnit = 1e9 // 0.1 mm
	}
	// Adding 0 turns -0 into 0.
	return strconv.AppendFloat(line, math.Round(v*perUnit)/perUnit+0, 'f', -1, 64)
}
