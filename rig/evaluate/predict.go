package evaluate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
)

// window also has the map of a place some way further on.
type window struct {
	road.Window
	shifted float64
}

// withShift takes the map from 200 m on, or a third of a shorter trial, and from its start once it runs out.
func withShift(windows []road.Window) (shifted []window) {
	const shift, fewest = 200, 3
	if len(windows) < fewest {
		return nil
	}
	first, last := windows[0].Along, windows[len(windows)-1].Along
	for _, w := range windows {
		there := w.Along + min(shift, (last-first)/3)
		if there > last {
			there -= last - first
		}
		i := slices.IndexFunc(windows, func(other road.Window) bool { return other.Along >= there })
		shifted = append(shifted, window{w, windows[max(i, 0)].Road})
	}
	return shifted
}

// The predictors.
const (
	noMap = iota
	withMap
	noEngine
	shifted
	predictors
)

// miss is the error of each predictor in one window.
type miss struct {
	seconds float64
	by      [predictors]float64
}

// predict gives each predictor the engine gain and the offset that suit it best on one trip, as a daemon finds
// its own. It also returns the map's gain.
//
// No gain may be under half of the map's. If it could fall to 0, a vehicle that holds its speed on every hill
// would be predicted perfectly, with no map and no engine.
func predict(windows []window) (_ []miss, mapsGain float64) {
	const fewest = 8
	if len(windows) < fewest {
		return nil, 0
	}
	misses := make([]miss, len(windows))
	effort, rest, weights := make([]float64, len(windows)), make([]float64, len(windows)), make([]float64, len(windows))
	for _, p := range []int{withMap, noMap, noEngine, shifted} {
		for i, w := range windows {
			effort[i], weights[i] = w.Effort, w.Seconds
			rest[i] = w.Accel + w.Drag - [predictors]float64{withMap: w.Road, noEngine: w.Motion, shifted: w.shifted}[p]
		}
		_, gain := stat.LinearRegression(effort, rest, weights, false)
		if gain = max(gain, mapsGain/2); math.IsNaN(gain) { // the effort never varied
			gain = 1
		}
		if p == withMap {
			mapsGain = gain
		}
		offset := stat.Mean(rest, weights) - gain*stat.Mean(effort, weights)
		for i := range misses {
			misses[i].seconds, misses[i].by[p] = weights[i], rest[i]-gain*effort[i]-offset
		}
	}
	return misses, mapsGain
}

func summarise(name string, misses []miss) Row {
	row, squares := Row{Name: name}, [predictors]float64{}
	for _, m := range misses {
		row.Seconds += m.seconds
		for p, e := range m.by {
			squares[p] += m.seconds * e * e
		}
	}
	rms := func(p int) float64 { return math.Sqrt(squares[p] / max(row.Seconds, 1)) }
	row.NoMap, row.Map, row.NoEngine, row.Shifted = rms(noMap), rms(withMap), rms(noEngine), rms(shifted)
	return row
}

// Verdict is what an evaluation shows.
type Verdict string

// The verdicts.
const (
	// TooLittle is for a map in which too little road was driven twice in one direction.
	TooLittle Verdict = "too_little"
	NoHelp    Verdict = "no_help"
	// Unproven is for a map that helps, but no more than one made with no engine model.
	Unproven Verdict = "unproven"
	Helps    Verdict = "helps"
)

// beats tells whether the map's error is 5% below another's, by two standard errors, and by a tenth of all that
// the map gains. Neighbouring windows share their gusts and their traffic, so the standard error is taken over blocks of them.
func beats(misses []miss, rival int) bool {
	const blocks, margin = 20, 0.95
	var gains []float64
	var ours, theirs, bare float64
	for block := range slices.Chunk(misses, max(4, len(misses)/blocks)) {
		gain := 0.0
		for _, m := range block {
			a, b := m.seconds*m.by[withMap]*m.by[withMap], m.seconds*m.by[rival]*m.by[rival]
			ours, theirs, bare, gain = ours+a, theirs+b, bare+m.seconds*m.by[noMap]*m.by[noMap], gain+b-a
		}
		gains = append(gains, gain)
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	return ours < margin*margin*theirs && theirs-ours > (bare-ours)/10 && mean > 2*stat.StdErr(deviation, float64(len(gains)))
}

func (r *Result) judge(misses []miss, gains []float64) {
	const fewest = 24 // windows: some minute and a half
	all, cut := r.All, math.Round(100*r.All.Cut())
	switch {
	case len(misses) < fewest:
		r.Verdict, r.Summary = TooLittle, fmt.Sprintf("Nothing can be said: too little road was driven under power, in one direction, by more than one %s.", r.By)
	case !beats(misses, noMap):
		r.Verdict, r.Summary = NoHelp, fmt.Sprintf("The map does not help. The error is %.3f m/s² with it and %.3f without, which is no clear gain.", all.Map, all.NoMap)
	case !beats(misses, shifted):
		r.Verdict, r.Summary = NoHelp, fmt.Sprintf("The map does not help. It cuts the error by %g%%, but does about as well when it is shifted along the road.", cut)
	case !beats(misses, noEngine):
		r.Verdict, r.Summary = Unproven, fmt.Sprintf("The map cuts the error by %g%%, but one made with no engine model does about as well. "+
			"So it may hold no more than where drivers speed up and slow down, and this is no evidence that it holds road force.", cut)
	default:
		r.Verdict, r.Summary = Helps, fmt.Sprintf("The map helps. It cuts the error in acceleration by %g%%, from %.3f to %.3f m/s², "+
			"and beats both a map made with no engine model and one shifted along the road.", cut, all.NoMap, all.Map)
	}
	if gain := series.Median(gains); r.Verdict != TooLittle && (gain < 0.6 || gain > 1.6) {
		r.Summary += fmt.Sprintf(" The throttle moved the vehicles %.2f times as much as their specs say, so it tells little of the force, or [vehicle] is wrong.", gain)
	}
}
