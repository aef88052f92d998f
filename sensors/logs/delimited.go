package logs

import (
	"fmt"
	"slices"

	"roadforce/sensors/table"
)

// delimited is a log that is a table, with a column for each role.
type delimited struct {
	*Log
	header   []table.Column
	bindings []binding // in the order of their roles
	columns  [roleCount]table.Column
	order    dateOrder
	clock    clock // as the survey left it
}

func newDelimited(l *Log) (format, error) {
	d := &delimited{Log: l}
	r, err := d.open(nil)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if err := d.bind(r); err != nil {
		return nil, err
	}
	return d, d.settleDateOrder()
}

func (d *delimited) open(progress func(int64)) (*table.Reader, error) {
	r, err := table.Open(d.path, table.Format{Known: d.options.knownColumns, MaxBytes: MaxBytes, Progress: progress})
	if err == nil && (!d.unchanged(r.File) || d.header != nil && !slices.Equal(r.Columns, d.header)) {
		r.Close()
		return nil, d.changed()
	}
	return r, err
}

func (d *delimited) scan(p *pass, yield func(*row, int) bool) error {
	r, err := d.open(p.progress)
	if err != nil {
		return err
	}
	defer r.Close()
	c := clock{calendar: calendar{order: d.order}, unit: d.units[Time]}
	var values row
	empty := true
	for r.Next() {
		if r.CutShort() {
			p.cutShort = r.Line()
			break
		}
		values, empty = blank, false
		for _, b := range d.bindings {
			if b.role == Time {
				values[Time], err = c.read(r, b.index)
			} else {
				values[b.role], err = r.Number(b.index)
			}
			if err != nil {
				return err
			}
		}
		if p.surveys() {
			p.identity.addRow(r)
		}
		if !yield(&values, r.Line()) {
			return nil
		}
	}
	switch {
	case r.Err() != nil:
		return r.Err()
	case empty:
		return d.errorf(d.headerLine, "no rows under the header")
	case !c.started:
		return d.errorf(d.headerLine, "column %s has no times; choose another with %s", d.columns[Time], d.otherClocks())
	case p.surveys():
		d.clock = c
	}
	return nil
}

func (d *delimited) column(role Role) (table.Column, bool) { return d.columns[role], true }

func (*delimited) whyNo(role Role) string {
	if role == Lat {
		return "if it has them, name their columns with --column lat=NAME --column lon=NAME"
	}
	return fmt.Sprintf("if it has one, name its column with --column %s=NAME", role)
}
