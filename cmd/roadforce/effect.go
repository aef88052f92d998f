package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"roadforce/mechanisms/causal"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/table"
)

// adjustTable applies the adjustment formula to a table, with the first of some sets that it has the columns for.
func adjustTable(path string, x, y []string, sets [][]string) (set []string, means map[string]float64, err error) {
	const maxBytes, maxCells = 1 << 30, 100_000
	if len(y) != 1 {
		return nil, nil, errors.New("--data needs one variable as --y")
	}
	find := func(columns []table.Column, names ...string) (found []int) {
		for _, name := range names {
			if i := slices.IndexFunc(columns, func(c table.Column) bool { return table.Key(c.Title) == table.Key(name) }); i >= 0 {
				found = append(found, i)
			}
		}
		return found
	}
	both := slices.Concat(x, y)
	rows, err := table.Open(path, table.Format{
		MaxBytes: maxBytes,
		Known:    func(columns []table.Column) int { return len(find(columns, both...)) },
		// A row that names a treatment is a case, and is refused if its outcome is no number.
		IsUnits: func(columns []table.Column) bool {
			return !slices.ContainsFunc(x, func(name string) bool { return hasBelow(columns, name) })
		},
	})
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	usable := slices.IndexFunc(sets, func(set []string) bool {
		return len(find(rows.Columns, slices.Concat(both, set)...)) == len(both)+len(set)
	})
	if usable < 0 {
		return nil, nil, rows.Errorf(rows.HeaderLine, "the table needs the columns %s, and has %s", listed(slices.Concat(both, sets[0])), table.Titles(rows.Columns))
	}
	words := func(columns []int) string {
		var values []string
		for _, column := range columns {
			text, failed := rows.Text(column)
			if failed == nil && len(text) == 0 {
				failed = rows.Errorf(rows.Line(), "%s is empty", rows.Columns[column])
			}
			values, err = append(values, vehicle.Word(string(text))), errors.Join(err, failed)
		}
		return strings.Join(values, ", ")
	}
	number := func(columns []int) float64 {
		if len(columns) == 0 {
			return 1
		}
		n, failed := rows.Number(columns[0])
		if failed == nil && math.IsNaN(n) {
			failed = rows.Errorf(rows.Line(), "%s is empty", rows.Columns[columns[0]])
		}
		err = errors.Join(err, failed)
		return n
	}
	treatment, stratum, outcome, count := find(rows.Columns, x...), find(rows.Columns, sets[usable]...), find(rows.Columns, y...), find(rows.Columns, "count")
	cells := map[string]causal.Case{}
	for err == nil && rows.Next() {
		if rows.Empty() {
			continue
		}
		c := causal.Case{Treatment: words(treatment), Stratum: words(stratum), Outcome: number(outcome), Count: number(count)}
		key := fmt.Sprintf("%q%q", c.Treatment, c.Stratum)
		if old := cells[key]; c.Count < 0 || len(cells) == maxCells {
			err = rows.Errorf(rows.Line(), "a count may not be negative, nor the table have %d combinations of values", maxCells)
		} else if total := old.Count + c.Count; total > 0 {
			c.Outcome, c.Count = old.Outcome+(c.Outcome-old.Outcome)*c.Count/total, total
			cells[key] = c
		}
	}
	if err = errors.Join(err, rows.Err()); err != nil {
		return nil, nil, err
	}
	var cases []causal.Case
	for _, key := range slices.Sorted(maps.Keys(cells)) {
		cases = append(cases, cells[key])
	}
	means, err = causal.Adjusted(cases)
	return sets[usable], means, err
}
