package logs

import (
	"slices"

	"roadforce/sensors/table"
)

// longForm is a table in which each row holds one signal. It has the columns of the signal's name, its
// value and its unit; the last is -1 if there is none.
type longForm struct{ name, value, unit int }

var (
	signalNames  = []string{"pid", "signal", "signalname", "channel", "parameter", "sensor", "name"}
	signalValues = []string{"value", "val", "physicalvalue"}
	signalUnits  = []string{"units", "unit"}
)

func findLongForm(columns []table.Column) (f longForm, found bool) {
	among := func(names []string) int {
		return slices.IndexFunc(columns, func(c table.Column) bool { return slices.Contains(names, table.Key(c.Title)) })
	}
	if f.value = among(signalValues); f.value < 0 {
		return f, false
	}
	f.name, f.unit = among(signalNames), among(signalUnits)
	return f, f.name >= 0
}

// widen reads the whole table, and returns its header with a further column for each signal in each of its units.
func (f *longForm) widen(r *table.Reader) ([]table.Column, error) {
	header, seen := slices.Clone(r.Columns), map[string]bool{}
	var key []byte
	for r.Next() && !r.CutShort() {
		name, unit := f.signal(r)
		if key = append(append(append(key[:0], name...), 0), unit...); seen[string(key)] {
			continue
		}
		if len(header) == table.MaxColumns {
			return nil, r.Errorf(r.Line(), "more than %d signals", table.MaxColumns)
		}
		header, seen[string(key)] = append(header, table.Column{Title: string(name), Below: string(unit)}), true
	}
	return header, r.Err()
}

func (f *longForm) signal(r *table.Reader) (name, unit []byte) {
	name, _ = r.Text(f.name) // a row that is too short holds no signal
	if f.unit >= 0 {
		unit, _ = r.Text(f.unit)
	}
	return name, unit
}

// holds tells whether the current row is of a column that widen made.
func (f *longForm) holds(r *table.Reader, c table.Column) bool {
	name, unit := f.signal(r)
	return string(name) == c.Title && string(unit) == c.Below
}

// gather joins the rows of one time, and leaves out those with nothing but a time.
func gather(yield func(*row, int) bool) (add func(*row, int) bool, flush func()) {
	pending, pendingLine, more := blank, 0, true
	flush = func() {
		if more && slices.ContainsFunc(pending[Time+1:], known) {
			more = yield(&pending, pendingLine)
		}
		pending = blank
	}
	return func(r *row, line int) bool {
		if r[Time] != pending[Time] {
			flush()
			pendingLine = line
		}
		for role, v := range r {
			if known(v) {
				pending[role] = v
			}
		}
		return more
	}, flush
}
