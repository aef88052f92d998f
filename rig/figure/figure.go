// Package figure draws plots in one style, and stacks them in a PNG file.
package figure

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
)

// Okabe and Ito's colours, which stay apart for readers who are colour-blind.
var (
	Ink       = color.Gray{Y: 40}
	Blue      = color.NRGBA{R: 0, G: 114, B: 178, A: 255}
	PaleBlue  = color.NRGBA{R: 86, G: 180, B: 233, A: 110}
	PaleGrey  = color.NRGBA{A: 30}
	Vermilion = color.NRGBA{R: 213, G: 94, B: 0, A: 255}

	PaleGreen     = color.NRGBA{R: 0, G: 158, B: 115, A: 90}
	PaleVermilion = color.NRGBA{R: 213, G: 94, B: 0, A: 70}
)

// Point is in a panel's own units.
type Point = plotter.XY

// Points are joined in their order.
type Points = plotter.XYs

// Length is a size on the page.
type Length = vg.Length

// Panel is one of a picture's plots.
type Panel struct{ *plot.Plot }

// NewPanel starts one.
func NewPanel(title, unit string) Panel {
	p := plot.New()
	p.Title.Text, p.Y.Label.Text = title, unit
	p.Legend.Top = true
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	return Panel{p}
}

// Line adds a line, with its name in the legend.
func (p Panel) Line(name string, points Points, c color.Color, width vg.Length) {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: width}}
	p.Add(line)
	p.Legend.Add(name, line)
}

// Lines adds separate lines, with one name in the legend.
func (p Panel) Lines(name string, lines []Points, c color.Color, width vg.Length) {
	for i, points := range lines {
		line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: width}}
		if p.Add(line); i == 0 {
			p.Legend.Add(name, line)
		}
	}
}

// Areas fills outlines, with one name in the legend if there are any.
func (p Panel) Areas(name string, outlines []Points, c color.Color) {
	for i, outline := range outlines {
		area := &plotter.Polygon{XYs: []Points{outline}, Color: c}
		if p.Add(area); i == 0 {
			p.Legend.Add(name, area)
		}
	}
}

// Band shades what lies between two lines.
func (p Panel) Band(lower, upper Points, c color.Color) {
	if outline := slices.Clone(lower); len(outline) > 0 {
		slices.Reverse(outline)
		p.Add(&plotter.Polygon{XYs: []Points{append(outline, upper...)}, Color: c})
	}
}

// Save writes panels one above another, in a picture 30 cm wide.
func Save(path string, centimetresHigh vg.Length, panels ...Panel) error {
	var column [][]*plot.Plot
	for _, p := range panels {
		column = append(column, []*plot.Plot{p.Plot})
	}
	image := vgimg.NewWith(vgimg.UseWH(30*vg.Centimeter, centimetresHigh*vg.Centimeter), vgimg.UseDPI(110))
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
