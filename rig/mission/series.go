package mission

import (
	"errors"
	"fmt"
	"slices"
)

// Trial is one mission, tried by the agent with its video and by the sweep without.
type Trial struct {
	*Mission
	WithVideo, NoVideo Attempt
}

// Try films the demonstrator, and runs both searches from the same start.
func (m *Mission) Try() Trial { return Trial{m, m.Follow(m.Film()), m.Sweep()} }

// Series is one kind of mission on one or more seeds.
type Series []Trial

// Tally counts the runs that finished, and sums up the steps of all. Of two medians, it has the higher.
type Tally struct{ Finished, Median, Fewest, Most int }

// Tallies sums up each search.
func (s Series) Tallies() (withVideo, noVideo Tally) {
	return s.tally(func(t Trial) Attempt { return t.WithVideo }), s.tally(func(t Trial) Attempt { return t.NoVideo })
}

func (s Series) tally(pick func(Trial) Attempt) Tally {
	finished, steps := 0, make([]int, len(s))
	for i, trial := range s {
		attempt := pick(trial)
		if steps[i] = attempt.Steps(); attempt.Failure == nil {
			finished++
		}
	}
	slices.Sort(steps)
	return Tally{finished, steps[len(s)/2], steps[0], steps[len(s)-1]}
}

// Failures has a line for each run that the agent did not finish, or is nil.
func (s Series) Failures() error {
	var all []error
	for _, t := range s {
		if err := t.WithVideo.Failure; err != nil {
			all = append(all, fmt.Errorf("%s, seed %d: the agent %w", t.Name, t.Seed, err))
		}
	}
	return errors.Join(all...)
}

// Telling returns the agent's first failure, or else the first trial.
func (s Series) Telling() Trial {
	return s[max(slices.IndexFunc(s, func(t Trial) bool { return t.WithVideo.Failure != nil }), 0)]
}
