package seek

import "math"

// look is a view that the agent went and took.
type look struct {
	from Pose
	matcher
}

// look goes as near to a pose as it can, and looks.
func (a *agent) look(from Pose) (look, error) {
	if err := a.Reach(from); err != nil {
		return look{}, err
	}
	return look{a.Pose, newMatcher(newView(a.Body.Look(), a.fieldOfView), mostSlide)}, nil
}

// search looks from a pose, and from so many sidesteps to each side of it. It updates the belief and the best pose,
// and returns how well they match.
func (a *agent) search(centre Pose, sidesteps int) (score float64, err error) {
	const (
		// sidestep is in metres. It fits in a passage 1 m wide.
		sidestep = 0.22
		// keenness makes a look that scores 0.1 more count twenty times as much.
		keenness = 30
	)
	looks := make([]look, 2*sidesteps+1)
	for i := range looks {
		if looks[i], err = a.look(centre.After(Step{Left: float64(sidesteps-i) * a.side * sidestep})); err != nil {
			return 0, err
		}
		if i == 0 { // it may have been stopped short
			centre = centre.After(Step{Ahead: centre.To(a.Pose).Ahead})
		}
	}
	if sidesteps > 0 {
		a.side = -a.side
	}
	a.place = a.place.after(a.best.To(centre).Ahead)
	fits := a.compare(looks)

	var (
		mean          fit
		left, weights float64
	)
	for i, f := range fits {
		score, _ := f.peak()
		weight := math.Exp(keenness * score)
		left, weights = left+weight*centre.To(looks[i].from).Left, weights+weight
		mean.add(&f, 1/float64(len(looks)))
	}
	score, shift := mean.peak()
	// With its view blocked, the agent keeps the heading that it reckoned.
	trust := min(max((score-hopeless)/(certain-hopeless), 0), 1)
	a.best = centre.After(Step{Left: left / weights, Turn: trust * shift * a.fieldOfView / columns})
	return score, nil
}

// compare weighs the frames that may come next by how they match the looks, and returns each look's fit to the likely ones.
func (a *agent) compare(looks []look) []fit {
	first, end := a.place.candidates()
	each, scores := make([][]fit, end-first), make([]float64, end-first)
	for frame, v := range a.views[first:end] {
		// What is far away agrees between the looks, and what is in the way does not.
		var mean fit
		for i, l := range looks {
			each[frame] = append(each[frame], l.match(v))
			mean.add(&each[frame][i], 1/float64(len(looks)))
		}
		scores[frame], _ = mean.peak()
	}
	a.place.observe(first, scores)
	fits := make([]fit, len(looks))
	for frame := range each {
		for i := range fits {
			fits[i].add(&each[frame][i], a.place.chance(first+frame))
		}
	}
	return fits
}

// cast searches more widely, in place, in heading and in the video, and starts afresh from a view that it recognises.
func (a *agent) cast() (found bool, err error) {
	// In metres and radians, about as far as one match reaches; and in frames, some 3 m either way.
	const sidestep, glance, behind, ahead = 0.45, 0.5, 15, 20
	centre, near, best, sweep := a.best, a.place.likeliest(), recognised, glance
	for _, across := range [...]float64{1, 2, 0, -1, -2} {
		for _, turn := range [...]float64{-sweep, 0, sweep} {
			l, err := a.look(centre.After(Step{Left: across * a.side * sidestep, Turn: turn}))
			if err != nil {
				return false, err
			}
			for frame := max(near-behind, 0); frame < min(near+ahead, len(a.views)); frame++ {
				f := l.match(a.views[frame])
				if score, shift := f.peak(); score > best {
					best, found = score, true
					a.best, a.place = l.from.After(Step{Turn: shift * a.fieldOfView / columns}), newPlace(len(a.views), frame)
				}
			}
		}
		sweep = -sweep
	}
	return found, nil
}
