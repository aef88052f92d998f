package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// MaxRules bounds a List, with its last rule.
const MaxRules = 32

// List is rules in order: the first that matches decides. The last has no condition.
type List []Rule

// Rule is the best action under a condition, and the evidence for it.
type Rule struct {
	Condition Condition `json:"condition"`
	Action    string    `json:"action"`
	// Estimates has one for every action, from the episodes that this rule decides.
	Estimates []Estimate `json:"estimates"`
}

// Estimate is what to expect of one action under a rule.
type Estimate struct {
	Action string `json:"action"`
	// Reward is a weighted mean. Where episodes are few and noisy it leans towards the action's
	// mean under all rules, and with none it is that mean.
	Reward float64 `json:"reward"`
	// Error is the standard error of Reward.
	Error    float64 `json:"error"`
	Episodes int     `json:"episodes"`
	Mishaps  int     `json:"mishaps,omitempty"`
	// Model is there only if it predicts better than Reward does.
	Model *Linear `json:"model,omitempty"`
}

// Decide returns the first rule that matches. That is nil only for an empty List.
func (l List) Decide(s Situation) *Rule {
	for i := range l {
		if l[i].Condition.Matches(s) {
			return &l[i]
		}
	}
	return nil
}

// Estimate returns that of an action, and false if no episode anywhere had the action.
func (r *Rule) Estimate(action string) (Estimate, bool) {
	if i := slices.IndexFunc(r.Estimates, func(e Estimate) bool { return e.Action == action }); i >= 0 {
		return r.Estimates[i], true
	}
	return Estimate{}, false
}

// At returns the reward to expect in one situation: the model's, if there is one and its inputs are known.
func (e Estimate) At(s Situation) float64 {
	if e.Model != nil {
		if reward := e.Model.At(s); !math.IsNaN(reward) {
			return reward
		}
	}
	return e.Reward
}

// String is one line: the action, the condition, and the evidence with the chosen action's first.
func (r Rule) String() string {
	parts := []string{shown(r.Action) + ": " + r.Condition.String()}
	for _, e := range r.Estimates {
		if e.Action == r.Action {
			parts = slices.Insert(parts, 1, e.String())
		} else {
			parts = append(parts, e.String())
		}
	}
	return strings.Join(parts, "; ")
}

// String reads as "normal earns -8.1 ± 1.0 in 17 episodes, 14 with a mishap".
func (e Estimate) String() string {
	if e.Episodes == 0 {
		return shown(e.Action) + " was not tried"
	}
	text := fmt.Sprintf("%s earns %s in %d episode", shown(e.Action), measured(e.Reward, e.Error), e.Episodes)
	if e.Episodes > 1 {
		text += "s"
	}
	if e.Mishaps > 0 {
		text += fmt.Sprintf(", %d with a mishap", e.Mishaps)
	}
	if e.Model != nil {
		text += " (" + e.Model.String() + ")"
	}
	return text
}

// measured writes a value to the second digit of its error.
func measured(value, err float64) string {
	const mostDecimals = 8
	if decimals := 1 - math.Floor(math.Log10(err)); decimals <= mostDecimals && math.Abs(value) < 1e15 {
		return fmt.Sprintf("%.*[2]f ± %.[1]*[3]f", int(max(decimals, 0)), value, err)
	}
	return strconv.FormatFloat(value, 'g', 6, 64) + " ± " + strconv.FormatFloat(err, 'g', 2, 64)
}

// UnmarshalJSON leaves the List as it was if what it reads is not valid.
func (l *List) UnmarshalJSON(text []byte) error {
	var rules []Rule
	if err := json.Unmarshal(text, &rules); err != nil {
		return err
	} else if len(rules) > MaxRules {
		return fmt.Errorf("more than %d rules", MaxRules)
	}
	for i := range rules {
		if err := rules[i].validate(i == len(rules)-1); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	*l = rules
	return nil
}

func (r *Rule) validate(last bool) error {
	switch _, estimated := r.Estimate(r.Action); {
	case last != (len(r.Condition) == 0):
		return errors.New("the last rule, and no other, must have no condition")
	case len(r.Condition) > MaxInputs:
		return errInputs
	case len(r.Estimates) > MaxActions:
		return errActions
	case !estimated:
		return fmt.Errorf("its action %.40q has no estimate", r.Action)
	}
	for _, e := range r.Estimates {
		if !validText(e.Action) || e.Error < 0 || e.Mishaps < 0 || e.Mishaps > e.Episodes || e.Model != nil && len(e.Model.Slopes) > maxSlopes {
			return fmt.Errorf("the estimate for %.40q is not valid", e.Action)
		}
	}
	return nil
}
