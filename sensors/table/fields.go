package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// maxQuotedLines is room for a note in a spreadsheet's cell, and stops a stray
// quote from swallowing the file.
const maxQuotedLines = 50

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
