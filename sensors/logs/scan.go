package logs

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"roadforce/sensors/table"
)

// MaxBytes is the size of the largest log, which is about a year at 50 Hz.
const MaxBytes = 64 << 30

var blank = row(slices.Repeat([]float64{math.NaN()}, int(roleCount)))

// open starts a pass over the file, which must be as it was on the first.
func (l *Log) open(progress func(int64)) (*table.Reader, error) {
	r, err := table.Open(l.path, table.Format{Known: l.options.knownColumns, MaxBytes: MaxBytes, Progress: progress})
	if err != nil {
		return nil, err
	}
	if l.file == nil {
		l.file = r.File
	}
	if r.File.Size() != l.file.Size() || !r.File.ModTime().Equal(l.file.ModTime()) || l.header != nil && !slices.Equal(r.Columns, l.header) {
		r.Close()
		return nil, fmt.Errorf("%s: the file changed while it was being read; stop the logger, or read a copy", l.path)
	}
	return r, nil
}

// scanner is one pass over a log's rows. Time is in seconds, and all else as in the file.
type scanner struct {
	*table.Reader
	bindings []binding
	clock    clock
	row      row
	cutShort int // the number of a last line that was left out
	err      error
}

func (l *Log) scan(r *table.Reader) *scanner {
	return &scanner{Reader: r, bindings: l.bindings, clock: clock{calendar: calendar{order: l.order}, unit: l.units[Time]}}
}

// next reads a row, and returns false at the end or at a fault, which it leaves in err.
func (s *scanner) next() bool {
	if !s.Next() {
		s.err = s.Err()
		return false
	}
	if s.CutShort() {
		s.cutShort = s.Line()
		return false
	}
	s.row = blank
	for _, b := range s.bindings {
		if b.role == Time {
			s.row[Time], s.err = s.clock.read(s.Reader, b.index)
		} else {
			s.row[b.role], s.err = s.Number(b.index)
		}
		if s.err != nil {
			return false
		}
	}
	// Receivers write 0,0 for no position, and 0 or -1 for no accuracy.
	if lat, lon := s.row[Lat], s.row[Lon]; !known(lat) || !known(lon) || lat == 0 && lon == 0 {
		s.row[Lat], s.row[Lon] = math.NaN(), math.NaN()
	}
	if s.row[Accuracy] <= 0 {
		s.row[Accuracy] = math.NaN()
	}
	return true
}

// rows yields every data row in SI units, in a buffer that it reuses.
func (l *Log) rows() iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		r, err := l.open(l.options.Progress)
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		s := l.scan(r)
		for s.next() {
			for role := Time + 1; role < roleCount; role++ {
				s.row[role] *= l.units[role].Scale
			}
			if !yield(&s.row, nil) {
				return
			}
		}
		if s.err != nil {
			yield(nil, s.err)
		}
	}
}

// instants turns rows into one row for each distinct time. It leaves out rows without a
// time, and uses a row that repeats a time only to fill the blanks of the one before.
type instants struct {
	emit    func(*row)
	pending row
	started bool
	dropped int
}

func (in *instants) add(r *row) {
	switch {
	case !known(r[Time]):
		in.dropped++
	case in.started && r[Time] <= in.pending[Time]:
		in.dropped++
		for role, v := range in.pending {
			if !known(v) {
				in.pending[role] = r[role]
			}
		}
	default:
		in.flush()
		in.pending, in.started = *r, true
	}
}

func (in *instants) flush() {
	if in.started {
		in.emit(&in.pending)
	}
}
