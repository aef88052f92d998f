package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// headLines is how far down the header may be. Apps put a few dozen lines above it.
const headLines = 200

// Separators are the characters that may divide fields.
const Separators = ",;\t|"

// Column is one heading of a table.
type Column struct {
	Title string
	// Below is what a row of units under the header says, if there is one.
	Below string
	// Source is what a further row says, such as which device the column comes from.
	Source string
}

// String returns the title in quotes, cut to a length that suits a message.
func (c Column) String() string {
	if c.Source != "" {
		return fmt.Sprintf("%.60q from %.30q", c.Title, c.Source)
	}
	return fmt.Sprintf("%.60q", c.Title)
}

// Titles lists the first few dozen columns for a message.
func Titles(columns []Column) string {
	const most = 40
	var titles []string
	for _, c := range columns[:min(most, len(columns))] {
		titles = append(titles, c.String())
	}
	if len(columns) > most {
		titles = append(titles, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return strings.Join(titles, ", ")
}

// candidate is one line of the head, split by one separator.
type candidate struct {
	index     int
	separator byte
	columns   []Column
	score     float64
}

func (c candidate) beats(other candidate) bool {
	return cmp.Or(cmp.Compare(c.score, other.score), cmp.Compare(len(c.columns), len(other.columns))) > 0
}

func (r *Reader) readHeader(f Format) error {
	head := r.lines.Head()
	if err := r.lines.Err(); err != nil {
		return err
	}
	if i := slices.IndexFunc(head, func(line []byte) bool { return bytes.IndexByte(line, 0) >= 0 }); i >= 0 {
		return r.Errorf(i+1, "this is not text; unpack the file, or save it as CSV in UTF-8")
	}
	best := findHeader(head, f.Known)
	if best.columns == nil {
		return r.Errorf(1, "the file is empty, or has no header")
	}
	r.Columns, r.HeaderLine, r.separator = best.columns, best.index+1, best.separator
	r.headings = [][]byte{head[best.index]}
	r.lines.skip(r.HeaderLine)

	rows := 0
	for _, line := range head[r.HeaderLine:] {
		fields, err := split(nil, line, r.separator)
		if err != nil || isComment(line) || isEmpty(fields) {
			continue
		}
		// Units, and then sources, come straight under the header or not at all.
		if rows++; rows == len(r.headings) && rows <= 2 && !slices.ContainsFunc(fields, isData) && !bytes.Equal(line, r.headings[0]) {
			columns := slices.Clone(r.Columns)
			for i, text := range fields[:min(len(fields), len(r.Columns))] {
				if c := &columns[i]; !isMissing(text) {
					*[]*string{&c.Below, &c.Source}[rows-1] = string(text)
				}
			}
			if f.IsUnits == nil || rows == 1 && f.IsUnits(columns) {
				r.Columns, r.headings = columns, append(r.headings, line)
			}
		}
		r.marks.observe(fields)
	}
	return nil
}

// findHeader returns the first of the lines with the most known columns. If none is
// known that is the widest line, whose titles the caller can then show.
func findHeader(head [][]byte, known func([]Column) int) (best candidate) {
	var fields [][]byte
	for i, line := range head {
		// Once rows have begun under a header, a later one is not the first.
		if row, _ := split(nil, line, best.separator); best.score >= 2 && len(row) == len(best.columns) && !isEmpty(row) &&
			!slices.ContainsFunc(row, func(field []byte) bool { return !isData(field) && !isMissing(field) }) {
			break
		}
		comment := isComment(line)
		if comment {
			line = bytes.TrimLeft(line, "# ")
		}
		for _, separator := range []byte(Separators) {
			var err error
			if fields, err = split(fields[:0], line, separator); err != nil || filled(fields) == 0 {
				continue
			}
			c := candidate{index: i, separator: separator, columns: make([]Column, filled(fields))}
			for j := range c.columns {
				c.columns[j].Title = string(fields[j])
			}
			c.score = float64(known(c.columns))
			if comment {
				// NumPy writes its header as a comment. Such a line beats a title that
				// happens to hold one known word, but never a real header.
				c.score = min(c.score-1, 1.5)
			}
			if c.beats(best) {
				best = c
			}
		}
	}
	return best
}

var (
	startsAsData = regexp.MustCompile(`^[-+−]?[.,]?\d+($|[^\d/-]|[/-]\w+[/-])`)
	numbered     = regexp.MustCompile(`^\d+: *\pL`)
)

// isData matches the start of a number, a date or a time, but not the units 1/min and 0-1, or the source 100: gps.
func isData(field []byte) bool { return startsAsData.Match(field) && !numbered.Match(field) }
