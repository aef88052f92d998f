package demo

import (
	"roadforce/rig/figure"
	"roadforce/rig/sim"
)

func (r *result) roadPanel() figure.Panel {
	p := figure.NewPanel("The road, as three other vehicles felt it", "road force, m/s²")
	var truth, learnt, upper, lower figure.Points
	for metre, cell := range r.learnt {
		x := float64(metre)
		truth = append(truth, figure.Point{X: x, Y: r.scene.Course.Road(x)})
		if cell.Known() {
			learnt = append(learnt, figure.Point{X: x, Y: cell.Road})
			upper = append(upper, figure.Point{X: x, Y: cell.Road + 2*cell.Sigma})
			lower = append(lower, figure.Point{X: x, Y: cell.Road - 2*cell.Sigma})
		}
	}
	p.Band(lower, upper, figure.PaleBlue)
	p.Line("true", truth, figure.Ink, 1)
	p.Line("learnt, ±2σ", learnt, figure.Blue, 1.2)
	return p
}

func trace(record sim.Record, y func(sim.Moment) float64) (points figure.Points) {
	for _, m := range record {
		points = append(points, figure.Point{X: m.Along, Y: y(m)})
	}
	return points
}

// speedPanel draws the newcomer's two drives.
func (r *result) speedPanel(title string, y func(sim.Moment) float64) figure.Panel {
	p := figure.NewPanel(title, "m/s")
	p.Line("alone", trace(scored(r.blind), y), figure.Vermilion, 1.2)
	p.Line("with the map", trace(scored(r.informed), y), figure.Blue, 1.2)
	return p
}

func (s spill) panel() figure.Panel {
	p := figure.NewPanel("A stop line on oil, where the van has just slid", "m/s")
	const top = 6.5 // m/s
	end := max(s.first[len(s.first)-1].Along, s.blind[len(s.blind)-1].Along) + 1
	p.Band(figure.Points{{X: oilFrom}, {X: end}}, figure.Points{{X: oilFrom, Y: top}, {X: end, Y: top}}, figure.PaleGrey)
	speed := func(m sim.Moment) float64 { return m.Speed }
	p.Line("stop line", figure.Points{{X: yardLength}, {X: yardLength, Y: top}}, figure.Ink, 1)
	p.Line("alone", trace(s.blind, speed), figure.Vermilion, 1.2)
	p.Line("warned", trace(s.informed, speed), figure.Blue, 1.2)
	p.X.Label.Text, p.X.Min, p.X.Max = "distance, m", yardLength/2, end+8
	return p
}

// draw saves the picture as a PNG file.
func (r *result) draw(path string) error {
	speed := r.speedPanel("A shuttle's first visit: speed", func(m sim.Moment) float64 { return m.Speed })
	miss := r.speedPanel("The same, less the target speed", func(m sim.Moment) float64 { return m.Speed - m.Target })
	miss.X.Label.Text = "distance, m"
	panels := []figure.Panel{r.roadPanel(), speed, miss}
	for _, p := range panels {
		const legendRoom = 1.13
		p.X.Min, p.X.Max = 0, legendRoom*roadLength
	}
	return figure.Save(path, 22, append(panels, r.oil.panel())...)
}
