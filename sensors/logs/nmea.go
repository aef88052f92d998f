package logs

import (
	"bytes"
	"math"
	"unicode/utf8"

	"roadforce/sensors/nmea"
)

// nmeaLog is what a satellite receiver sent. It has a row for each fix.
type nmeaLog struct {
	protocol
	firstMidnight float64 // what fixes count from until the receiver gives a date
}

func newNMEA(l *Log) (format, error) {
	for role := range roleCount {
		if title := l.options.Columns[role]; title != "" {
			return nil, l.errorf(0, "--column %s=%s: this is NMEA, which has no columns", role, title)
		}
	}
	n := &nmeaLog{protocol: newProtocol(l, "NMEA")}
	var last nmea.Fix
	fixes := 0
	damaged, err := n.decode(&pass{}, func(f *nmea.Fix, _ int) bool {
		if f.Dated {
			n.firstMidnight = day * math.Floor((f.Time-last.Time)/day)
		}
		last, fixes = *f, fixes+1
		return !f.Dated
	})
	switch {
	case err != nil:
		return nil, err
	case fixes == 0 && damaged > 0:
		return nil, l.errorf(0, "this is NMEA, but no intact RMC, GGA, GNS or GLL sentence has a fix; %d sentences are damaged or have no checksum", damaged)
	case fixes == 0:
		return nil, l.errorf(0, "this is NMEA, but no RMC, GGA, GNS or GLL sentence has a fix")
	case !last.Dated:
		l.notef("no RMC or ZDA sentence gives a date, so time counts from midnight in UTC")
	}
	return n, nil
}

func (n *nmeaLog) scan(p *pass, yield func(*row, int) bool) error {
	var r row
	damaged, err := n.decode(p, func(f *nmea.Fix, line int) bool {
		r = blank
		r.setFix(&f.Fix)
		if r[Time], r[Speed] = f.Time, r[FixSpeed]; !f.Dated {
			r[Time] += n.firstMidnight
		}
		return yield(n.omit(&r), line)
	})
	if damaged > 0 && p.surveys() {
		n.notef("damaged sentences, and those with no checksum, are left out: %d", damaged)
	}
	return err
}

// decode yields each fix with the line that ended the fix before it. That is its own first
// line, unless the receiver lost its fix in between.
func (n *nmeaLog) decode(p *pass, yield func(f *nmea.Fix, line int) bool) (damaged int, err error) {
	lines, err := n.lines(p.progress)
	if err != nil {
		return 0, err
	}
	defer lines.Close()
	var (
		decoder nmea.Decoder
		fix     nmea.Fix
		ok      bool
	)
	began := 1
	for text, more := lines.Next(); more; text, more = lines.Next() {
		if isRemark(text) && utf8.Valid(text) { // binary noise may start with # too
			continue
		}
		if p.surveys() {
			p.identity.add(bytes.TrimSpace(text))
		}
		for len(text) > 0 {
			if fix, text, ok = decoder.Decode(text); !ok {
				break
			}
			if !yield(&fix, began) {
				return decoder.Damaged, nil
			}
			began = lines.Number()
		}
	}
	if fix, ok = decoder.Flush(); ok && !yield(&fix, began) {
		return decoder.Damaged, nil
	}
	return decoder.Damaged, lines.Err()
}

func (*nmeaLog) whyNo(role Role) string {
	if role == Speed {
		return "no RMC or VTG sentence gives one"
	}
	return "this is NMEA, which holds only a receiver's fixes"
}
