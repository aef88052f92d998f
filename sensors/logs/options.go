package logs

import (
	"fmt"
	"slices"
	"strings"

	"roadforce/sensors"
	"roadforce/sensors/table"
)

// Options settle what a log leaves open. The zero Options infer all that they can.
type Options struct {
	// Columns gives a role's column by its title, or by its number from 1, or its CAN signal
	// by name. An empty title leaves the role out.
	Columns map[Role]string
	// Units overrides the header. For dates, Time may also be "dmy" or "mdy".
	Units map[Role]string
	// Idle is the throttle with the pedal released, as a fraction.
	Idle sensors.Value
	// Altitude has that role read too, for Heights.
	Altitude bool
	// Progress, if set, is called with the bytes consumed since its last call, on every
	// pass over the file: one for Open, and one for each Readings or WriteCSV.
	Progress func(bytes int64)
}

// ParseOptions reads the values of the flags --column and --unit, such as time=row_s and speed=km/h.
func ParseOptions(columns, units []string) (o Options, err error) {
	if o.Columns, err = parseFlag("--column", "time=row_s", columns); err != nil {
		return Options{}, err
	}
	if o.Units, err = parseFlag("--unit", "speed=km/h", units); err != nil {
		return Options{}, err
	}
	return o, o.validate()
}

func parseFlag(flag, example string, pairs []string) (map[Role]string, error) {
	var names []string
	for role := range roleCount {
		names = append(names, role.String())
	}
	values := map[Role]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		role, value := Role(slices.IndexFunc(names, func(n string) bool { return table.Key(n) == table.Key(name) })), strings.TrimSpace(value)
		if !ok || role < 0 {
			return nil, fmt.Errorf("%s %s: write it as in %[1]s %[3]s; the roles are %s", flag, pair, example, strings.Join(names, ", "))
		}
		if earlier, given := values[role]; given && earlier != value {
			return nil, fmt.Errorf("%s %s: %s is already given as %q", flag, pair, role, earlier)
		}
		values[role] = value
	}
	return values, nil
}

func (o Options) validate() error {
	for role := range roleCount {
		if _, err := o.unit(role); err != nil {
			return err
		}
	}
	if idle := o.Idle.Or(0); !(0 <= idle && idle < 1) {
		return fmt.Errorf("--idle %g: give a fraction from 0 to below 1, such as 0.16 for 16%%", idle)
	}
	return nil
}

// unit returns the unit that --unit gives a role, or else the zero Unit.
func (o Options) unit(role Role) (table.Unit, error) {
	text, given := o.Units[role]
	if !given || role == Time && o.dateOrder() != "" {
		return table.Unit{}, nil
	}
	u, err := roles[role].Unit(text)
	if err != nil {
		return u, fmt.Errorf("--unit %s: %w", role, err)
	}
	return u, nil
}

func (o Options) dateOrder() dateOrder {
	if order := dateOrder(table.Key(o.Units[Time])); order == dayFirst || order == monthFirst {
		return order
	}
	return ""
}

// omits tells whether --column leaves a role out.
func (o Options) omits(role Role) bool {
	title, given := o.Columns[role]
	return given && title == ""
}
