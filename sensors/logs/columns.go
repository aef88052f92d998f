package logs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"roadforce/sensors/table"
)

// binding ties a role to a column of the file.
type binding struct {
	role  Role
	index int
}

// candidates returns the columns that could play a role, the likeliest first, and
// whether the first two are equally likely.
func (o Options) candidates(role Role, columns []table.Column) (found []int, tie bool) {
	title, given := o.Columns[role]
	if !given {
		return roles[role].Find(columns)
	}
	for _, same := range []func(string) bool{
		func(t string) bool { return t == title },
		func(t string) bool { return table.Key(t) == table.Key(title) },
	} {
		for i, c := range columns {
			if title != "" && same(c.Title) {
				found = append(found, i)
			}
		}
		if found != nil {
			return found, len(found) > 1
		}
	}
	return nil, false
}

func (o Options) knownColumns(columns []table.Column) (n int) {
	for role := range roleCount {
		found, _ := o.candidates(role, columns)
		n += min(len(found), 1)
	}
	return n
}

// bind finds each role's column, and its unit if one is stated.
func (l *Log) bind(r *table.Reader) error {
	l.header, l.headerLine = r.Columns, r.HeaderLine
	// Flags go first, so that a column which one of them takes plays no other role.
	for _, flagged := range []bool{true, false} {
		for role := range roleCount {
			if _, given := l.options.Columns[role]; given != flagged {
				continue
			}
			if err := l.bindRole(role); err != nil {
				return l.errorf(l.headerLine, "%w", err)
			}
		}
	}
	slices.SortFunc(l.bindings, func(a, b binding) int { return int(a.role - b.role) })

	missing := func(role Role) error {
		return l.errorf(l.headerLine, "no %s column among %s; name it with --column %[1]s=NAME", role, table.Titles(l.header))
	}
	switch {
	case !l.bound(Time):
		return missing(Time)
	case l.bound(Lat) && !l.bound(Lon):
		return missing(Lon)
	case l.bound(Lon) && !l.bound(Lat):
		return missing(Lat)
	case len(l.bindings) == 1:
		return l.errorf(l.headerLine, "no position, speed, throttle, brake, power or rpm among %s; name them as in --column speed=NAME", table.Titles(l.header))
	}
	return nil
}

func (l *Log) bindRole(role Role) error {
	index, err := l.choose(role)
	if index < 0 {
		return err
	}
	column := l.header[index]
	if l.units[role], err = l.options.unit(role); err == nil && !l.stated(role) {
		l.units[role], err = roles[role].UnitOf(column)
	}
	// A time column's brackets may hold a zone or a format, and its values speak for themselves.
	if err != nil && role != Time {
		return fmt.Errorf("column %s: %w; state it with --unit %s=UNIT, or leave the column out with --column %[3]s=", column, err, role)
	}
	l.bindings, l.columns[role] = append(l.bindings, binding{role, index}), column
	return nil
}

// choose returns the index of a role's column, or -1.
func (l *Log) choose(role Role) (int, error) {
	title, given := l.options.Columns[role]
	found, tie := l.options.candidates(role, l.header)
	if !given {
		found = slices.DeleteFunc(found, func(index int) bool {
			return slices.ContainsFunc(l.bindings, func(b binding) bool { return b.index == index })
		})
	}
	number, _ := strconv.Atoi(title)
	switch {
	case len(found) > 1 && tie:
		return -1, fmt.Errorf("column %d (%s) and column %d (%s) could both be the %s; choose one, as in --column %[5]s=%[1]d",
			found[0]+1, l.header[found[0]], found[1]+1, l.header[found[1]], role)
	case len(found) > 1:
		l.notef("%s is read from column %s, not %s; --column %[1]s=NAME chooses another", role, l.header[found[0]], l.header[found[1]])
		return found[0], nil
	case len(found) == 1:
		return found[0], nil
	case 1 <= number && number <= len(l.header):
		return number - 1, nil
	case title != "":
		return -1, fmt.Errorf("--column %s=%s: no such column among %s", role, title, table.Titles(l.header))
	}
	return -1, nil
}

func (l *Log) bound(role Role) bool {
	return slices.ContainsFunc(l.bindings, func(b binding) bool { return b.role == role })
}

// stated tells whether a role's unit is settled yet.
func (l *Log) stated(role Role) bool { return l.units[role].Scale != 0 }

// otherClocks returns flags that would choose each other column that looks like a time.
func (l *Log) otherClocks() string {
	var flags []string
	named, _ := roles[Time].Find(l.header)
	for i, c := range l.header {
		u, _ := roles[Time].UnitOf(c)
		asSpeed, _ := roles[Speed].UnitOf(c) // m/s also ends in s
		likely := slices.Contains(named, i) || strings.Contains(table.Key(c.Title), "time") || u.Scale != 0 && asSpeed.Scale == 0
		if !likely || c == l.columns[Time] {
			continue
		}
		if title := c.Title; strings.ContainsAny(title, " ()[]") {
			flags = append(flags, "--column time="+strconv.Quote(title))
		} else {
			flags = append(flags, "--column time="+title)
		}
	}
	if flags == nil {
		return "--column time=NAME"
	}
	return strings.Join(flags, " or ")
}
