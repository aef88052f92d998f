// Package report makes one HTML page of what a fleet knows. The page holds all of its data, style and script.
package report

import (
	"context"
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/rig/evaluate"
)

// Subject is what a report is of.
type Subject struct {
	evaluate.Map
	Evaluation     *evaluate.Result
	Title, Version string
	Made           time.Time
	// Route may be nil, and the profile is then along the longest drive.
	Route     *geo.Route
	RouteName string
	// Book is nil unless care is taken on the route.
	Book *care.Book
}

// page is what the template shows.
type page struct {
	Subject
	Network  *network
	Vehicles []*member
	Profile  *profile
	Tracking []tracked
	// Untracked counts the older passes that the page leaves out.
	Untracked   int
	First, Last float64
}

//go:embed page.html page.css page.js
var files embed.FS

var layout = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"date": date, "length": length,
	"percent": func(share float64) string { return strings.Replace(fmt.Sprintf("%.0f%%", 100*share), "-", "−", 1) },
	"fixed": func(decimals int, v float64) string {
		if math.IsNaN(v) {
			return "–"
		}
		return strings.Replace(fmt.Sprintf("%.*f", decimals, v), "-", "−", 1)
	},
	"newestFirst": slices.Backward[[]care.Decision],
	"over":        func(v, most float64) float64 { return v / most },
}).ParseFS(files, "page.*"))

// Write calls begun for each tile that it draws.
func (s Subject) Write(ctx context.Context, w io.Writer, begun func()) (err error) {
	p := page{Subject: s}
	fleet, longest := s.census(&p)
	if p.Network, err = s.survey(ctx, fleet, begun); err != nil {
		return err
	}
	p.Vehicles = fleet.ranked()
	if s.Route != nil {
		longest = s.Route.Path
		p.Tracking, p.Untracked = s.tracking()
	}
	if longest != nil {
		if p.Profile, err = s.profile(ctx, longest, p.Network); err != nil {
			return err
		}
	}
	return layout.Execute(w, p)
}

func date(unix float64) string {
	if unix == 0 {
		return "undated"
	}
	return time.Unix(int64(min(unix, 1e11)), 0).UTC().Format("2 Jan 2006, 15:04")
}

func length(metres float64) string {
	if metres < 1000 {
		return fmt.Sprintf("%.0f m", metres)
	}
	return fmt.Sprintf("%.1f km", metres/1000)
}
