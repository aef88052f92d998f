package demo

import (
	"errors"
	"image/color"
	"os"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"roadforce/rig/sim"
)

// Okabe and Ito's colours, which stay apart for readers who are colour-blind.
var (
	ink       = color.Gray{Y: 40}
	blue      = color.NRGBA{R: 0, G: 114, B: 178, A: 255}
	paleBlue  = color.NRGBA{R: 86, G: 180, B: 233, A: 110}
	paleGrey  = color.NRGBA{A: 30}
	vermilion = color.NRGBA{R: 213, G: 94, B: 0, A: 255}
)

// panel is one of the picture's plots, with distance along the bottom.
type panel struct{ *plot.Plot }

func newPanel(title, unit string) panel {
	p := plot.New()
	p.Title.Text, p.Y.Label.Text = title, unit
	p.Legend.Top = true
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	return panel{p}
}

func (p panel) line(name string, points plotter.XYs, c color.Color, width vg.Length) {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: width}}
	p.Add(line)
	p.Legend.Add(name, line)
}

func (r *result) roadPanel() panel {
	p := newPanel("The road, as three other vehicles felt it", "road force, m/s²")
	var truth, learnt, upper, lower plotter.XYs
	for metre, cell := range r.learnt {
		x := float64(metre)
		truth = append(truth, plotter.XY{X: x, Y: r.scene.Course.Road(x)})
		if cell.Known() {
			learnt = append(learnt, plotter.XY{X: x, Y: cell.Road})
			upper = append(upper, plotter.XY{X: x, Y: cell.Road + 2*cell.Sigma})
			lower = append(lower, plotter.XY{X: x, Y: cell.Road - 2*cell.Sigma})
		}
	}
	slices.Reverse(lower)
	if len(learnt) > 0 {
		p.Add(&plotter.Polygon{XYs: []plotter.XYs{append(upper, lower...)}, Color: paleBlue})
	}
	p.line("true", truth, ink, 1)
	p.line("learnt, ±2σ", learnt, blue, 1.2)
	return p
}

func trace(record sim.Record, y func(sim.Moment) float64) (points plotter.XYs) {
	for _, m := range record {
		points = append(points, plotter.XY{X: m.Along, Y: y(m)})
	}
	return points
}

// speedPanel draws the newcomer's two drives.
func (r *result) speedPanel(title string, y func(sim.Moment) float64) panel {
	p := newPanel(title, "m/s")
	p.line("alone", trace(scored(r.blind), y), vermilion, 1.2)
	p.line("with the map", trace(scored(r.informed), y), blue, 1.2)
	return p
}

func (s spill) panel() panel {
	p := newPanel("A stop line on oil, where the van has just slid", "m/s")
	const top = 6.5 // m/s
	end := max(s.first[len(s.first)-1].Along, s.blind[len(s.blind)-1].Along) + 1
	p.Add(&plotter.Polygon{XYs: []plotter.XYs{{{X: oilFrom}, {X: oilFrom, Y: top}, {X: end, Y: top}, {X: end}}}, Color: paleGrey})
	speed := func(m sim.Moment) float64 { return m.Speed }
	p.line("stop line", plotter.XYs{{X: yardLength}, {X: yardLength, Y: top}}, ink, 1)
	p.line("alone", trace(s.blind, speed), vermilion, 1.2)
	p.line("warned", trace(s.informed, speed), blue, 1.2)
	p.X.Label.Text, p.X.Min, p.X.Max = "distance, m", yardLength/2, end+8
	return p
}

// draw saves the picture as a PNG file.
func (r *result) draw(path string) error {
	speed := r.speedPanel("A shuttle's first visit: speed", func(m sim.Moment) float64 { return m.Speed })
	miss := r.speedPanel("The same, less the target speed", func(m sim.Moment) float64 { return m.Speed - m.Target })
	miss.X.Label.Text = "distance, m"
	var column [][]*plot.Plot
	for _, p := range []panel{r.roadPanel(), speed, miss} {
		const legendRoom = 1.13
		p.X.Min, p.X.Max = 0, legendRoom*roadLength
		column = append(column, []*plot.Plot{p.Plot})
	}
	column = append(column, []*plot.Plot{r.oil.panel().Plot})

	image := vgimg.NewWith(vgimg.UseWH(30*vg.Centimeter, 22*vg.Centimeter), vgimg.UseDPI(110))
	const pad = 3 * vg.Millimeter
	tiles := draw.Tiles{Rows: len(column), Cols: 1, PadY: pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	for i, row := range plot.Align(column, tiles, draw.New(image)) {
		column[i][0].Draw(row[0])
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(file)
	return errors.Join(err, file.Close())
}
