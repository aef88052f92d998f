// Package rules learns which action is best in which situation, and says why. A Population is an XCS
// classifier system over numbers and words. Compact turns it, and the episodes behind it, into a
// short List that a person can read and that decides as it reads.
//
// Chance is an argument: a function that returns a number from 0 up to, but not including, 1.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"roadforce/mechanisms/vehicle"
)

// Limits, each far above what a fleet brings.
const (
	MaxInputs    = 256
	MaxActions   = 64
	MaxWords     = 65_000 // of one input, so that a word's code has 16 bits
	MaxTextBytes = 256    // of a name, a word or an action
	MaxEpisodes  = 2_000_000
	MaxCells     = 50_000_000 // episodes times inputs: 500 MB

	// With these, no sum of weighted squares overflows.
	maxMagnitude, maxWeight = 1e100, 1e12
)

// Value is a word or, if Word is empty, a number. Make one with Number or Word.
type Value struct {
	Number float64
	Word   string
}

// Number returns a numeric value. NaN is missing.
func Number(x float64) Value { return Value{Number: x} }

// Word returns a value in which letter case and surrounding space make no difference. A blank one is missing.
func Word(text string) Value {
	if word := vehicle.Word(text); word != "" {
		return Value{Word: word}
	}
	return missing
}

var missing = Number(math.NaN())

func (v Value) known() bool { return v.Word != "" || !math.IsNaN(v.Number) }

// Situation is what is known when an action is chosen, by name. A name that is absent is missing.
type Situation map[string]Value

func (s Situation) value(name string) Value {
	if v, ok := s[name]; ok {
		return v
	}
	return missing
}

// input identifies a series of values. A name that has both numbers and words is two inputs.
type input struct {
	Name    string `json:"name"`
	Numeric bool   `json:"numeric"`
}

// in returns the input's value, or missing if the name has one of the other kind.
func (i input) in(s Situation) Value {
	if v := s.value(i.Name); i.Numeric == (v.Word == "") {
		return v
	}
	return missing
}

// unknownInputs lists those of a situation that have no index yet, in an order that is the same on every run.
func unknownInputs(s Situation, index map[input]int) []input {
	fresh := map[string]bool{}
	for name, v := range s {
		if _, seen := index[input{name, v.Word == ""}]; !seen && v.known() {
			fresh[name] = v.Word == ""
		}
	}
	var inputs []input
	for _, name := range slices.Sorted(maps.Keys(fresh)) {
		inputs = append(inputs, input{name, fresh[name]})
	}
	return inputs
}

// Episode is one action that was taken, and what came of it.
type Episode struct {
	Situation Situation
	Action    string
	Reward    float64
	// Weight is the episode's importance in every estimate. Only ratios matter, and 0 means 1.
	Weight float64
	// Mishap is only counted, as evidence.
	Mishap bool
}

func (e Episode) weight() float64 { return cmp.Or(e.Weight, 1) }

var (
	errInputs  = fmt.Errorf("more than %d inputs", MaxInputs)
	errActions = fmt.Errorf("more than %d different actions", MaxActions)
	errText    = fmt.Errorf("is not 1 to %d bytes of UTF-8", MaxTextBytes)
)

func (e Episode) validate() error {
	switch {
	case !validText(e.Action):
		return fmt.Errorf("the action %.40q %w", e.Action, errText)
	case !moderate(e.Reward):
		return fmt.Errorf("the reward %g is not within ±%g", e.Reward, maxMagnitude)
	case !(1/maxWeight <= e.weight() && e.weight() <= maxWeight):
		return fmt.Errorf("the weight %g is not from %g to %g", e.Weight, 1/maxWeight, maxWeight)
	}
	var err error
	for name, v := range e.Situation {
		switch {
		case !validText(name):
			err = errors.Join(err, fmt.Errorf("the name %.40q %w", name, errText))
		case v.Word != "" && !validText(v.Word):
			err = errors.Join(err, fmt.Errorf("%.40q in %.40q %w", v.Word, name, errText))
		case v.known() && !moderate(v.Number):
			err = errors.Join(err, fmt.Errorf("%g in %.40q is not within ±%g", v.Number, name, maxMagnitude))
		}
	}
	return err
}

func validText(text string) bool {
	return text != "" && len(text) <= MaxTextBytes && utf8.ValidString(text)
}

// moderate tells whether all are numbers of a size that can be worked with.
func moderate(numbers ...float64) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return !(math.Abs(x) <= maxMagnitude) })
}

// shown keeps a user's text on one line, and out of a terminal's controls.
func shown(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return fmt.Sprintf("%q", text)
	}
	return text
}
