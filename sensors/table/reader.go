// Package table streams the rows of delimited text as people save and type it: with
// any common separator, line end and decimal mark, and with titles, comments and empty
// rows strewn about. Its errors read "path:line: cause".
package table

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
)

// Limits, far above the few hundred columns of a phone app that logs every signal.
const (
	MaxLine    = 1 << 20 // bytes
	MaxColumns = 4096
)

// Format says what kind of table to expect.
type Format struct {
	// Known counts the columns that the caller recognises in a line. The line near the
	// top in which it finds the most is the header.
	Known func([]Column) int
	// IsUnits, if set, marks a table whose rows need hold no number. Next then yields every row, even an Empty one.
	// If the first with a value has no number, IsUnits sees it as the columns' Below, and tells whether it is units.
	IsUnits func([]Column) bool
	// MaxBytes is the size of the largest file to accept.
	MaxBytes int64
	// Progress, if set, is called with the bytes consumed since its last call.
	Progress func(bytes int64)
}

// Reader steps through the data rows of a file, in memory that does not grow with it.
type Reader struct {
	// Columns is the header, which is on line HeaderLine.
	Columns    []Column
	HeaderLine int
	// File describes the file as it was when it was opened.
	File fs.FileInfo

	lines     *Lines
	separator byte
	marks     marks
	everyRow  bool
	headings  [][]byte // the header's lines, which may recur
	line      int
	fields    [][]byte
	err       error
}

// Open finds the header of the file at path. The caller must Close the Reader.
func Open(path string, f Format) (*Reader, error) {
	text, err := OpenLines(path, f.MaxBytes, f.Progress)
	if err != nil {
		return nil, err
	}
	r := &Reader{File: text.File, lines: text, everyRow: f.IsUnits != nil}
	if err := r.readHeader(f); err != nil {
		text.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() error { return r.lines.Close() }

// Next moves to the next data row. It returns false at the end, or at a fault, which Err reports.
func (r *Reader) Next() bool {
	for r.err == nil {
		text, ok := r.lines.Next()
		if !ok {
			r.err = r.lines.Err()
			break
		}
		if isComment(text) || slices.ContainsFunc(r.headings, func(h []byte) bool { return bytes.Equal(h, text) }) {
			continue
		}
		r.line = r.lines.number
		if r.err = r.splitRow(text); r.err != nil {
			break
		}
		// A line of tabs is a row of empty cells where tabs divide them, and otherwise is blank.
		if !r.Empty() || r.everyRow && (len(r.fields) > 1 || len(bytes.TrimSpace(text)) > 0) {
			return true
		}
	}
	return false
}

// Empty tells whether every value of the current row is missing. Such a row may be short of fields.
func (r *Reader) Empty() bool { return isEmpty(r.fields) }

// splitRow takes in further lines while a quoted field is open.
func (r *Reader) splitRow(text []byte) (err error) {
	r.fields, err = split(r.fields[:0], text, r.separator)
	if errors.Is(err, errOpenQuote) {
		text = bytes.Clone(text)
	}
	for errors.Is(err, errOpenQuote) && r.lines.number-r.line < maxQuotedLines && len(text) < MaxLine {
		more, ok := r.lines.Next()
		if !ok {
			break
		}
		text = append(append(text, ' '), more...)
		r.fields, err = split(r.fields[:0], text, r.separator)
	}
	if err != nil {
		return r.Errorf(r.line, "%w", err)
	}
	if n := filled(r.fields); n > len(r.Columns) {
		return r.Errorf(r.line, "%d fields under a header of %d; a value that holds a %q needs quotes", n, len(r.Columns), r.separator)
	}
	return nil
}

// Err returns the fault that stopped Next, if any.
func (r *Reader) Err() error { return r.err }

// Line is the number of the line on which the current row starts, from 1.
func (r *Reader) Line() int { return r.line }

// CutShort tells whether the file ends in the middle of the current row, as when a
// logger loses power.
func (r *Reader) CutShort() bool {
	return len(r.fields) < len(r.Columns) && r.line == r.lines.unended
}

// Text returns a field of the current row without its quotes and spaces, or nothing if
// its value is missing. It is valid until the next call of Next.
func (r *Reader) Text(column int) ([]byte, error) {
	if column >= len(r.fields) && !r.Empty() {
		return nil, r.Errorf(r.line, "the row has %d fields, and %s is field %d", len(r.fields), r.Columns[column], column+1)
	}
	if column >= len(r.fields) || isMissing(r.fields[column]) {
		return nil, nil
	}
	return r.fields[column], nil
}

// AsHeader returns the current row as if it were one.
func (r *Reader) AsHeader() []Column {
	columns := make([]Column, len(r.fields))
	for i, field := range r.fields {
		columns[i].Title = string(field)
	}
	return columns
}

// Errorf returns an error that names the file and a line of it.
func (r *Reader) Errorf(line int, format string, args ...any) error {
	return r.lines.errorf(line, format, args...)
}
