package evaluate

import (
	"fmt"
	"iter"
	"math"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/logs"
)

// Slopes are the rises that some logs' altimeters saw. The zero Slopes has none.
type Slopes struct{ tiles map[geo.Tile][]rise }

type rise struct {
	at          geo.Point
	heading     geo.Heading
	run, height float64
}

const (
	// A rise is taken over this many metres, and no more across a gap in the fixes.
	shortestRun, longestRun = 10, 100
	mostInTile              = 4096
	// bin is the length in metres over which the map and the slope are compared. An altimeter shows nothing finer.
	bin = 50
)

// Add takes one log's heights.
func (s *Slopes) Add(heights iter.Seq2[logs.Height, error]) error {
	if s.tiles == nil {
		s.tiles = map[geo.Tile][]rise{}
	}
	var from geo.Point
	var last float64
	for h, err := range heights {
		if err != nil {
			return err
		}
		at := geo.LatLon{Lat: h.Lat, Lon: h.Lon}
		to, tile := at.Point(), geo.TileAt(at)
		if run := from.Distance(to); run >= shortestRun {
			if run <= longestRun && len(s.tiles[tile]) < mostInTile {
				s.tiles[tile] = append(s.tiles[tile], rise{from.Between(to, 0.5), from.Toward(to), run, h.Altitude - last})
			}
			from, last = to, h.Altitude
		}
	}
	return nil
}

// Agreement compares the map with gravity times the slope.
type Agreement struct {
	Correlation float64 `json:"correlation"`
	// Scale is how much of a change in gravity's part the map shows. It is near 1 if the spec and the altimeter are right.
	Scale   float64 `json:"scale"`
	Metres  float64 `json:"compared_m"`
	Summary string  `json:"summary"`
}

type slopeTest struct {
	*Slopes
	gravity, mapped []float64
}

// add compares a map with the slope of all logs that went its way.
func (t *slopeTest) add(p *road.Profile, cell float64) {
	const lane, sameWay = 15, 0.8
	if t.Slopes == nil {
		return
	}
	path := p.Path()
	sums := make([]rise, int(path.Length()/bin))
	for _, tile := range path.Tiles(longestRun) {
		for _, r := range t.tiles[tile] {
			path.Approaches(r.at, lane, func(f geo.Foot) {
				if i := int(f.Along / bin); f.Along >= 0 && i < len(sums) && r.heading.Cos(path.Heading(f.Along, shortestRun)) > sameWay {
					sums[i].run, sums[i].height = sums[i].run+r.run, sums[i].height+r.height
				}
			})
		}
	}
	for i, sum := range sums {
		var known []float64
		for along := 0.0; along < bin; along += cell {
			if c := p.At(float64(i)*bin + along); c.Known() {
				known = append(known, c.Road)
			}
		}
		if sum.run >= bin/2 && float64(len(known))*cell >= bin/2 {
			t.gravity, t.mapped = append(t.gravity, -vehicle.Gravity*sum.height/sum.run), append(t.mapped, stat.Mean(known, nil))
		}
	}
}

func (t *slopeTest) result() *Agreement {
	const fewest = 10
	if len(t.gravity) < fewest {
		return nil
	}
	a := &Agreement{Correlation: stat.Correlation(t.gravity, t.mapped, nil), Metres: bin * float64(len(t.gravity))}
	if _, a.Scale = stat.LinearRegression(t.gravity, t.mapped, nil, false); math.IsNaN(a.Correlation) { // the altitude never changed
		return nil
	}
	a.Summary = fmt.Sprintf("Over %.1f km, the others' map correlates %.2f with gravity times the slope from the altitude, at %.2f times its size.", a.Metres/1000, a.Correlation, a.Scale)
	if a.Correlation < 0.5 {
		a.Summary += " That is weak: the road is nearly level, the altitude is poor, or the map holds something else."
	}
	return a
}
