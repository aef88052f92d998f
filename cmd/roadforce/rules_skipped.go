package main

import (
	"bytes"

	"roadforce/mechanisms/rules"
	"roadforce/sensors/table"
)

// skippedRows recovers the rows that a table.Reader passes over, since answers are matched to rows by their order.
// Those are rows with no value, and leading rows with no number, which it takes for units, with their repeats.
type skippedRows struct {
	t        *rulesTable
	lines    *table.Lines
	header   []byte
	headings []heading
	quoted   bool // the last line ended inside a cell
}

// heading is a row that the reader took for part of the header.
type heading struct {
	line      []byte
	cells     [][]byte
	situation rules.Situation
	units     bool // it has a word for a number, and so is no row
}

func newSkippedRows(t *rulesTable, lines *table.Lines, columns []placedColumn) *skippedRows {
	r := &skippedRows{t: t, lines: lines}
	for _, cell := range []func(table.Column) string{func(c table.Column) string { return c.Below }, func(c table.Column) string { return c.Source }} {
		h := heading{situation: rules.Situation{}}
		for _, c := range t.Columns {
			if cell(c) != "" {
				h.cells = append(h.cells, []byte(cell(c)))
			}
		}
		for _, c := range columns {
			if text := cell(t.Columns[c.at]); text != "" {
				h.situation[c.Name], h.units = rules.Word(undoubled(text)), h.units || c.Numeric
			}
		}
		if h.cells != nil {
			r.headings = append(r.headings, h)
		}
	}
	return r
}

// upTo calls each for the rows before a line that the reader has taken, or before the end if that is 0.
func (r *skippedRows) upTo(taken int, each func(rules.Situation)) error {
	for line, ok := r.lines.Next(); ok; line, ok = r.lines.Next() {
		number, text, odd := r.lines.Number(), bytes.TrimSpace(line), bytes.Count(line, []byte(`"`))%2 == 1
		switch {
		case number == taken:
			r.quoted = odd
			return nil
		case r.quoted:
			r.quoted = !odd
		case number == r.t.HeaderLine:
			r.header = bytes.Clone(text)
		case number < r.t.HeaderLine || len(text) == 0 || bytes.Equal(text, r.header):
		case text[0] == '#' && !bytes.HasPrefix(text, []byte("#N/A")) || text[0] == '`':
		default:
			r.recover(text, each)
		}
	}
	return r.lines.Err()
}

func (r *skippedRows) recover(line []byte, each func(rules.Situation)) {
	for i := range r.headings {
		// The headings come in order, so one whose line is not yet known is the next that has its cells.
		h := &r.headings[i]
		if h.line == nil && h.isIn(line) {
			h.line = bytes.Clone(line)
		}
		if !bytes.Equal(line, h.line) {
			continue
		}
		if h.units {
			r.t.note("units", r.lines.Number(), "the row has words and no numbers, and is taken as units")
		} else {
			each(h.situation)
		}
		return
	}
	r.t.note("empty", r.lines.Number(), "the row has no values; it and any like it get the last rule's action")
	each(nil)
}

func (h *heading) isIn(line []byte) (found bool) {
	for _, cell := range h.cells {
		if _, line, found = bytes.Cut(line, cell); !found {
			return false
		}
	}
	return true
}
