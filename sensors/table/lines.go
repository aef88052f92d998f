package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// Lines steps through the lines of a text file, and can look ahead at the first of them.
type Lines struct {
	// File describes the file as it was when it was opened.
	File fs.FileInfo

	path    string
	file    *os.File
	scanner *bufio.Scanner
	ahead   [][]byte // scanned, but not yet handed out
	number  int      // of the line last handed out
	scanned int
	unended int // the number of a last line that has no line end
}

// OpenLines opens a file of up to maxBytes. It calls progress, if that is set, with the bytes
// consumed since the last call. The caller must Close the Lines.
func OpenLines(path string, maxBytes int64, progress func(bytes int64)) (*Lines, error) {
	// Opening a named pipe would block, so look first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%s: the file has %d bytes, and the limit is %d MiB", path, info.Size(), maxBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	source := io.LimitReader(file, info.Size())
	if progress != nil {
		source = io.TeeReader(source, counter(progress))
	}
	l := &Lines{File: info, path: path, file: file}
	l.scanner = bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(source, bufferSize), unicode.BOMOverride(transform.Nop)))
	l.scanner.Buffer(make([]byte, bufferSize), MaxLine)
	l.scanner.Split(l.cut)
	return l, nil
}

type counter func(bytes int64)

func (c counter) Write(p []byte) (int, error) {
	c(int64(len(p)))
	return len(p), nil
}

// Close releases the file.
func (l *Lines) Close() error { return l.file.Close() }

// cut is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func (l *Lines) cut(data []byte, atEOF bool) (advance int, line []byte, err error) {
	line, _, ended := bytes.Cut(data, []byte{'\n'})
	advance = len(line) + 1
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		if cr < len(line)-1 {
			advance, ended = cr+1, true
		}
		line = line[:cr]
	}
	if !ended {
		if !atEOF || len(data) == 0 {
			return 0, nil, nil
		}
		if advance = len(data); len(line) == len(data) {
			l.unended = l.scanned + 1
		}
	}
	l.scanned++
	// Files that were joined end to end have a byte-order mark at each seam.
	return advance, bytes.TrimPrefix(line, []byte("\ufeff")), nil
}

// Head returns the lines among which a header may be, and no more than about MaxLine bytes, without consuming them.
func (l *Lines) Head() [][]byte {
	for size := 0; len(l.ahead) < headLines && size < MaxLine && l.scanner.Scan(); size += len(l.scanner.Bytes()) {
		l.ahead = append(l.ahead, bytes.Clone(l.scanner.Bytes()))
	}
	return l.ahead
}

// skip consumes n of the lines that Head returned.
func (l *Lines) skip(n int) { l.ahead, l.number = l.ahead[n:], l.number+n }

// Next returns a line that is valid until the next call. It returns false at the end, or at
// a fault, which Err reports.
func (l *Lines) Next() ([]byte, bool) {
	if len(l.ahead) > 0 {
		line := l.ahead[0]
		l.skip(1)
		return line, true
	}
	// After a fault, a Scanner hands out what is left in its buffer as if it were a line.
	if l.scanner.Err() != nil || !l.scanner.Scan() {
		return nil, false
	}
	l.number++
	return l.scanner.Bytes(), true
}

// Number is that of the line that Next last returned, from 1.
func (l *Lines) Number() int { return l.number }

// Unended tells whether the file ends in that line, with no line end.
func (l *Lines) Unended() bool { return l.number == l.unended }

// Err returns the fault that stopped Next or Head, if any.
func (l *Lines) Err() error {
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return l.errorf(l.scanned+1, "the line is longer than %d MiB", MaxLine>>20)
	case err != nil:
		return l.errorf(l.scanned+1, "%w", err)
	}
	return nil
}

func (l *Lines) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", l.path, line, fmt.Errorf(format, args...))
}
