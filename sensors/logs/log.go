// Package logs reads a vehicle's log as sensor readings. Delimited text, NMEA 0183 and
// candump are formats that each give rows, and all that follows is the same for them.
//
// Open makes one pass that checks every row and works out what the format leaves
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
	format  format

	headerLine int // 0 if the format has none
	units      [roleCount]table.Unit

	logged           [roleCount]bool // the role has a value in some row
	rhythms          [roleCount]rhythm
	idle             float64
	signed           bool // the throttle runs from -1 to 1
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
	var err error
	if l.format, err = l.recognise(); err != nil {
		return nil, err
	}
	s, err := l.survey()
	for d, again := l.format.(*delimited); err == nil && again; {
		if again, err = d.reconsider(s); again && err == nil {
			s, err = l.survey()
		}
	}
	if err != nil {
		return nil, err
	}
	if err := l.conclude(s); err != nil {
		return nil, err
	}
	return l, nil
}

// Has tells whether some row has a value for the role. Without a Speed, Readings derives one
// from the positions.
func (l *Log) Has(role Role) bool { return l.logged[role] }

// WhyNo says why the log has no value for a role, or how to give it one. Lat stands
// for the position. Other roles that would do instead are offered where the log could have them.
func (l *Log) WhyNo(role Role, instead ...Role) string {
	if l.options.omits(role) {
		return fmt.Sprintf("--column %s= leaves it out", role)
	}
	why := l.format.whyNo(role)
	if _, columns := l.format.(*delimited); columns {
		for _, other := range instead {
			why = fmt.Sprintf("%s or --column %s=NAME", why, other)
		}
	}
	return why
}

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

func (l *Log) notef(format string, args ...any) {
	l.notes = append(l.notes, l.path+": "+fmt.Sprintf(format, args...))
}

// errorf takes line 0 for a fault of the whole file.
func (l *Log) errorf(line int, format string, args ...any) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", l.path, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s:%d: %w", l.path, line, fmt.Errorf(format, args...))
}
