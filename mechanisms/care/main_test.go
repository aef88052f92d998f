package care_test

import (
	"testing"

	"roadforce/mechanisms/care"
	"roadforce/rig/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 60) }

// usual is what a config gives by default.
func usual() care.Settings {
	return care.Settings{Pace: 0.6, Floor: 1, SlideCost: 10, Confounders: []string{"wary"}}
}

func onward(float64) error { return nil }
