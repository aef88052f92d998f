package care

import (
	"fmt"
	"math"
	"strings"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/rules"
	"roadforce/mechanisms/series"
)

// value takes one of a context. What the rules could not hold is missing.
func value(v any) rules.Value {
	const largest = 1e15
	if number, is := v.(float64); is {
		if math.Abs(number) < largest {
			return rules.Number(number)
		}
	} else if word := rules.Word(fmt.Sprint(v)); len(word.Word) <= rules.MaxTextBytes {
		return word
	}
	return rules.Number(math.NaN())
}

const place = "place"

// ownInputs are those that are not from the context.
var ownInputs = []string{place, "hour_utc", "grip", "unseen_h"}

// situation is all that the rules may go by. The vehicle's own inputs win over a context of the same name.
func situation(s Stretch, o Outlook, time float64, context road.Context) rules.Situation {
	const day = 86400
	inputs := make(rules.Situation, len(context)+4)
	for name, v := range context {
		inputs[strings.ToLower(name)] = value(v)
	}
	if inputs[place] = rules.Word(s.Name); road.Date(time) > 0 {
		inputs["hour_utc"] = rules.Number(series.Round(math.Mod(time, day)/3600, 1))
	}
	inputs["grip"], inputs["unseen_h"] = rules.Number(o.Grip), rules.Number(o.Unseen)
	return inputs
}

func (c *Course) situation(p *Passage) rules.Situation {
	return situation(c.Stretches[p.stretch], p.Outlook, p.Time, p.Context)
}
