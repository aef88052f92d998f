package logs

import (
	"math"
	"slices"
)

// knot is a signal's value at a time.
type knot struct{ time, value float64 }

// maxWaiting bounds the rows that wait for a later value: the longest look-ahead at 5 kHz.
const maxWaiting = 1 << 17

// bridger interpolates held and blank values. It delays rows until no later one can alter them.
type bridger struct {
	rhythms *[roleCount]rhythm
	horizon float64 // how far back a new row reaches, s
	waiting []row
	// For each signal, its latest value, and when it took that value.
	last  [roleCount]knot
	since [roleCount]float64

	fixes    fixes
	pacer    *pacer // nil unless speed is derived
	lastPace knot
}

func (l *Log) newBridger() *bridger {
	never := knot{math.Inf(-1), math.NaN()}
	b := &bridger{rhythms: &l.rhythms, lastPace: never}
	for _, role := range signals {
		b.last[role] = never
		b.horizon = max(b.horizon, l.rhythms[role].bridge, lateRefresh*l.rhythms[role].refresh)
	}
	if !l.logged[Speed] && l.logged[Lat] {
		b.pacer, b.horizon = &pacer{}, max(b.horizon, 1.5*longestBridge)
	}
	return b
}

// add takes the next instant, and blanks its position unless that is new.
func (b *bridger) add(r *row) {
	for _, role := range signals {
		if known(r[role]) {
			b.reach(role, knot{r[Time], r[role]})
		}
	}
	b.waiting = append(b.waiting, *r)
	fresh := b.fixes.isNew(r)
	if !fresh {
		b.waiting[len(b.waiting)-1][Lat] = math.NaN()
	}
	if b.pacer == nil {
		return
	}
	if pace, ok := b.pacer.add(r, fresh); ok {
		if pace.time-b.lastPace.time <= longestBridge {
			b.fill(Speed, b.lastPace, pace)
		}
		b.lastPace = pace
	}
}

// reach joins a signal's new value to what went before.
func (b *bridger) reach(role Role, to knot) {
	last, r := b.last[role], b.rhythms[role]
	if to.time-last.time <= r.bridge {
		b.fill(role, last, to)
		if r.refresh > 0 && to.value != last.value {
			from := knot{b.since[role], last.value}
			if to.time-from.time > lateRefresh*r.refresh {
				from.time = to.time - r.refresh
			}
			b.fill(role, from, to)
		}
	}
	if to.value != last.value || to.time-last.time > r.bridge {
		b.since[role] = to.time
	}
	b.last[role] = to
}

// fill puts a signal on a straight line in the rows after one knot and up to the next.
func (b *bridger) fill(role Role, from, to knot) {
	for i := len(b.waiting) - 1; i >= 0 && b.waiting[i][Time] > from.time; i-- {
		if r := &b.waiting[i]; r[Time] <= to.time {
			r[role] = from.value + (to.value-from.value)*(r[Time]-from.time)/(to.time-from.time)
		}
	}
}

// release hands over the rows that are final, or all of them, until yield returns false.
// It works in batches, so that each row is moved about once.
func (b *bridger) release(all bool, yield func(*row) bool) bool {
	n := len(b.waiting)
	if !all && n > 0 {
		final := b.waiting[n-1][Time] - b.horizon
		switch {
		case n >= maxWaiting:
			n /= 2
		case b.waiting[0][Time] >= final-b.horizon:
			return true
		default:
			n = slices.IndexFunc(b.waiting, func(r row) bool { return r[Time] >= final })
		}
	}
	for i := range n {
		if !yield(&b.waiting[i]) {
			return false
		}
	}
	b.waiting = slices.Delete(b.waiting, 0, n)
	return true
}
