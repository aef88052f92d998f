package rules_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"roadforce/rig/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 50) }

var (
	firstSeed = flag.Int("first", 0, "the first seed of each test of accuracy")
	seedCount = flag.Int("seeds", 0, "how many seeds each test of accuracy runs, if not its usual few")
)

// sources returns a source of chance for each seed.
func sources(usual int) (all []*rand.Rand) {
	if *seedCount > 0 {
		usual = *seedCount
	}
	for i := range usual {
		all = append(all, source(*firstSeed+i))
	}
	return all
}
