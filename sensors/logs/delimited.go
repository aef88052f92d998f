package logs

import (
	"fmt"
	"slices"

	"roadforce/sensors/table"
)

// delimited is a log that is a table, with a column for each role.
type delimited struct {
	*Log
	written    []table.Column // the header in the file
	long       *longForm      // nil unless each row holds one signal
	header     []table.Column // with a column for each signal
	empty      map[int]bool   // columns that are passed over
	passedOver []string       // the notes on those
	bindings   []binding      // in the order of their roles
	columns    [roleCount]table.Column
	order      dateOrder
	clock      clock // as the survey left it
}

func newDelimited(l *Log) (format, error) {
	d := &delimited{Log: l, empty: map[int]bool{}}
	r, err := d.open(nil)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	d.written, d.header, d.headerLine = r.Columns, r.Columns, r.HeaderLine
	if form, long := findLongForm(r.Columns); long {
		d.long = &form
		if d.header, err = form.widen(r); err != nil {
			return nil, err
		}
	}
	if err := d.bind(); err != nil {
		return nil, err
	}
	return d, d.settleDateOrder()
}

func (d *delimited) open(progress func(int64)) (*table.Reader, error) {
	r, err := table.Open(d.path, table.Format{Known: d.options.knownColumns, MaxBytes: MaxBytes, Progress: progress})
	if err == nil && (!d.unchanged(r.File) || d.written != nil && !slices.Equal(r.Columns, d.written)) {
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
	if d.long != nil {
		var flush func()
		yield, flush = gather(yield)
		defer flush()
	}
	for r.Next() {
		if r.CutShort() {
			p.cutShort = r.Line()
			break
		}
		values, empty = blank, false
		for _, b := range d.bindings {
			switch {
			case b.role == Time:
				values[Time], err = c.read(r, b.index)
			case b.index < len(d.written):
				values[b.role], err = r.Number(b.index)
			case d.long.holds(r, d.header[b.index]):
				values[b.role], err = r.Number(d.long.value)
			}
			if err != nil {
				return d.explain(r, err)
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
		return d.explain(r, r.Err())
	case empty:
		return d.errorf(d.headerLine, "no rows under the header")
	case !c.started:
		return d.errorf(d.headerLine, "column %s has no times; choose another with %s", d.columns[Time], d.otherClocks())
	case p.surveys():
		d.clock = c
	}
	return nil
}

// explain gives the true cause of a fault in a row that is itself a header.
func (d *delimited) explain(r *table.Reader, fault error) error {
	if d.options.knownColumns(r.AsHeader()) > 1 {
		return d.errorf(r.Line(), "another header begins here, with other columns than that on line %d; split the file here", d.headerLine)
	}
	return fault
}

func (d *delimited) column(role Role) (table.Column, bool) { return d.columns[role], true }

func (d *delimited) whyNo(role Role) string {
	if d.bound(role) {
		return fmt.Sprintf("column %s has no value in any row", d.columns[role])
	}
	if role == Lat {
		return "if it has them, name their columns with --column lat=NAME --column lon=NAME"
	}
	return fmt.Sprintf("if it has one, name its column with --column %s=NAME", role)
}
