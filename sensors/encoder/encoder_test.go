package encoder_test

import (
	"slices"
	"testing"

	"roadforce/sensors"
	"roadforce/sensors/encoder"
)

type lines chan sensors.Edge

func (l lines) Edges() <-chan sensors.Edge { return l }
func (lines) Active(int) (bool, error)     { return false, nil }
func (lines) Close() error                 { return nil }

// Capitals are rising edges, and an exclamation mark is edges that were lost.
func TestCounting(t *testing.T) {
	for _, c := range []struct {
		what, edges string
		quadrature  bool
		want        []float64
		restarts    bool
	}{
		{"forward", "ABabABabA", true, []float64{1, 2, 3}, false},
		{"backward", "BAbaBAba", true, []float64{0, -1}, false},
		{"there and back", "ABabAaBAba", true, []float64{1, 2, 2, 1}, false},
		{"rocking on an edge", "AaAaA", true, []float64{1, 1, 1, 1, 1}, false},
		{"one channel", "AaAaA", false, []float64{1, 2, 3}, false},
		{"an overrun", "Aa!aA", false, []float64{1, 2}, true},
	} {
		in, gap := make(lines, len(c.edges)), false
		e, err := encoder.New(in, c.quadrature, 1)
		if err != nil {
			t.Fatal(err)
		}
		const later = 1e6 // than the encoder's own clock
		for i, letter := range c.edges {
			if letter != '!' {
				in <- sensors.Edge{Line: int(letter|' ') - 'a', Active: letter < 'a', Time: later + float64(i), Gap: gap}
			}
			gap = letter == '!'
		}
		var got []float64
		for {
			o, _ := e.Read()
			if o.Seen < later { // it has run out of edges
				if restarted := o.Since >= later; !slices.Equal(got, c.want) || restarted != c.restarts {
					t.Errorf("%s: %v, restarted %t", c.what, got, restarted)
				}
				break
			}
			got = append(got, o.Metres)
		}
	}
}
