package road

import (
	"maps"
	"math"
	"slices"

	"roadforce/mechanisms/series"
)

// hearsay steadies the context. One reading marks a whole experience, so it must not be a sensor's
// noise, or its mistake of a moment.
type hearsay struct {
	heard  Context
	lately []Context // once a second, the newest last; nil while the trip's own holds
	taken  float64   // when
}

func (h *hearsay) hear(c, believed Context) {
	if h.heard = c; h.lately == nil {
		h.lately = []Context{believed}
	}
}

// settle returns what to believe at some time, given what was believed until then.
func (h *hearsay) settle(believed Context, now float64) Context {
	const lasting, memory = 3, 30 // s: for a word to change, and for a number's median
	if h.lately == nil || math.Abs(now-h.taken) < 1 {
		return believed
	}
	h.lately, h.taken = append(h.lately[max(0, len(h.lately)-memory):], h.heard), now
	recent, settled := h.lately[max(0, len(h.lately)-lasting-1):], Context{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(h.heard)), slices.Sorted(maps.Keys(believed))) {
		value := h.heard[name]
		if _, isNumber := value.(float64); isNumber {
			value = h.median(name)
		} else if slices.ContainsFunc(recent, func(c Context) bool { return c[name] == believed[name] }) {
			value = believed[name]
		}
		if value != nil && len(settled) < MaxContext {
			settled[name] = value
		}
	}
	return settled
}

func (h *hearsay) median(name string) float64 {
	var numbers []float64
	for _, c := range h.lately {
		if number, is := c[name].(float64); is {
			numbers = append(numbers, number)
		}
	}
	return series.Median(numbers)
}
