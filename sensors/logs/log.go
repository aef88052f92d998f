// Package logs reads a vehicle's log, saved as delimited text, as sensor readings.
//
// Open makes one pass that checks every row and works out what the header leaves
// unsaid: units, the idle throttle, and which signals are held between refreshes.
// Later passes apply what it found. None holds more than a few seconds of the log.
package logs

import (
	"fmt"
	"io/fs"
	"slices"

	"roadforce/sensors/table"
)

// Log is a file that has been checked and understood. It holds nothing open, and
// reading it fails only if the file has changed since.
type Log struct {
	path    string
	options Options
	file    fs.FileInfo

	header     []table.Column
	headerLine int
	bindings   []binding // in the order of their roles
	columns    [roleCount]table.Column
	units      [roleCount]table.Unit
	order      dateOrder

	logged           [roleCount]bool // the role has a value in some row
	rhythms          [roleCount]rhythm
	idle             float64
	brakeHidden      bool
	dated            bool
	digest, identity [32]byte
	notes            []string
}

// Open checks every row of the log at path, which needs a time and one other role.
func Open(path string, o Options) (*Log, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	l := &Log{path: path, options: o}
	r, err := l.open(o.Progress)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if err := l.bind(r); err != nil {
		return nil, err
	}
	if err := l.settleDateOrder(); err != nil {
		return nil, err
	}
	s, err := l.survey(l.scan(r))
	if err != nil {
		return nil, err
	}
	if err := l.conclude(s); err != nil {
		return nil, err
	}
	return l, nil
}

// Has tells whether some row has a value for the role. A log with positions always has
// a Speed, since Readings can derive it.
func (l *Log) Has(role Role) bool { return l.logged[role] || role == Speed && l.logged[Lat] }

// Dated tells whether times are Unix times, and not counted from a start of the log's own.
func (l *Log) Dated() bool { return l.dated }

// Identity is the same for the same recording, whatever the file is called, however it is
// laid out, and whichever columns and units it is read with.
func (l *Log) Identity() [32]byte { return l.identity }

// Digest is the same for logs that are understood in the same way: the same numbers in the
// same roles and units, with the same idle.
func (l *Log) Digest() [32]byte { return l.digest }

// Notes says what was inferred, in a line each that starts with the file's path.
func (l *Log) Notes() []string { return slices.Clone(l.notes) }

// Size is the file's length in bytes, which is what Options.Progress adds up to in one pass.
func (l *Log) Size() int64 { return l.file.Size() }

func (l *Log) notef(format string, args ...any) {
	l.notes = append(l.notes, l.path+": "+fmt.Sprintf(format, args...))
}

func (l *Log) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.path, line, fmt.Errorf(format, args...))
}
