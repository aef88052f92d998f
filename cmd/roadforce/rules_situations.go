package main

import (
	"io"
	"slices"

	"roadforce/mechanisms/rules"
	"roadforce/sensors/table"
)

// readSituations calls each for every row of a table, in order. The situation is only lent.
func readSituations(path string, file *rulesFile, log io.Writer, each func(rules.Situation)) error {
	titles := slices.Clone(episodeTitles)
	for _, c := range file.Columns {
		titles = append(titles, c.Name)
	}
	t, err := openRulesTable(path, titles, file.isUnits, log)
	if err != nil {
		return err
	}
	defer t.close()
	columns, err := t.place(file)
	if err != nil {
		return err
	}
	t.noteUnits()
	s := rules.Situation{}
	for rows := 1; t.Next(); rows++ {
		if rows > rules.MaxEpisodes {
			return t.Errorf(t.Line(), "more than %d rows", rules.MaxEpisodes)
		} else if err := t.situation(s, columns); err != nil {
			return err
		} else if t.Empty() {
			t.note("empty", t.Line(), "the row has no values; it and any like it get the last rule's action")
		}
		each(s)
	}
	return t.Err()
}

// isUnits accepts a row that has a word for a number, and nothing where words belong.
func (f *rulesFile) isUnits(columns []table.Column) bool {
	has := func(numeric bool) bool {
		return slices.ContainsFunc(f.Columns, func(c contextColumn) bool { return c.Numeric == numeric && hasBelow(columns, c.Name) })
	}
	return has(true) && !has(false)
}

// place finds the columns that the rules were learnt from. One that is absent is missing in every row.
func (t *rulesTable) place(file *rulesFile) (columns []placedColumn, err error) {
	var absent []table.Column
	for _, c := range file.Columns {
		tests := func(r rules.Rule) bool {
			return slices.ContainsFunc(r.Condition, func(term rules.Term) bool { return term.Name == c.Name })
		}
		if at, found := t.index[columnKey(c.Name)]; found {
			columns = append(columns, placedColumn{c, at})
		} else if slices.ContainsFunc(file.Rules, tests) {
			absent = append(absent, table.Column{Title: c.Name})
		}
	}
	if absent != nil && columns == nil {
		return nil, t.Errorf(t.HeaderLine, "the rules test %s, and the table has %s", table.Titles(absent), table.Titles(t.Columns))
	} else if absent != nil {
		t.note("absent", t.HeaderLine, "the table has no %s; rules that test that will not match", table.Titles(absent))
	}
	return columns, nil
}
