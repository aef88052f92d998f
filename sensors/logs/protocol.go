package logs

import (
	"math"

	"roadforce/sensors"
	"roadforce/sensors/table"
)

// protocol is what the formats share whose decoders give SI units and one clock.
type protocol struct {
	*Log
	omitted []Role
}

func newProtocol(l *Log, name string) protocol {
	p := protocol{Log: l}
	for role := range roleCount {
		l.units[role] = roles[role].Units[0]
		if l.options.omits(role) && role != Time {
			p.omitted = append(p.omitted, role)
		}
	}
	if len(l.options.Units) > 0 {
		l.notef("%s has units of its own, so --unit is ignored", name)
	}
	return p
}

func (protocol) settleTime(*survey, estimate) error { return nil }
func (protocol) column(Role) (table.Column, bool)   { return table.Column{}, false }
func (protocol) otherClocks() string                { return "" }

// omit blanks the roles that --column leaves out.
func (p protocol) omit(r *row) *row {
	for _, role := range p.omitted {
		r[role] = math.NaN()
	}
	return r
}

func (r *row) setFix(f *sensors.Fix) {
	nan := math.NaN()
	r[Lat], r[Lon] = f.Lat, f.Lon
	r[FixSpeed], r[Course], r[Accuracy] = f.Speed.Or(nan), f.Course.Or(nan), f.Accuracy.Or(nan)
}
