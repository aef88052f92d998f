// Package seeded makes a package's property tests draw the same cases on every run.
package seeded

import (
	"errors"
	"flag"
	"strconv"
	"testing"

	_ "pgregory.net/rapid" // it registers the flags
)

// Main runs a package's tests with some number of cases for each property.
// The flags -rapid.seed=0 and -rapid.checks=N explore further.
func Main(m *testing.M, cases int) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", strconv.Itoa(cases)), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}
