package logs

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"
	"strings"

	"roadforce/sensors/table"
)

// longestPause is more than lies between any two drives in one file. A longer leap is a
// clock that was set, or a corrupt row.
const longestPause = 366 * day

// survey is what one pass learns of a log, in bounded memory and before its units are known.
type survey struct {
	pass     pass
	rows     int
	extents  [roleCount]extent
	instants instants
	cadences [roleCount]cadence
	fixes    fixes
	odometer odometer
	pacer    pacer
	pedal    pedal
	hash     hash.Hash
	hashed   *bufio.Writer
}

// extent is the range of a column's values.
type extent struct {
	count             int
	low, high         float64
	lowLine, highLine int
	// Of the values other than 0, these are within ±1 and beyond it.
	small, large int
}

func (e *extent) add(v float64, line int) {
	if e.count++; e.count == 1 || v < e.low {
		e.low, e.lowLine = v, line
	}
	if e.count == 1 || v > e.high {
		e.high, e.highLine = v, line
	}
	if math.Abs(v) > 1 {
		e.large++
	} else if v != 0 {
		e.small++
	}
}

func (l *Log) survey() (*survey, error) {
	s := &survey{pass: pass{progress: l.options.Progress, identity: newIdentity()}, hash: sha256.New()}
	s.hashed, s.instants.emit = bufio.NewWriter(s.hash), s.addInstant
	var fault error
	err := l.scan(&s.pass, func(r *row, line int) bool {
		times := &s.extents[Time]
		switch step := r[Time] - times.high; {
		case times.count > 0 && step < 0:
			fault = l.errorf(line, "time runs backwards by %.6g s from line %d; %s", -step, times.highLine, l.orOtherClock("sort the rows, split the file here"))
		case times.count > 0 && step > longestPause:
			fault = l.errorf(line, "time leaps by %.0f days from line %d; %s", step/day, times.highLine, l.orOtherClock("split the file here"))
		default:
			s.addRow(r, line)
		}
		return fault == nil
	})
	s.instants.flush()
	return s, cmp.Or(fault, err)
}

// orOtherClock completes a remedy for a faulty time, in a format that has a choice of clocks.
func (l *Log) orOtherClock(remedy string) string {
	if flags := l.format.otherClocks(); flags != "" {
		return remedy + ", or choose another clock with " + flags
	}
	return "split the file here"
}

func (s *survey) addRow(r *row, line int) {
	s.rows++
	for role, v := range r {
		if known(v) {
			s.extents[role].add(v, line)
			s.digest(Role(role), v)
		}
	}
	s.instants.add(r)
}

func (s *survey) addInstant(r *row) {
	t, speed := r[Time], r[Speed]
	for role, v := range r {
		if known(v) {
			s.cadences[role].add(t, v)
		}
	}
	fresh := s.fixes.isNew(r)
	if s.extents[Speed].count > 0 {
		s.odometer.add(r, fresh)
	} else if pace, ok := s.pacer.add(r, fresh); ok {
		speed = pace.value
	}
	s.pedal.add(t, speed, r[Throttle])
}

func (s *survey) digest(role Role, v float64) {
	if role == Accuracy || role == Altitude {
		return // WriteCSV may drop it, and the log is no other for that
	}
	record := append(s.hashed.AvailableBuffer(), byte(role))
	// Adding 0 turns -0 into 0, and writing to a hash cannot fail.
	_, _ = s.hashed.Write(binary.BigEndian.AppendUint64(record, math.Float64bits(v+0)))
}

// conclude settles all that later passes need, or finds why the log cannot be read.
func (l *Log) conclude(s *survey) error {
	signals := 0
	for role := range roleCount {
		if l.logged[role] = s.extents[role].count > 0; l.logged[role] && role != Time {
			signals++
		}
	}
	if signals == 0 {
		return l.errorf(l.headerLine, "no row has a position, speed, throttle, brake, power or rpm")
	}
	l.dated = isDate(s.extents[Time].low)
	if err := l.settleUnits(s); err != nil {
		return err
	}
	throttle, _ := l.format.column(Throttle)
	l.signed = s.extents[Throttle].low < 0 || strings.HasPrefix(table.Key(throttle.Title), signedThrottle)
	l.brakeHidden = !l.logged[Brake] && (!l.signed || l.logged[BrakeSwitch])
	l.settleIdle(s)
	l.settleRhythms(s)

	if n := s.instants.dropped; n > 0 {
		l.notef("%d of %d rows repeat a time or have none, and give no reading of their own", n, s.rows)
	}
	if line := s.pass.cutShort; line > 0 {
		l.notef("line %d is cut short, and is left out", line)
	}
	for role := Time + 1; role < roleCount; role++ {
		if l.logged[role] {
			s.digest(role, l.units[role].Scale)
		}
	}
	s.digest(Throttle, l.idle)
	_ = s.hashed.Flush()
	l.identity = s.pass.identity.sum()
	s.hash.Sum(l.digest[:0])
	return nil
}
