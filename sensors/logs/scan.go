package logs

import (
	"iter"
	"math"
	"slices"
)

// MaxBytes is the size of the largest log, which is about a year at 50 Hz.
const MaxBytes = 64 << 30

var blank = row(slices.Repeat([]float64{math.NaN()}, int(roleCount)))

// scan makes a pass over the log's rows, in the file's own units.
func (l *Log) scan(p *pass, yield func(r *row, line int) bool) error {
	return l.format.scan(p, func(r *row, line int) bool {
		// Receivers write 0,0 for no position, and 0 or -1 for no accuracy.
		if lat, lon := r[Lat], r[Lon]; !known(lat) || !known(lon) || lat == 0 && lon == 0 {
			r[Lat], r[Lon] = math.NaN(), math.NaN()
		}
		if r[Accuracy] <= 0 {
			r[Accuracy] = math.NaN()
		}
		return yield(r, line)
	})
}

// rows yields every data row in SI units, in a buffer that it reuses.
func (l *Log) rows() iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		err := l.scan(&pass{progress: l.options.Progress}, func(r *row, _ int) bool {
			for role := Time + 1; role < roleCount; role++ {
				r[role] *= l.units[role].Scale
			}
			return yield(r, nil)
		})
		if err != nil {
			yield(nil, err)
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
