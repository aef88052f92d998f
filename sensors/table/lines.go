package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

const (
	bufferSize = 64 << 10
	// maxQuotedLines is room for a note in a spreadsheet's cell, and stops a stray
	// quote from swallowing the file.
	maxQuotedLines = 50
)

// lines yields the lines of a text, and can look ahead at the first of them.
type lines struct {
	scanner *bufio.Scanner
	ahead   [][]byte // scanned, but not yet handed out
	number  int      // of the line last handed out
	scanned int
	unended int // the number of a last line that has no line end
}

func (l *lines) open(text io.Reader) {
	l.scanner = bufio.NewScanner(text)
	l.scanner.Buffer(make([]byte, bufferSize), MaxLine)
	l.scanner.Split(l.cut)
}

// cut is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func (l *lines) cut(data []byte, atEOF bool) (advance int, line []byte, err error) {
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

// peek returns up to n lines, and no more than about MaxLine bytes, without consuming them.
func (l *lines) peek(n int) [][]byte {
	for size := 0; len(l.ahead) < n && size < MaxLine && l.scanner.Scan(); size += len(l.scanner.Bytes()) {
		l.ahead = append(l.ahead, bytes.Clone(l.scanner.Bytes()))
	}
	return l.ahead
}

// skip consumes n of the lines that peek returned.
func (l *lines) skip(n int) { l.ahead, l.number = l.ahead[n:], l.number+n }

// next returns a line that is valid until the next call.
func (l *lines) next() ([]byte, bool) {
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

var spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)

// isComment also accepts the fence round text that was copied from Markdown.
func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) > 0 && (line[0] == '#' && !spreadsheetError.Match(line) || bytes.HasPrefix(line, []byte("```")))
}

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New("text follows a closing quote")
	errTooWide    = fmt.Errorf("more than %d columns", MaxColumns)
)

// split appends the fields of a line, without their quotes and spaces. It stands in
// for encoding/csv, which allocates for every row and refuses spaces round quotes.
func split(fields [][]byte, line []byte, separator byte) ([][]byte, error) {
	for len(fields) < MaxColumns {
		end := fieldEnd(line, separator)
		field := bytes.TrimSpace(line[:end])
		if len(field) > 0 && field[0] == '"' {
			var closed bool
			if field, line, closed = unquote(line); !closed {
				return fields, errOpenQuote
			}
			if end = fieldEnd(line, separator); len(bytes.TrimSpace(line[:end])) > 0 {
				return fields, errAfterQuote
			}
		}
		if fields = append(fields, field); end == len(line) {
			return fields, nil
		}
		line = line[end+1:]
	}
	return fields, errTooWide
}

func fieldEnd(line []byte, separator byte) int {
	if i := bytes.IndexByte(line, separator); i >= 0 {
		return i
	}
	return len(line)
}

// unquote returns what is inside the first pair of quotes, and what follows it.
// Doubled quotes stay doubled, since no number or time holds one.
func unquote(line []byte) (inside, rest []byte, closed bool) {
	_, line, _ = bytes.Cut(line, []byte{'"'})
	for i := 0; i < len(line); i++ {
		if line[i] != '"' {
			continue
		}
		if i++; i == len(line) || line[i] != '"' {
			return bytes.TrimSpace(line[:i-1]), line[i:], true
		}
	}
	return nil, nil, false
}

// filled counts the fields up to the last that is not empty.
func filled(fields [][]byte) int {
	n := len(fields)
	for n > 0 && len(fields[n-1]) == 0 {
		n--
	}
	return n
}
