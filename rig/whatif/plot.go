package whatif

import (
	"cmp"
	"math"
	"slices"

	"roadforce/rig/figure"
)

// Plot saves the road and an answer's speeds as a PNG file, beside what was, if that is given.
func (q *Question) Plot(path string, would Answer, was *Answer) error {
	const steps, legendRoom = 1000, 1.15
	ground, speeds := figure.NewPanel("The map", "road force, m/s²"), figure.NewPanel("Speed", "m/s")
	var lines, roads [3]figure.Points
	add := func(to *[3]figure.Points, x float64, r Range) {
		for i, y := range []float64{r.Low, r.Median, r.High} {
			to[i] = append(to[i], figure.Point{X: x, Y: y})
		}
	}
	from, length := would.runs[0].trace[0].along, q.Profile.Path().Length()
	for i := range steps + 1 {
		share := float64(i) / steps
		if c := q.Profile.At(share * length); c.Known() {
			add(&roads, share*length, Range{c.Road, c.Road - 2*c.Sigma, c.Road + 2*c.Sigma})
		}
		along := from + share*(would.End.High-from)
		add(&lines, along, rangeOf(would.runs, func(r run) float64 { return r.speedAt(along) }))
	}
	ground.Band(roads[0], roads[2], figure.PaleBlue)
	ground.Line("±2σ", roads[1], figure.Blue, 1.2)
	for _, m := range would.Mishaps {
		top := slices.MaxFunc(lines[2], func(a, b figure.Point) int { return cmp.Compare(a.Y, b.Y) }).Y
		speeds.Band(figure.Points{{X: m.From - q.Cell}, {X: m.To + q.Cell}}, figure.Points{{X: m.From - q.Cell, Y: top}, {X: m.To + q.Cell, Y: top}}, figure.PaleGrey)
		speeds.Title.Text = "Speed, with stalls and slides in grey"
	}
	speeds.Band(lines[0], lines[2], figure.PaleBlue)
	if was != nil {
		var recorded figure.Points
		for _, m := range was.runs[0].trace {
			recorded = append(recorded, figure.Point{X: m.along, Y: m.speed})
			length = max(length, m.along)
		}
		speeds.Line("recorded", recorded, figure.Vermilion, 1.2)
	}
	speeds.Line("what if", lines[1], figure.Blue, 1.2)
	speeds.X.Label.Text = "distance, m"
	for _, p := range []figure.Panel{ground, speeds} {
		p.X.Min, p.X.Max = 0, legendRoom*math.Max(length, would.End.High)
	}
	return figure.Save(path, 15, ground, speeds)
}

func (r run) speedAt(along float64) float64 {
	i, _ := slices.BinarySearchFunc(r.trace, along, func(m moment, along float64) int { return cmp.Compare(m.along, along) })
	return r.trace[min(i, len(r.trace)-1)].speed
}
