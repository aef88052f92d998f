package logs

import (
	"cmp"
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
	if !given && role == Altitude && !o.Altitude {
		return nil, false
	} else if !given {
		found, tie = roles[role].Find(columns)
		return found, tie && !roles[role].Distinct(columns[found[0]], columns[found[1]])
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
	if _, long := findLongForm(columns); long {
		n++
	}
	return n
}

// bind finds each role's column, and its unit if one is stated.
func (d *delimited) bind() error {
	d.bindings, d.columns, d.units = nil, [roleCount]table.Column{}, [roleCount]table.Unit{}
	// Flags go first, so that a column which one of them takes plays no other role.
	for _, flagged := range []bool{true, false} {
		for role := range roleCount {
			if _, given := d.options.Columns[role]; given != flagged {
				continue
			}
			if err := d.bindRole(role); err != nil {
				return d.errorf(d.headerLine, "%w", err)
			}
		}
	}
	slices.SortFunc(d.bindings, func(a, b binding) int { return int(a.role - b.role) })

	missing := func(role Role) error {
		return d.errorf(d.headerLine, "no %s column among %s; name it with --column %[1]s=NAME", role, table.Titles(d.header))
	}
	switch {
	case !d.bound(Time):
		return missing(Time)
	case d.bound(Lat) && !d.bound(Lon):
		return missing(Lon)
	case d.bound(Lon) && !d.bound(Lat):
		return missing(Lat)
	case len(d.bindings) == 1:
		return d.errorf(d.headerLine, "no position, speed, throttle, brake, power or rpm among %s; name them as in --column speed=NAME", table.Titles(d.header))
	}
	return nil
}

func (d *delimited) bindRole(role Role) error {
	index, err := d.choose(role)
	if index < 0 {
		return err
	}
	column := d.header[index]
	if d.units[role], err = d.options.unit(role); err == nil && !d.stated(role) {
		d.units[role], err = roles[role].UnitOf(column)
	}
	if _, chosen := d.options.Columns[role]; err != nil && role.spare() && !chosen {
		d.notef("column %s is not read as the %s: %v; --unit %[2]s=UNIT has it read", column, role, err)
		return nil
	}
	// A time column's brackets may hold a zone or a format, and its values speak for themselves.
	if err != nil && role != Time {
		return fmt.Errorf("column %s: %w; state it with --unit %s=UNIT, or leave the column out with --column %[3]s=", column, err, role)
	}
	d.bindings, d.columns[role] = append(d.bindings, binding{role, index}), column
	return nil
}

// choose returns the index of a role's column, or -1.
func (d *delimited) choose(role Role) (int, error) {
	title, given := d.options.Columns[role]
	found, tie := d.options.candidates(role, d.header)
	if !given {
		found = slices.DeleteFunc(found, func(index int) bool {
			return d.empty[index] || slices.ContainsFunc(d.bindings, func(b binding) bool { return b.index == index })
		})
	}
	number, _ := strconv.Atoi(title)
	switch {
	case len(found) > 1 && tie:
		return -1, fmt.Errorf("column %d (%s) and column %d (%s) could both be the %s; choose one, as in --column %[5]s=%[1]d",
			found[0]+1, d.header[found[0]], found[1]+1, d.header[found[1]], role)
	case len(found) > 1:
		how := "NAME"
		if d.header[found[0]].Title == d.header[found[1]].Title {
			how = strconv.Itoa(found[1] + 1)
		}
		d.notef("%s is read from column %s, not %s; --column %[1]s=%[4]s chooses another", role, d.header[found[0]], d.header[found[1]], how)
		return found[0], nil
	case len(found) == 1:
		return found[0], nil
	case 1 <= number && number <= len(d.header):
		return number - 1, nil
	case title != "":
		return -1, fmt.Errorf("--column %s=%s: no such column among %s", role, title, table.Titles(d.header))
	}
	return -1, nil
}

// reconsider passes over the columns that have proved to be empty, where another could play their role.
// It tells whether there are any, and the log must then be surveyed again.
func (d *delimited) reconsider(s *survey) (again bool, err error) {
	var notes []string
	for _, b := range d.bindings {
		_, chosen := d.options.Columns[b.role]
		found, _ := d.options.candidates(b.role, d.header)
		if rest := slices.DeleteFunc(found, func(i int) bool { return d.empty[i] }); !chosen && b.role > Lon && s.extents[b.role].count == 0 && len(rest) > 1 {
			d.empty[b.index], again = true, true
			notes = append(notes, fmt.Sprintf("%s: column %s is empty, so the %s is read from another", d.path, d.header[b.index], b.role))
		}
	}
	if !again {
		return false, nil
	}
	d.passedOver = append(d.passedOver, notes...)
	d.notes = slices.Clone(d.passedOver)
	return true, cmp.Or(d.bind(), d.settleDateOrder())
}

func (d *delimited) bound(role Role) bool {
	return slices.ContainsFunc(d.bindings, func(b binding) bool { return b.role == role })
}

func (d *delimited) otherClocks() string {
	var flags []string
	named, _ := roles[Time].Find(d.header)
	for i, c := range d.header {
		u, _ := roles[Time].UnitOf(c)
		asSpeed, _ := roles[Speed].UnitOf(c) // m/s also ends in s
		likely := slices.Contains(named, i) || strings.Contains(table.Key(c.Title), "time") || u.Scale != 0 && asSpeed.Scale == 0
		if !likely || c == d.columns[Time] {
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
