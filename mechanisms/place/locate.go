package place

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"roadforce/mechanisms/geo"
)

// Locator finds a vehicle on its route, from what it sees and how far its wheels have rolled.
// It is Match for a camera whose strides are measured, and which cannot wait for hindsight.
type Locator struct {
	path   *geo.Path
	marks  []mark  // in order along the path
	index  *Index  // of their looks
	width  float64 // of a bin, m
	belief belief  // over bins along the path
	spare  belief
	odds   []float32 // of the bins
	scores []float32 // of the marks

	novelty novelty
	peak    int
	sure    bool
	placed  bool // it has been found or told
	onTrial bool
	tried   float64 // bins since the trial began
}

// Fix is a distance along a path, and its standard deviation, in metres.
type Fix struct {
	Along, Accuracy float64
	// Trial is the metres within which a later fix must bear this one out, or 0 if none need.
	Trial float64
}

// NewLocator takes those places of some reels that lie on a path and face along it. They are kept
// some metres apart. It returns nil if there is none.
func NewLocator(path *geo.Path, reels []*Reel, spacing float64) *Locator {
	l := &Locator{path: path, marks: project(path, reels, spacing)}
	if len(l.marks) == 0 {
		return nil
	}
	looks := make([]Look, len(l.marks))
	for i, m := range l.marks {
		looks[i] = m.Look
	}
	bins := int(math.Ceil(path.Length() / spacing))
	l.index, l.width, l.belief, l.spare = NewIndex(looks), path.Length()/float64(bins), unsure(bins), unsure(bins)
	l.odds, l.scores = make([]float32, bins), make([]float32, len(looks))
	return l
}

// Tell says where the vehicle is known to be by other means, to within some metres.
func (l *Locator) Tell(along, accuracy float64) {
	for i := range l.odds {
		miss := l.apart(l.centre(i), l.centre(l.bin(along))) / max(l.width, accuracy)
		l.odds[i] = float32(math.Exp(-min(miss*miss/2, 30)))
	}
	l.belief = unsure(len(l.odds))
	l.belief.elsewhere = 1e-9
	l.belief.observe(l.odds)
	l.peak, l.sure, l.placed, l.onTrial = l.bin(along), true, true, false
}

func (l *Locator) centre(bin int) float64 { return (float64(bin) + 0.5) * l.width }

func (l *Locator) bin(along float64) int {
	return max(0, min(len(l.odds)-1, int(l.path.Wrap(along)/l.width)))
}

// apart is how far a lies beyond b, the short way round a lap.
func (l *Locator) apart(a, b float64) float64 {
	if l.path.Closed() {
		return math.Remainder(a-b, l.path.Length())
	}
	return a - b
}

// Step takes a picture, and the metres that the vehicle has come since the last. It gives a fix
// only if the pictures so far leave no doubt, and this one itself shows the place.
//
// A vehicle that has yet to move has only one view. If that is plain, it is believed on trial.
func (l *Locator) Step(look *Look, metres float64) (fix Fix, found bool) {
	const (
		certain = 0.999
		// A trial is passed with a fix between these many bins from its start.
		soonest, latest = 4, 12
	)
	bins := metres / l.width
	l.roll(bins)
	from, to := l.window()
	marks, scores := l.marks[from:to], l.scores[:to-from]
	l.index.compare(scores, from, look)
	l.observe(marks, scores, l.novelty.of(look))
	if standing := math.Abs(bins) < 0.02; standing && !l.placed {
		if along, plain := l.unmistakable(marks, scores); plain {
			l.Tell(along, 0)
			l.onTrial, l.tried = true, 0
		}
	}

	confidence := l.confidence()
	fix, shown := l.pinpoint(marks, scores)
	found = shown && confidence >= certain
	l.sure, l.placed, l.tried = confidence > 0.9, l.placed || found, l.tried+bins
	switch {
	case !l.onTrial:
	case math.Abs(l.tried) > latest:
		l.onTrial, l.placed = false, found
	case math.Abs(l.tried) < soonest:
		fix.Trial = latest * l.width
	case found:
		l.onTrial = false
	}
	return fix, found
}

