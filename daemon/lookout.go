package daemon

import (
	"slices"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
)

const (
	// The map is fitted this far ahead, whichever is more.
	aheadCells   = 256
	aheadSeconds = 20
	// With no route, tiles are fetched this far around, whichever is more.
	fetchMetres  = 1.5 * geo.TileSize
	fetchSeconds = 45
	// guessEvery is how many cells a vehicle drives between two guesses at its path.
	guessEvery = 8
)

// lookout keeps the map of the road ahead ready: along the route if there is one, and otherwise
// along the way that known passes went from here.
type lookout struct {
	cell    float64
	routed  bool
	library road.Library
	want    func([]geo.Tile)

	survey *road.Survey // nil until there is a path
	path   int          // its number: 0 for the route, and counting the guesses

	// Of the hazards that were heard of, only those that apply to this vehicle are heeded.
	heard, heeded warnings
	applies       func(*road.Slide) bool
	dated         bool // they have been checked against the vehicle's own date
	warned        bool // the survey has them

	centre    geo.Tile // of the tiles that are wanted
	hasCentre bool
	guessedAt geo.Point
}

func newLookout(route *geo.Path, cell float64, library road.Library, want func([]geo.Tile), applies func(*road.Slide) bool) *lookout {
	l := &lookout{applies: applies, cell: cell, routed: route != nil, library: library, want: want}
	if l.routed {
		l.survey = road.NewSurvey(route, cell)
		want(road.Tiles(route))
	}
	return l
}

// changed notes that a tile's experiences have changed.
func (l *lookout) changed(tile geo.Tile) {
	l.guessedAt = geo.Point{}
	if l.survey != nil {
		l.survey.Changed(tile)
	}
}

// outdate notes that any tile may have changed.
func (l *lookout) outdate() {
	l.guessedAt = geo.Point{}
	if l.survey != nil {
		l.survey.Outdate()
	}
}

func (l *lookout) warn(heard warnings) {
	l.heard, l.dated, l.warned = heard, false, false
}

// look returns the map ahead of a vehicle, or nil if there is no telling where it will go.
// It returns the same Profile until that is outdated.
func (l *lookout) look(t *tick) *road.Profile {
	s := &t.Status
	ahead := max(aheadCells*l.cell, aheadSeconds*s.Speed)
	if !l.routed && s.HasPose {
		l.fetchAround(s)
		l.guess(t, ahead)
	}
	if l.survey == nil {
		return nil
	}
	if epoch := t.Reading.Epoch; epoch.Known && !l.dated {
		l.heard, l.dated, l.warned = l.heard.dated(t.Reading.Time+epoch.V), true, false
	}
	if !l.warned {
		l.heeded = slices.DeleteFunc(slices.Clone(l.heard), func(s road.Slide) bool { return !l.applies(&s) })
		l.survey.Warn(l.heeded)
		l.warned = true
	}
	along := 0.0
	if l.follows(t) {
		along = s.Along
	}
	return l.survey.Cover(along-guessEvery*l.cell, along+ahead, l.library)
}

// follows tells whether the vehicle is on the path that is surveyed.
func (l *lookout) follows(t *tick) bool {
	return l.survey != nil && t.Status.Located && t.Path == l.path
}

func (l *lookout) fetchAround(s *control.Status) {
	if tile := geo.TileAt(s.Pose.At.LatLon()); !l.hasCentre || tile != l.centre {
		l.centre, l.hasCentre = tile, true
		l.want(geo.TilesAround(tile.Centre(), max(fetchMetres, fetchSeconds*s.Speed)))
	}
}

// guess replaces a predicted path that the vehicle has left, or is about to run out of.
func (l *lookout) guess(t *tick, ahead float64) {
	s, left := &t.Status, 0.0
	if l.follows(t) {
		left = l.survey.Path().Length() - s.Along
	}
	if left > ahead || !s.Pose.Heading.Known() || s.Pose.At.Distance(l.guessedAt) < guessEvery*l.cell {
		return
	}
	l.guessedAt = s.Pose.At
	path := road.Predict(s.Pose, l.cell, l.library)
	if path == nil {
		return
	}
	behind := path.Project(s.Pose.At, 0, ahead/4).Along
	if left <= 0 || path.Length()-behind > left+4*guessEvery*l.cell {
		l.survey, l.path, l.warned = road.NewSurvey(path, l.cell), l.path+1, false
	}
}
