package place

import (
	"errors"
	"fmt"
	"image"
	"iter"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/series"
)

// Way is where a video went, among places that a vehicle has seen.
type Way struct {
	// Drive is as if the video's vehicle had kept a log.
	Drive []road.Observation
	// The way is that of the pictures from First to Last, of which Known were recognised.
	First, Last, Known, Pictures int
	// Fastest is the most that the vehicle has itself done on the way, in m/s. Capped says that the video is faster.
	Fastest float64
	Capped  bool
}

// Follow matches a video of some pictures a second against reels, whose places are some metres apart.
// It leaves out a start and an end that it does not know, and fails at a gap that it cannot bridge.
//
// The drive is nowhere faster than the vehicle has gone, since a video may have been sped up.
func Follow(reels []*Reel, spacing float64, video iter.Seq[*image.Gray], rate float64) (w Way, err error) {
	line := line{spacing: spacing}
	var looks []Look
	for _, r := range slices.SortedFunc(slices.Values(reels), (*Reel).Compare) {
		for i := range r.Places {
			line.places, looks = append(line.places, &r.Places[i]), append(looks, r.Places[i].Look)
		}
	}
	twins := func(a, b int) bool { return line.places[a].Near(line.places[b], spacing) }
	sightings := slices.Collect(NewIndex(looks).Match(video, twins))
	w.Pictures = len(sightings)
	for now, s := range lasting(sightings) {
		if w.Known++; w.Known == 1 {
			w.First = now
		}
		if !line.reach(s.Place, float64(w.Last)/rate, float64(now)/rate) {
			return w, fmt.Errorf("between %.1f s and %.1f s, the video goes %.0f m by a way that this vehicle has not seen; drive that once, or cut the video there",
				float64(w.Last)/rate, float64(now)/rate, line.places[s.Place].At.Distance(line.knots[len(line.knots)-1].At))
		}
		w.Last = now
	}
	if len(line.knots) < 2 {
		return w, errors.New("the video shows no road that this vehicle has seen")
	}
	for _, k := range line.knots {
		w.Fastest = max(w.Fastest, k.Speed)
	}
	speeds := line.speeds()
	for i, speed := range speeds {
		w.Capped, speeds[i] = w.Capped || speed > 1.1*w.Fastest, min(speed, w.Fastest)
	}
	w.Drive = line.drive(speeds)
	return w, nil
}

// line joins the places that a video has reached.
type line struct {
	places  []*Place
	spacing float64
	knots   []knot
	last    int // the place of the last knot
}

// knot is a place on the line, and when the video was there, in seconds.
type knot struct {
	*Place
	along, came, left float64
}

// lasting yields the known sightings and their numbers, but for short runs. Two walls may look alike by
// chance for as long as they are in view.
func lasting(sightings []Sighting) iter.Seq2[int, Sighting] {
	const shortest = 20 // places
	return func(yield func(int, Sighting) bool) {
		for from, to := 0, 0; from < len(sightings); from = max(to, from+1) {
			passed := map[int]bool{}
			for to = from; to < len(sightings) && sightings[to].Known(); to++ {
				for place := sightings[to].Place; place > sightings[max(from, to-1)].Place && place > sightings[to].Place-strides; place-- {
					passed[place] = true
				}
			}
			for i := from; i < to && len(passed) >= shortest; i++ {
				if !yield(i, sightings[i]) {
					return
				}
			}
		}
	}
}

// reach takes the video to a place between two times, and tells whether the way there is known.
func (l *line) reach(place int, since, now float64) bool {
	const blind = 50 // places that may pass unrecognised
	if len(l.knots) == 0 {
		l.knots, l.last = []knot{{l.places[place], 0, now, now}}, place
		return true
	}
	end, p := &l.knots[len(l.knots)-1], l.places[place]
	between := []*Place{p}
	switch {
	case l.last < place && place <= l.last+blind && unbroken(l.places[l.last:place+1], l.spacing):
		between = l.places[l.last+1 : place+1]
	case !unbroken([]*Place{end.Place, p}, l.spacing):
		return false
	case end.At.Toward(p.At).Cos(end.Heading) < sameWay: // it stands, or another trip's place lies beside this one
		end.left = now
		return true
	}
	for i, p := range between {
		before, t := l.knots[len(l.knots)-1], since+(now-since)*float64(i+1)/float64(len(between))
		l.knots = append(l.knots, knot{p, before.along + before.At.Distance(p.At), t, t})
	}
	l.last = place
	return true
}

// unbroken tells whether each place is so near the last that the way between them is plain.
func unbroken(places []*Place, spacing float64) bool {
	for i, p := range places[1:] {
		const pictures = 0.3 // s: a few of a camera's
		if q := places[i]; p.At.Distance(q.At) > 6*spacing+2*(p.Accuracy+q.Accuracy)+pictures*p.Speed {
			return false
		}
	}
	return true
}

// speeds returns the video's at each knot, and 0 where it stood.
func (l *line) speeds() []float64 {
	const (
		stop, over = 1.5, 1.5 // s: the shortest stop, and how far each way a speed is measured
		around     = 8        // knots
	)
	stood := make([]bool, len(l.knots))
	for i, k := range l.knots {
		var stays []float64
		for _, other := range l.knots[max(0, i-around):min(len(l.knots), i+around+1)] {
			stays = append(stays, other.left-other.came)
		}
		stood[i] = k.left-k.came > stop+3*series.Median(stays)
	}
	speeds := make([]float64, len(l.knots))
	for i, k := range l.knots {
		if stood[i] {
			continue
		}
		from, to := max(0, i-1), min(len(l.knots)-1, i+1)
		for from > 0 && !stood[from] && k.came-l.knots[from].came < over {
			from--
		}
		for to < len(l.knots)-1 && !stood[to] && l.knots[to].came-k.came < over {
			to++
		}
		begin := l.knots[from].came
		if stood[from] {
			begin = l.knots[from].left
		}
		speeds[i] = (l.knots[to].along - l.knots[from].along) / (l.knots[to].came - begin)
	}
	return speeds
}

// drive goes along the line at some speeds, and stands for a while at each 0.
func (l *line) drive(speeds []float64) (drive []road.Observation) {
	const tick, stand = 0.1, 2.0 // s
	now := 0.0
	see := func(at geo.Point, speed, accuracy float64) {
		drive = append(drive, road.Observation{
			Time: now, Epoch: math.NaN(), WheelSpeed: speed, HasFix: true, Fix: road.Fix{Time: now, At: at, Speed: speed, Accuracy: accuracy},
		})
	}
	for i, k := range l.knots[:len(l.knots)-1] {
		for until := now + stand; speeds[i] == 0 && now < until; now += tick {
			see(k.At, 0, k.Accuracy)
		}
		next, v, gain := l.knots[i+1], speeds[i], speeds[i+1]-speeds[i]
		if v == 0 && gain == 0 { // one stop, seen at two places
			continue
		}
		lasts := (next.along - k.along) / (v + gain/2)
		steps := math.Ceil(lasts / tick)
		for step := range int(steps) {
			part := float64(step) / steps
			see(k.At.Between(next.At, part*(v+gain*part/2)/(v+gain/2)), v+gain*part, k.Accuracy)
			now += lasts / steps
		}
	}
	return drive
}