// beside is how many bins from the likeliest are still the same place.
const beside = 3

// confidence finds the likeliest bin, and returns the probability of that place. The route may come by it twice.
func (l *Locator) confidence() (sum float32) {
	l.peak = slices.Index(l.belief.at, slices.Max(l.belief.at))
	here := l.path.At(l.centre(l.peak))
	for i, w := range l.belief.at {
		if w > 1e-6 && l.path.At(l.centre(i)).Distance(here) < (beside+0.5)*l.width {
			sum += w
		}
	}
	return sum
}

// pinpoint places a picture among the marks about the likeliest bin, if it shows one of them.
func (l *Locator) pinpoint(marks []mark, scores []float32) (fix Fix, shown bool) {
	const shows = 4 // standard deviations
	var near []int
	best := 0
	for i, m := range marks {
		if math.Abs(l.apart(l.centre(l.bin(m.along)), l.centre(l.peak))) <= beside*l.width {
			if near = append(near, i); len(near) == 1 || scores[i] > scores[best] {
				best = i
			}
		}
	}
	if len(near) == 0 || scores[best] < shows {
		return fix, false
	}
	var offset, total float64
	for _, i := range near {
		weight := float64(max(0, scores[i]-scores[best]/3))
		offset, total = offset+weight*l.apart(marks[i].along, marks[best].along), total+weight
	}
	gap := 2 * beside * l.width / float64(len(near))
	return Fix{Along: marks[best].along + offset/total, Accuracy: math.Hypot(marks[best].Accuracy, max(gap, l.width)/3)}, true
}

// unmistakable tells whether one picture stands out at one place alone.
func (l *Locator) unmistakable(marks []mark, scores []float32) (along float64, plain bool) {
	// In recorded videos, a few pictures in a thousand do so at a wrong place.
	const least, ahead = 6.5, 3 // standard deviations
	best := slices.Index(scores, slices.Max(scores))
	for i, m := range marks {
		if scores[i] > scores[best]-ahead && !m.Near(marks[best].Place, l.width) {
			return 0, false
		}
	}
	return marks[best].along, scores[best] >= least
}

// window is the marks that are worth a look: all of them, unless the vehicle knows roughly where it is.
func (l *Locator) window() (from, to int) {
	const around = 256
	here := sort.Search(len(l.marks), func(i int) bool { return l.marks[i].along >= l.centre(l.peak) })
	if from, to = here-around, here+around; !l.sure || l.path.Closed() && (from < 0 || to > len(l.marks)) {
		return 0, len(l.marks)
	}
	return max(0, from), min(len(l.marks), to)
}

// roll moves the belief on by some bins. Sharing each weight between two spreads it by about as
// much as a wheel's scale is in doubt.
func (l *Locator) roll(bins float64) {
	n, whole := len(l.odds), math.Floor(bins)
	part := float32(bins - whole)
	l.spare.wander(&l.belief, cut, n)
	for i, w := range l.belief.at {
		for k, share := range [...]float32{1 - part, part} {
			to := i + int(whole) + k
			if l.path.Closed() {
				to = (to%n + n) % n
			}
			l.spare.at[max(0, min(n-1, to))] += (1 - cut) * share * w
		}
	}
	l.belief, l.spare = l.spare, l.belief
}

// observe gives each bin the odds of the best mark about it. A bin with none is as good as elsewhere.
func (l *Locator) observe(marks []mark, scores []float32, fresh float64) {
	// The camera is the same, so more is asked of it. No score is better than a good one, and evidence
	// fades, or else trifles would in the end choose between two aisles that look alike.
	const stricter, enough, memory = 0.7, 4.5, 0.9
	clear(l.odds)
	for i, m := range marks {
		ratio := odds(min(scores[i]-stricter, enough), fresh)
		for _, side := range [...]float64{-0.5, 0.5} {
			bin := l.bin(m.along + side*l.width)
			l.odds[bin] = max(l.odds[bin], ratio)
		}
	}
	for i, ratio := range l.odds {
		l.odds[i] = cmp.Or(ratio, 1)
	}
	l.belief.fade(math.Pow(memory, fresh))
	l.belief.observe(l.odds)
}
