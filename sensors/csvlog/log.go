// Package csvlog reads a vehicle's log, saved as delimited text, as sensor readings.
package csvlog

import (
	"errors"
	"io"
	"iter"

	"roadforce/sensors"
)

// Role is what a column of a log measures.
type Role int

// The roles.
const (
	Time Role = iota
	Lat
	Lon
	Speed
	Throttle
	Brake
	Power
	RPM
)

// Options settle what a log leaves open.
type Options struct {
	Columns  map[Role]string
	Units    map[Role]string
	Idle     sensors.Value
	Progress func(bytes int64)
}

// ParseOptions reads the values of the flags --column and --unit.
func ParseOptions(columns, units []string) (Options, error) { return Options{}, errors.ErrUnsupported }

// Log is a file that has been checked and understood.
type Log struct{}

// Open checks every row of a log.
func Open(path string, o Options) (*Log, error) { return nil, errors.ErrUnsupported }

// Has tells whether the log measures a role.
func (l *Log) Has(Role) bool { return false }

// Dated tells whether the log's times are Unix times.
func (l *Log) Dated() bool { return false }

// Digest identifies the log's content.
func (l *Log) Digest() [32]byte { return [32]byte{} }

// Notes says what was inferred.
func (l *Log) Notes() []string { return nil }

// Size is the file's length in bytes.
func (l *Log) Size() int64 { return 0 }

// WriteCSV prints the log as it was understood.
func (l *Log) WriteCSV(w io.Writer) error { return errors.ErrUnsupported }

// Readings returns the log as a vehicle would have sensed it.
func (l *Log) Readings() iter.Seq2[sensors.Reading, error] { return nil }
