package logs

import (
	"iter"
	"math"
	"slices"

	"roadforce/sensors/table"
)

// MaxBytes is the size of the largest log, which is about a year at 50 Hz.
const MaxBytes = 64 << 30

var blank = row(slices.Repeat([]float64{math.NaN()}, int(roleCount)))

// scan makes a pass over the log's rows, in the file's own units.
func (l *Log) scan(p *pass, yield func(r *row, line int) bool) error {
	return l.scanAhead(p, func(r *row, line int) bool {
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

// batch is some rows, and the bytes of the file that were read for them.
type batch struct {
	rows  []row
	lines []int
	bytes int64
}

// scanAhead has the format parse on a goroutine of its own, which is about half of the work.
func (l *Log) scanAhead(p *pass, yield func(r *row, line int) bool) error {
	var err error
	const size, batches = 512, 4
	full, empty, enough := make(chan *batch, batches), make(chan *batch, batches), make(chan struct{})
	for range batches - 1 {
		empty <- &batch{}
	}
	b, progress := &batch{}, p.progress
	p.progress = func(n int64) { b.bytes += n }
	go func() {
		defer close(full)
		err = l.format.scan(p, func(r *row, line int) bool {
			if b.rows, b.lines = append(b.rows, *r), append(b.lines, line); len(b.rows) < size && b.bytes < table.MaxLine {
				return true
			}
			full <- b
			select {
			case b = <-empty:
				return true
			case <-enough:
				b = &batch{}
				return false
			}
		})
		full <- b
	}()
	for done := range full {
		for i := range done.rows {
			if !yield(&done.rows[i], done.lines[i]) {
				for close(enough); <-full != nil; { //nolint:revive // the parser must have ended
				}
				return nil
			}
		}
		if progress != nil {
			progress(done.bytes)
		}
		*done = batch{rows: done.rows[:0], lines: done.lines[:0]}
		empty <- done
	}
	return err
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
