// Package record writes what the loop knew and did as CSV files that are themselves logs, and
// keeps them within a budget of disk space. docs/bringing-up.md describes the files.
package record

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
)

// Times are in seconds of the vehicle's clock.
const (
	// heldFor is how long a row waits for a late fix; the controller takes none that is later.
	heldFor = 2.0
	// sameTime is how near to a tick a fix must be to share its row: 3 cm at 30 m/s.
	sameTime = 1e-3
	// longestPause is the leap in time that starts a new file, as when the clock is set.
	longestPause = 60.0
	// moving is more than a wheel sensor reads at rest, in m/s.
	moving = 0.1
	// retryAfter spares a failing disk a new file on every tick.
	retryAfter = 10.0
)

// Writer records ticks. A failure loses rows, shows in Err, and ends once the disk works again.
// Its methods may wait for the disk, and are not safe for concurrent use.
type Writer struct {
	folder folder
	held   []row   // in order of time
	now    float64 // of the last tick
	begun  bool

	file    *os.File // nil between files
	size    int64    // of the file, with its buffer
	buffer  []byte
	written float64 // time of the file's last row

	err      error
	failedAt float64
}

// NewWriter returns a writer of a vehicle's recordings, which together keep within budget bytes.
func NewWriter(dir, vehicle string, budget int64) *Writer {
	return &Writer{folder: folder{dir, vehicle, budget}}
}

// Err is why ticks are not being recorded, or nil.
func (w *Writer) Err() error { return w.err }

// Add records a tick. Its fix goes in at the time when it was true.
func (w *Writer) Add(t Tick) {
	r := &t.Reading
	// A vehicle that has yet to learn the date would leave a stub, since that starts a new file.
	if w.begun = w.begun || r.Epoch.Known || r.HasFix || r.Armed || math.Abs(r.WheelSpeed.V) > moving; !w.begun {
		return
	}
	r.Time, r.Fix.Time = r.Time+r.Epoch.Or(0), r.Fix.Time+r.Epoch.Or(0)
	if step := r.Time - w.now; step < 0 || step > longestPause {
		w.Cut()
	}
	w.now = r.Time
	w.hold(row{time: r.Time, tick: &t})
	if r.HasFix {
		w.hold(row{time: r.Fix.Time, fix: &r.Fix})
	}
	w.release(r.Time - heldFor)
}

// hold puts a row in its place, or joins it to one of the same time that lacks what it has.
func (w *Writer) hold(r row) {
	i, _ := slices.BinarySearchFunc(w.held, r.time-sameTime, func(h row, t float64) int { return cmp.Compare(h.time, t) })
	for ; i < len(w.held) && w.held[i].time <= r.time+sameTime; i++ {
		switch h := &w.held[i]; {
		case r.fix != nil && h.fix == nil:
			h.fix = r.fix
			return
		case r.tick != nil && h.tick == nil:
			h.tick, h.time = r.tick, r.time
			return
		case h.time >= r.time:
			if h.time > r.time { // a clock that stands still must not fill the memory
				w.held = slices.Insert(w.held, i, r)
			}
			return
		}
	}
	w.held = slices.Insert(w.held, i, r)
}

// release writes the rows up to a time.
func (w *Writer) release(until float64) {
	for ; len(w.held) > 0 && w.held[0].time <= until; w.held = w.held[1:] {
		r := w.held[0]
		// The throttle at a fix between ticks is the one that the next tick says was in force.
		if i := slices.IndexFunc(w.held, func(h row) bool { return h.tick != nil }); i >= 0 {
			r.throttle = w.held[i].tick.Reading.Throttle
		}
		w.write(r)
	}
}

func (w *Writer) write(r row) {
	const batch = 32 << 10 // bytes
	if w.size+longestRow > w.folder.fileSize() {
		w.close()
	}
	if w.file == nil && !w.open(r.time) || r.time <= w.written {
		return
	}
	before := len(w.buffer)
	w.buffer = r.append(w.buffer)
	first := w.size == 0
	w.size, w.written = w.size+int64(len(w.buffer)-before), r.time
	switch {
	case first: // a power cut must not leave a file with no rows, which is no log
		w.size = int64(len(w.buffer))
		w.Sync()
	case len(w.buffer) >= batch:
		w.check(w.flush())
	}
}

func (w *Writer) open(t float64) bool {
	if w.err != nil && math.Abs(w.now-w.failedAt) < retryAfter {
		return false
	}
	file, mark, err := w.folder.create(t)
	if w.check(err); err != nil {
		return false
	}
	w.file, w.buffer, w.written = file, append(w.buffer, mark+header...), math.Inf(-1)
	return true
}

func (w *Writer) flush() error {
	n, err := w.file.Write(w.buffer)
	if int64(len(w.buffer)) == w.size && n < len(w.buffer) { // not even one row fitted
		err = errors.Join(err, os.Remove(w.file.Name()))
	}
	w.buffer = w.buffer[:0]
	return err
}

// check gives the file up after a failure, since nothing may follow a row that was cut short.
func (w *Writer) check(err error) {
	if w.err = err; err == nil {
		return
	}
	if w.failedAt = w.now; w.file != nil {
		_ = w.file.Close() // the first failure is the one to report
	}
	w.file, w.size = nil, 0
}

// Sync makes the rows safe from a power cut, except those that still wait for a fix.
func (w *Writer) Sync() {
	if w.file != nil {
		w.check(errors.Join(w.flush(), w.file.Sync()))
	}
}

// Cut writes every row and closes the file. The next tick starts another.
func (w *Writer) Cut() {
	w.release(math.Inf(1))
	w.close()
}

func (w *Writer) close() {
	if w.Sync(); w.file != nil {
		err := w.file.Close()
		w.file, w.size = nil, 0
		w.check(err)
	}
}
