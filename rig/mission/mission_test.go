package mission

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"roadforce/mechanisms/seek"
	"roadforce/rig/world"
)

func lay(t *testing.T, name Name, seed uint64) *Mission {
	t.Helper()
	m, err := New(name, seed)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// each runs a check on the first few seeds of every mission.
func each(t *testing.T, seeds uint64, check func(*Mission) error) {
	t.Helper()
	for _, name := range Names() {
		for seed := uint64(1); seed <= seeds; seed++ {
			if err := check(lay(t, name, seed)); err != nil {
				t.Errorf("%s, seed %d: %v", name, seed, err)
			}
		}
	}
}

// walked checks that a track has no jump, and keeps out of the walls and the hazard.
func (m *Mission) walked(track []world.Point) error {
	for i, to := range track[1:] {
		if track[i].Distance(to) > seek.LongestStep+1e-9 {
			return errors.New("it jumped")
		}
		for _, share := range []float64{0.25, 0.5, 0.75, 1} {
			p := track[i].Towards(to, share)
			// Between the body's own checks, it may shave a corner by a few millimetres.
			if m.deadly(p) || slices.ContainsFunc(m.walls, func(w world.Wall) bool { return w.Distance(p) < bodyRadius-0.005 }) {
				return errors.New("it went where nothing can")
			}
		}
	}
	return nil
}

func TestTheAgentWalksEveryMissionOnTenSeeds(t *testing.T) {
	each(t, 10, func(m *Mission) error {
		attempt := m.Follow(m.Film())
		return errors.Join(attempt.Failure, m.walked(attempt.Track))
	})
}

func TestAnotherSeedsVideoIsNoUse(t *testing.T) {
	each(t, 2, func(m *Mission) error {
		if m.Follow(lay(t, m.Name, m.Seed+2).Film()).Failure == nil {
			return errors.New("it finished")
		}
		return nil
	})
}

func TestHalfAVideoEndsHalfWay(t *testing.T) {
	m := lay(t, Passages, 1)
	video := m.Film()
	if err := m.Follow(video[:len(video)/2]).Failure; err == nil || !strings.Contains(err.Error(), "from the goal") {
		t.Errorf("got %v", err)
	}
}

func TestGoingStraightNeverComesNearTheGoal(t *testing.T) {
	each(t, 10, func(m *Mission) error {
		b := m.newBody()
		for i, alive := 0, true; alive && i < 100; i++ {
			_, err := b.Move(seek.Step{Ahead: seek.LongestStep})
			if alive = err == nil; b.arrived() {
				return errors.New("it arrived")
			}
		}
		return nil
	})
}

func TestTheDemonstratorsRouteIsClear(t *testing.T) {
	each(t, 30, func(m *Mission) error { return m.walked(m.route) })
}

func TestTheSweepReachesEveryGoal(t *testing.T) {
	each(t, 5, func(m *Mission) error {
		attempt := m.Sweep()
		if attempt.Track[attempt.Steps()].Distance(m.goal()) > goalRadius {
			return errors.Join(errors.New("it ended elsewhere"), attempt.Failure)
		}
		return nil
	})
}

func TestASeedRepeats(t *testing.T) {
	a, b := lay(t, Ledge, 3).Try(), lay(t, Ledge, 3).Try()
	if !slices.Equal(a.WithVideo.Track, b.WithVideo.Track) || !slices.Equal(a.NoVideo.Track, b.NoVideo.Track) {
		t.Error("two runs differ")
	}
}

func TestWhatAStepMeets(t *testing.T) {
	for name, c := range map[string]struct {
		mission Mission
		reached float64
		bumped  bool
		err     error
	}{
		"nothing":   {reached: seek.LongestStep},
		"a wall":    {mission: Mission{walls: []world.Wall{{From: at(0.52, -1), To: at(0.52, 1)}}}, reached: 0.3, bumped: true},
		"a thicket": {mission: Mission{thickets: []thicket{{}}}, reached: thicketSpeed * seek.LongestStep},
		"a hazard":  {mission: Mission{hazards: []box{{at(0.22, -1), at(0.32, 1)}}}, reached: 0.25, err: ErrHazard},
	} {
		b := body{mission: &c.mission, dice: c.mission.dice(forBody)}
		odometry, err := b.Move(seek.Step{Ahead: 100})
		if math.Abs(b.pose.At.X-c.reached) > 1e-9 || odometry.Bumped != c.bumped || !errors.Is(err, c.err) {
			t.Errorf("%s: reached %g, with %+v and %v", name, b.pose.At.X, odometry, err)
		}
	}
}

func TestASeriesShowsItsFailure(t *testing.T) {
	trial := func(seed uint64, steps int, failure error) Trial {
		return Trial{Mission: &Mission{Name: Ledge, Seed: seed}, WithVideo: Attempt{make([]world.Point, steps+1), failure}}
	}
	s := Series{trial(1, 30, nil), trial(2, 10, ErrHazard), trial(3, 20, nil)}
	if got, _ := s.Tallies(); got != (Tally{Finished: 2, Median: 20, Fewest: 10, Most: 30}) {
		t.Errorf("got %+v", got)
	}
	if err := s.Failures(); s.Telling().Seed != 2 || err == nil || err.Error() != "ledge, seed 2: the agent fell into the hazard" {
		t.Errorf("shows seed %d, and says %v", s.Telling().Seed, err)
	}
}
