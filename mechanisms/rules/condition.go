package rules

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Term is a demand on one value: to be one of Words or, if there are none, to be a number from Low up
// to but not including High. An open end is infinite. If Low equals High, it asks for just that number.
type Term struct {
	Name      string
	Low, High float64
	Words     []string
}

func (t *Term) input() input { return input{t.Name, len(t.Words) == 0} }

// admits is false for a missing value, since NaN is within no bounds.
func (t *Term) admits(v Value) bool {
	if v.Word != "" {
		return slices.Contains(t.Words, v.Word)
	}
	return len(t.Words) == 0 && t.Low <= v.Number && (v.Number < t.High || v.Number == t.Low)
}

// String reads as "weather is rain or snow" or "temperature below 2".
func (t Term) String() string {
	name, low, high := shown(t.Name), figure(t.Low), figure(t.High)
	switch {
	case len(t.Words) > 0:
		words := make([]string, len(t.Words))
		for i, word := range t.Words {
			words[i] = shown(word)
		}
		return name + " is " + strings.Join(words, " or ")
	case t.Low == t.High:
		return name + " is " + low
	case math.IsInf(t.Low, 0) && math.IsInf(t.High, 0):
		return name + " is known"
	case math.IsInf(t.Low, 0):
		return name + " below " + high
	case math.IsInf(t.High, 0):
		return name + " at least " + low
	}
	return name + " at least " + low + " and below " + high
}

// figure writes a bound exactly, so that what is shown is what decides.
func figure(x float64) string {
	if size := math.Abs(x); 1 <= size && size < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// storedTerm leaves out an open end, since JSON has no infinity.
type storedTerm struct {
	Name  string   `json:"name"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`
	Words []string `json:"words,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t Term) MarshalJSON() ([]byte, error) {
	bound := func(x float64) *float64 {
		if len(t.Words) > 0 || math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	return json.Marshal(storedTerm{t.Name, bound(t.Low), bound(t.High), t.Words})
}

// UnmarshalJSON refuses a term that nothing could meet.
func (t *Term) UnmarshalJSON(text []byte) error {
	var s storedTerm
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	*t = Term{Name: s.Name, Words: s.Words}
	if len(s.Words) == 0 {
		t.Low, t.High = math.Inf(-1), math.Inf(1)
	}
	if s.Low != nil {
		t.Low = *s.Low
	}
	if s.High != nil {
		t.High = *s.High
	}
	switch {
	case !validText(t.Name):
		return fmt.Errorf("the name %.40q %w", t.Name, errText)
	case slices.ContainsFunc(t.Words, func(word string) bool { return !validText(word) }):
		return fmt.Errorf("a word for %.40q %w", t.Name, errText)
	case len(s.Words) > 0 && (s.Low != nil || s.High != nil):
		return fmt.Errorf("%.40q has both words and bounds", t.Name)
	case t.Low > t.High:
		return fmt.Errorf("%.40q has its low bound above its high one", t.Name)
	}
	return nil
}

// Condition holds where all of its terms do. An empty one always holds.
type Condition []Term

// Matches tells whether the condition holds. A term on a missing value does not.
func (c Condition) Matches(s Situation) bool {
	return !slices.ContainsFunc(c, func(t Term) bool { return !t.admits(s.value(t.Name)) })
}

// String reads as "place is bridge, temperature below 2", or as "otherwise" if there are no terms.
func (c Condition) String() string {
	if len(c) == 0 {
		return "otherwise"
	}
	terms := make([]string, len(c))
	for i, t := range c {
		terms[i] = t.String()
	}
	return strings.Join(terms, ", ")
}
