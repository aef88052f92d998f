package care

import "roadforce/mechanisms/road"

// Switches is the solver.
var Switches = switches

// Greedy tells whether the rules call for care at one place, by one reading of the context.
func Greedy(c *Course, l *Lessons, now, along float64, context road.Context) bool {
	stretch := c.at(along)
	i := decide(l.Rules, situation(c.Stretches[stretch], outlook(l.latest[stretch], now), now, context))
	return i >= 0 && l.Rules[i].Pace == Careful
}
