package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"roadforce/mechanisms/rules"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/table"
)

// maxRulesTableBytes is room for the most values that a History takes, at 20 bytes each.
const maxRulesTableBytes = 1 << 30

// contextColumn is a column that rules may test. A numeric one may hold some words as well.
type contextColumn struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric"`
}

// rulesTable reads episodes or situations.
type rulesTable struct {
	*table.Reader
	// index finds a column by its key.
	index map[string]int
	bar   *progress
	log   io.Writer
	noted map[string]bool
}

func columnKey(title string) string { return table.Key(vehicle.Word(title)) }

// openRulesTable takes for the header the line that has the most of some titles.
func openRulesTable(path string, titles []string, isUnits func([]table.Column) bool, log io.Writer) (*rulesTable, error) {
	t := &rulesTable{index: map[string]int{}, bar: newProgress("reading", sizeOf(path)), log: log, noted: map[string]bool{}}
	wanted := map[string]bool{}
	for _, title := range titles {
		wanted[columnKey(title)] = true
	}
	known := func(columns []table.Column) int {
		return len(slices.DeleteFunc(slices.Clone(columns), func(c table.Column) bool { return !wanted[columnKey(c.Title)] }))
	}
	var err error
	if t.Reader, err = table.Open(path, table.Format{MaxBytes: maxRulesTableBytes, Known: known, IsUnits: isUnits, Progress: t.bar.add}); err != nil {
		return nil, err
	}
	for i, c := range t.Columns {
		key := columnKey(c.Title)
		if first, twice := t.index[key]; twice && key != "" {
			t.close()
			return nil, t.Errorf(t.HeaderLine, "the columns %s and %s have the same name, but for case and punctuation", t.Columns[first], c)
		}
		t.index[key] = i
	}
	return t, nil
}

func (t *rulesTable) close() {
	t.bar.clear()
	t.Close()
}

// note tells of something that was read in a way that may surprise, once for each topic.
func (t *rulesTable) note(topic string, line int, format string, args ...any) {
	if !t.noted[topic] {
		t.noted[topic] = true
		t.bar.clear()
		fmt.Fprintln(t.log, t.Errorf(line, format, args...))
	}
}

// noteUnits tells of a row that was taken for units, since it may have been meant as data.
func (t *rulesTable) noteUnits() {
	if i := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Below != "" }); i >= 0 {
		t.note("units", t.HeaderLine, "the row with %.40q under this header has no numbers, and is taken as units", t.Columns[i].Below)
	}
}

// hasBelow tells whether a supposed row of units has something in a column.
func hasBelow(columns []table.Column, title string) bool {
	key := columnKey(title)
	return slices.ContainsFunc(columns, func(c table.Column) bool { return c.Below != "" && columnKey(c.Title) == key })
}

// word returns a cell as it was typed.
func (t *rulesTable) word(text []byte) (string, error) {
	if !utf8.Valid(text) {
		return "", t.Errorf(t.Line(), "%.40q is not UTF-8; save the table as CSV in UTF-8", text)
	}
	return strings.ReplaceAll(string(text), `""`, `"`), nil
}

// placedColumn is a context column, and where it is in a table.
type placedColumn struct {
	contextColumn
	at int
}

// situation fills one from the current row.
func (t *rulesTable) situation(s rules.Situation, columns []placedColumn) error {
	clear(s)
	for _, c := range columns {
		text, err := t.Text(c.at)
		if err != nil {
			return err
		} else if len(text) == 0 {
			continue
		}
		if c.Numeric {
			x, err := t.Parse(text)
			if err == nil {
				s[c.Name] = rules.Number(x)
				continue
			}
			t.note("word in "+c.Name, t.Line(), "%.40q in column %s %w; it and any like it are taken as words, and meet no bound", text, t.Columns[c.at], err)
		}
		word, err := t.word(text)
		if err != nil {
			return err
		}
		s[c.Name] = rules.Word(norm.NFKC.String(word))
	}
	return nil
}
