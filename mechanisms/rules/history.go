package rules

import (
	"fmt"
	"math"
	"slices"
)

// History holds episodes by column, in at most 8 bytes a value. The zero History is empty and ready for use.
type History struct {
	series  []series
	index   map[input]int
	actions []string

	// One of each for every episode.
	action         []uint8
	reward, weight []float64
	mishap         []bool
}

// series is the values of one input. It ends at the last episode that has one.
type series struct {
	input
	numbers []float64
	codes   []uint16 // 0 if missing, and otherwise 1 more than an index of words
	words   []string
	codeOf  map[string]uint16
}

// Len is the number of episodes.
func (h *History) Len() int { return len(h.action) }

// Add copies an episode in. If that is invalid or passes a limit, the History stays as it was.
func (h *History) Add(e Episode) error {
	fresh := unknownInputs(e.Situation, h.index)
	if err := h.roomFor(e, len(h.series)+len(fresh)); err != nil {
		return err
	}
	if h.index == nil {
		h.index = map[input]int{}
	}
	for _, in := range fresh {
		h.index[in], h.series = len(h.series), append(h.series, series{input: in, codeOf: map[string]uint16{}})
	}
	for i := range h.series {
		h.series[i].set(h.Len(), h.series[i].in(e.Situation))
	}
	h.action = append(h.action, uint8(enrol(&h.actions, e.Action)))
	h.reward, h.weight, h.mishap = append(h.reward, e.Reward), append(h.weight, e.weight()), append(h.mishap, e.Mishap)
	return nil
}

func (h *History) roomFor(e Episode, inputs int) error {
	if err := admissible(e, inputs, h.actions); err != nil {
		return err
	} else if h.Len() == MaxEpisodes || (h.Len()+1)*inputs > MaxCells {
		return fmt.Errorf("more than %d episodes, or %d values in all", MaxEpisodes, MaxCells)
	}
	for i := range h.series {
		if s := &h.series[i]; len(s.words) == MaxWords {
			if word := s.in(e.Situation).Word; word != "" && s.codeOf[word] == 0 {
				return fmt.Errorf("%.40q has more than %d different words", s.Name, MaxWords)
			}
		}
	}
	return nil
}

// admissible checks an episode that would bring the inputs to some number.
func admissible(e Episode, inputs int, actions []string) error {
	switch {
	case inputs > MaxInputs:
		return errInputs
	case len(actions) == MaxActions && !slices.Contains(actions, e.Action):
		return errActions
	}
	return e.validate()
}

// enrol returns an action's index, after adding it if it is new.
func enrol(actions *[]string, action string) int {
	if !slices.Contains(*actions, action) {
		*actions = append(*actions, action)
	}
	return slices.Index(*actions, action)
}

func (s *series) set(episode int, v Value) {
	switch {
	case !v.known():
	case s.Numeric:
		for len(s.numbers) < episode {
			s.numbers = append(s.numbers, math.NaN())
		}
		s.numbers = append(s.numbers, v.Number)
	default:
		if s.codeOf[v.Word] == 0 {
			s.words = append(s.words, v.Word)
			s.codeOf[v.Word] = uint16(len(s.words))
		}
		s.codes = append(append(s.codes, make([]uint16, episode-len(s.codes))...), s.codeOf[v.Word])
	}
}

func (s *series) at(episode int) Value {
	switch {
	case episode < len(s.numbers):
		return Number(s.numbers[episode])
	case episode < len(s.codes) && s.codes[episode] > 0:
		return Value{Word: s.words[s.codes[episode]-1]}
	}
	return missing
}

// episode returns one, with its values in a situation that the caller lends.
func (h *History) episode(i int, s Situation) Episode {
	clear(s)
	for j := range h.series {
		if v := h.series[j].at(i); v.known() {
			s[h.series[j].Name] = v
		}
	}
	return Episode{s, h.actions[h.action[i]], h.reward[i], h.weight[i], h.mishap[i]}
}
