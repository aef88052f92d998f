package table

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestTheShortPathAgreesWithStrconvToTheBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`-?\d{0,12}\.?\d{0,9}|[-.\de]{0,4}`), 100, 100).Draw(t, "numbers") {
			want, err := strconv.ParseFloat(text, 64)
			if got, ok := parseShort([]byte(text)); ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
				t.Errorf("%q is %v, and strconv has %v, %v", text, got, want, err)
			}
		}
	})
}
