package config

import (
	"errors"
	"io/fs"
	"math"
	"regexp"

	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/table"
)

// maxGridBytes is some ten times a full grid at full precision.
const maxGridBytes = 1 << 20

// readGrid reads the engine map that a key names.
func readGrid(s section, key string, trend vehicle.Trend) vehicle.Grid {
	path := s.path(key, "")
	if s.doc.err != nil {
		return vehicle.Grid{}
	}
	grid, err := loadGrid(path, trend)
	if errors.Is(err, fs.ErrNotExist) {
		s.fail(key, "%s: %w", key, err)
	} else {
		s.doc.err = err
	}
	return grid
}

// loadGrid reads an Autoware accel or brake map: a label and the speeds, then for each
// pedal position a row of accelerations.
func loadGrid(path string, trend vehicle.Trend) (vehicle.Grid, error) {
	var g vehicle.Grid
	r, err := table.Open(path, table.Format{Known: speedsHeader, MaxBytes: maxGridBytes})
	if err != nil {
		return g, err
	}
	defer r.Close()

	if _, err := r.Parse([]byte(r.Columns[0].Title)); err == nil || len(r.Columns) < 2 {
		return g, r.Errorf(r.HeaderLine, "the first row must be a label and then the speeds in m/s, such as default,0,2,4")
	}
	for _, c := range r.Columns[1:] {
		speed, err := r.Parse([]byte(c.Title))
		if err != nil {
			return g, r.Errorf(r.HeaderLine, "the speed %s %w", c, err)
		}
		g.Speeds = append(g.Speeds, speed)
	}
	lines := []int{r.HeaderLine}
	for len(g.Pedals) <= vehicle.MaxGridSide && r.Next() {
		row, err := gridRow(r)
		if err != nil {
			return g, err
		}
		g.Pedals, g.Accel, lines = append(g.Pedals, row[0]), append(g.Accel, row[1:]), append(lines, r.Line())
	}
	if r.Err() != nil {
		return g, r.Err()
	}

	err = g.Validate(trend)
	if row, ok := errors.AsType[*vehicle.RowError](err); ok {
		return g, r.Errorf(lines[row.Row], "%w", row.Err)
	} else if err != nil {
		return g, r.Errorf(r.HeaderLine, "%w", err)
	}
	return g, nil
}

// endsInNumber matches a field that is a number, or one that was cut at a decimal comma
// and so still holds the true separator.
var endsInNumber = regexp.MustCompile(`(^|[;\t|])\s*[-+]?\d[\d.,eE+-]*$`)

// speedsHeader recognises a label followed by numbers.
func speedsHeader(columns []table.Column) int {
	if len(columns) < 2 || endsInNumber.MatchString(columns[0].Title) || !endsInNumber.MatchString(columns[1].Title) {
		return 0
	}
	return 1
}

func gridRow(r *table.Reader) (row []float64, err error) {
	row = make([]float64, len(r.Columns))
	for i := range row {
		if row[i], err = r.Number(i); err != nil {
			return nil, err
		}
		if math.IsNaN(row[i]) {
			return nil, r.Errorf(r.Line(), "no value in column %s; an engine map must be full", r.Columns[i])
		}
	}
	return row, nil
}
