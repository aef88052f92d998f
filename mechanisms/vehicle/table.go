package vehicle

import (
	"errors"
	"fmt"
	"slices"
)

// MaxGridSide bounds the rows and the columns of a Grid.
const MaxGridSide = 64

// Table is an engine and a brake measured on a flat road, as in Autoware's accel and brake maps.
type Table struct {
	Accel Grid `json:"accel_map"`
	Brake Grid `json:"brake_map"`
}

// drive takes the flat road's loss back out of the measurement, since the map holds it.
func (t *Table) drive(pedal float64, at Operating, _ float64) float64 {
	return t.Accel.at(pedal, at.Speed) - FlatRoad
}

func (t *Table) brake(pedal, speed float64) float64 {
	return t.Brake.at(0, speed) - t.Brake.at(pedal, speed)
}

func (t *Table) validate(float64) error {
	if err := t.Accel.Validate(Rising); err != nil {
		return fmt.Errorf("accel_map: %w", err)
	}
	if err := t.Brake.Validate(Falling); err != nil {
		return fmt.Errorf("brake_map: %w", err)
	}
	return nil
}

// Grid holds the net acceleration at each pedal position and speed. It is linear
// between its entries and level beyond them.
type Grid struct {
	Pedals []float64   `json:"pedals"`
	Speeds []float64   `json:"speeds_m_s"`
	Accel  [][]float64 `json:"accel_m_s2"` // a row for each pedal
}

// Trend is the way that a Grid's acceleration must go as the pedal is pressed.
type Trend int

// The trends of an accelerator and of a brake.
const (
	Rising  Trend = 1
	Falling Trend = -1
)

// RowError is a fault in one row of a Grid. Row 0 is the speeds, and row 1 the first pedal.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %v", e.Row+1, e.Err) }
func (e *RowError) Unwrap() error { return e.Err }

// Validate checks that the grid can be read and inverted. A fault that lies in one row is a *RowError.
func (g *Grid) Validate(trend Trend) error {
	if len(g.Pedals) < 2 || len(g.Speeds) < 1 || max(len(g.Pedals), len(g.Speeds)) > MaxGridSide || len(g.Accel) != len(g.Pedals) {
		return fmt.Errorf("needs 2 to %d pedal positions and 1 to %[1]d speeds", MaxGridSide)
	}
	for j, speed := range g.Speeds {
		if !(speed >= 0 && speed <= MaxSpeed) || (j > 0 && speed <= g.Speeds[j-1]) {
			return &RowError{0, fmt.Errorf("speeds must rise, within 0 to %d m/s, and %g does not", MaxSpeed, speed)}
		}
	}
	for i := range g.Pedals {
		if err := g.validateRow(i, trend); err != nil {
			return &RowError{i + 1, err}
		}
	}
	if slices.Equal(g.Accel[0], g.Accel[len(g.Accel)-1]) {
		return errors.New("the pedal changes nothing")
	}
	return nil
}

func (g *Grid) validateRow(i int, trend Trend) error {
	switch pedal := g.Pedals[i]; {
	case i == 0 && pedal != 0:
		return fmt.Errorf("the first pedal position must be 0 (coasting), not %g", pedal)
	case i > 0 && !(pedal > g.Pedals[i-1] && pedal <= 1):
		return fmt.Errorf("pedal positions must rise, up to 1, and %g does not", pedal)
	case len(g.Accel[i]) != len(g.Speeds):
		return fmt.Errorf("%d accelerations for %d speeds", len(g.Accel[i]), len(g.Speeds))
	}
	for j, accel := range g.Accel[i] {
		if err := within("acceleration", accel, -MaxAccel, MaxAccel); err != nil {
			return err
		}
		if i > 0 && (accel-g.Accel[i-1][j])*float64(trend) < 0 {
			return fmt.Errorf("at %g m/s more pedal has less effect: %g follows %g", g.Speeds[j], accel, g.Accel[i-1][j])
		}
	}
	return nil
}

func (g *Grid) at(pedal, speed float64) float64 {
	light, heavy, p := bracket(g.Pedals, pedal)
	slow, fast, s := bracket(g.Speeds, speed)
	low := lerp(g.Accel[light][slow], g.Accel[light][fast], s)
	return lerp(low, lerp(g.Accel[heavy][slow], g.Accel[heavy][fast], s), p)
}

// bracket returns the entries of a rising axis on either side of x, and how far x is between them.
func bracket(axis []float64, x float64) (below, above int, fraction float64) {
	above, _ = slices.BinarySearch(axis, x)
	if above == 0 || above == len(axis) {
		above = min(above, len(axis)-1)
		return above, above, 0 * x // an unknown x stays unknown
	}
	return above - 1, above, (x - axis[above-1]) / (axis[above] - axis[above-1])
}

func lerp(a, b, fraction float64) float64 { return a + (b-a)*fraction }
