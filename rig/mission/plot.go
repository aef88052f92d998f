package mission

import (
	"fmt"
	"math"

	"roadforce/rig/figure"
	"roadforce/rig/world"
)

// Plot draws missions from above, one below another, with the demonstrator's and the agent's trajectories.
func Plot(path string, trials ...Trial) error {
	// All share one scale, which holds the longest ledge and leaves room for the legend.
	const width, height = 37, 13
	var panels []figure.Panel
	for _, t := range trials {
		outcome := "finished"
		if t.WithVideo.Failure != nil {
			outcome = t.WithVideo.Failure.Error()
		}
		p := figure.NewPanel(fmt.Sprintf("%s, seed %d: %s after %d steps", t.Name, t.Seed, outcome, t.WithVideo.Steps()), "metres")
		var walls, hazards, thickets []figure.Points
		for _, w := range t.walls {
			walls = append(walls, points(w.From, w.To))
		}
		for _, h := range t.hazards {
			hazards = append(hazards, points(h.outline()...))
		}
		for _, patch := range t.thickets {
			thickets = append(thickets, circle(patch.centre, thicketRadius))
		}
		p.Areas("hazard", hazards, figure.PaleVermilion)
		p.Areas("thicket", thickets, figure.PaleGreen)
		p.Areas("goal", []figure.Points{circle(t.goal(), goalRadius)}, figure.PaleBlue)
		p.Lines("wall", walls, figure.Ink, 2)
		p.Line("demonstrator", points(t.route...), figure.Vermilion, 2.5)
		p.Line("agent", points(t.WithVideo.Track...), figure.Blue, 0.8)
		middle := t.bounds.low.Towards(t.bounds.high, 0.5).Y
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.5, width-0.5, middle-height/2.0, middle+height/2.0
		panels = append(panels, p)
	}
	// At this many centimetres a panel, a metre is as long up as across.
	const panelHeight = 11.3
	return figure.Save(path, panelHeight*figure.Length(len(panels)), panels...)
}

func points(line ...world.Point) figure.Points {
	converted := make(figure.Points, len(line))
	for i, p := range line {
		converted[i] = figure.Point(p)
	}
	return converted
}

func circle(centre world.Point, radius float64) figure.Points {
	var rim [32]world.Point
	for i := range rim {
		rim[i] = world.Pose{At: centre, Heading: 2 * math.Pi * float64(i) / float64(len(rim))}.Point(radius, 0)
	}
	return points(rim[:]...)
}
