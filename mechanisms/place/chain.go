package place

import (
	"math"
	"slices"
)

// chain is a video as a hidden Markov chain over an index. docs/video.md gives the model.
type chain struct {
	*Index
	// ahead grades how alike each place is to the next few.
	ahead         [][strides]uint8
	twins         func(a, b int) bool
	novelty       novelty
	habit         []float32 // each place's score of late
	last          *frame
	frames, spare []*frame
}

// frame is a picture that has yet to be settled. Its odds and its belief are of the places from some one on.
type frame struct {
	look   Look
	gait   gait
	from   int
	odds   []float32
	belief belief // given the pictures up to it
}

func newChain(x *Index, twins func(a, b int) bool) *chain {
	c := &chain{Index: x, ahead: make([][strides]uint8, x.Len()), twins: twins, habit: make([]float32, x.Len()), last: &frame{belief: unsure(x.Len())}}
	for i := range c.ahead {
		for k := range min(strides, x.Len()-i) {
			c.ahead[i][k] = uint8(max(0, min(grades-1, grades*x.looks[i].Alike(&x.looks[i+k]))))
		}
	}
	return c
}

// A video passes fewer than strides places with each picture. Likeness is kept in some grades.
const strides, grades = 12, 16

// gait is how a video may have moved between two pictures.
type gait struct {
	// weight is each stride's, for each grade of likeness between the places at its two ends.
	weight [strides][grades]float32
	cut    float32
}

// newGait favours the strides over which the known places change as much as the video just did.
// So neither speed need be known, or even.
func newGait(look, before *Look) (g gait) {
	const still = 0.8 // a camera that stands gives at least this likeness
	alike := max(0, look.Alike(before))
	// The less that a picture has changed, the surer it is that the place has not: slack is how far two
	// cameras differ in likeness, and odd the weight of a stride that does not fit at all.
	change := min(1, 0.2+(1-alike)/0.7)
	slack, odd := 0.2*math.Sqrt(change), 0.05*change*change
	g.cut = float32(cut * math.Pow(change, 4))
	for k := range strides {
		// Most videos are of about the same pace as the known one.
		usual := 0.002 + 0.6*math.Pow(0.35, float64(k-2))
		if k < 2 {
			usual = [...]float64{0.3, 1}[k]
		}
		if k > 0 && alike == 1 { // the same frame again
			usual /= 100
		}
		for grade := range grades {
			misfit := (float64(grade)+0.5)/grades - alike
			if k == 0 {
				misfit = max(0, still-alike)
			}
			g.weight[k][grade] = float32(usual * (odd + math.Exp(-misfit*misfit/(2*slack*slack))))
		}
	}
	return g
}

// moves returns the probability of each stride from a place.
func (c *chain) moves(g *gait, place int) (p [strides]float32) {
	var sum float32
	for k, grade := range c.ahead[place] {
		p[k] = g.weight[k][grade%grades]
		sum += p[k]
	}
	for k := range p {
		p[k] *= (1 - g.cut) / sum
	}
	return p
}

// window is the places that are worth a look for the next picture: all of them, unless the video is
// surely near one. Time would otherwise grow with the product of the two videos' lengths.
func (c *chain) window() (from, to int) {
	const around, sure, few = 256, 0.999, 2048 // places
	at := c.last.belief.at
	peak := slices.Index(at, slices.Max(at))
	near := belief{at: at[max(0, peak-around/2):min(len(at), peak+around/2)]}
	if c.Len() <= few || near.known() < sure {
		return 0, c.Len()
	}
	return max(0, c.last.from+peak-around), min(c.Len(), c.last.from+peak+around)
}

// each visits the strides from one frame's places to the next one's, by their numbers in the two.
func (c *chain) each(before, f *frame, visit func(from, to int, p []float32)) {
	var moves [strides]float32
	for i := range before.belief.at {
		to := before.from + i - f.from
		if first, end := max(0, -to), min(strides, len(f.odds)-to); first < end {
			moves = c.moves(&f.gait, before.from+i)
			visit(i, to+first, moves[first:end])
		}
	}
}

// forward adds a picture, and returns the evidence that it gives.
func (c *chain) forward(look Look) (evidence float64) {
	f, last := &frame{}, c.last
	if n := len(c.spare); n > 0 {
		f, c.spare = c.spare[n-1], c.spare[:n-1]
	}
	from, to := c.window()
	f.look, f.gait, f.from = look, newGait(&look, &last.look), from
	f.odds, f.belief.at = resized(f.odds, to-from), resized(f.belief.at, to-from)
	c.compare(f.odds, from, &look)
	fresh := c.novelty.of(&look)
	for i, score := range f.odds {
		// A place that one changing picture after another resembles is no likelier for that.
		const memory, usual = 3, 1 // pictures, and standard deviations
		habit := &c.habit[from+i]
		f.odds[i] = odds(score-max(0, *habit-usual), fresh)
		*habit += float32(fresh) * (score - *habit) / memory
	}
	f.belief.wander(&last.belief, f.gait.cut, c.Len())
	c.each(last, f, func(from, to int, moves []float32) {
		for k, p := range moves {
			f.belief.at[to+k] += p * last.belief.at[from]
		}
	})
	c.last, c.frames = f, append(c.frames, f)
	return math.Log(float64(f.belief.observe(f.odds)))
}

func resized(s []float32, n int) []float32 { return slices.Grow(s[:0], n)[:n] }

// settle returns the oldest frames' sightings, in the light of the later ones.
func (c *chain) settle(n int) []Sighting {
	// Later is how well each state of a frame explains the pictures after it.
	sightings, later := make([]Sighting, n), belief{slices.Repeat([]float32{1}, len(c.last.odds)), 1}
	var likely, earlier belief
	for t, f := range slices.Backward(c.frames) {
		if t < n {
			likely = belief{append(likely.at[:0], f.belief.at...), f.belief.elsewhere * later.elsewhere}
			likely.observe(later.at)
			sightings[t] = c.choose(f, likely.at)
		}
		if t == 0 {
			break
		}
		later.observe(f.odds)
		earlier = belief{resized(earlier.at, len(c.frames[t-1].odds)), (1-f.gait.cut)*later.elsewhere + f.gait.cut*later.known()/float32(c.Len())}
		for i := range earlier.at {
			earlier.at[i] = f.gait.cut * later.elsewhere
		}
		c.each(c.frames[t-1], f, func(from, to int, moves []float32) {
			for k, p := range moves {
				earlier.at[from] += p * later.at[to+k]
			}
		})
		later, earlier = earlier, later
	}
	c.spare, c.frames = append(c.spare, c.frames[:n]...), c.frames[n:]
	return sightings
}

// choose picks the likeliest place. Its neighbours, as far as they look much the same, are as good as it.
func (c *chain) choose(f *frame, likely []float32) Sighting {
	const (
		beside, same = 3, 0.4
		// A picture that adds little to the chain can still tell one neighbour from the next.
		sharpness = 5
	)
	look, looks := &f.look, c.looks[f.from:]
	peak := slices.Index(likely, slices.Max(likely))
	from, to := peak, peak
	for from > 0 && (peak-from < beside || looks[from-1].Alike(&looks[peak]) > same) {
		from--
	}
	for to < len(likely)-1 && (to-peak < beside || looks[to+1].Alike(&looks[peak]) > same) {
		to++
	}
	s, best := Sighting{Place: f.from + peak}, 0.0
	for i, w := range likely {
		near := from <= i && i <= to
		if near || c.twins != nil && w > 1e-3 && c.twins(f.from+peak, f.from+i) {
			s.Confidence = min(1, s.Confidence+float64(w))
		}
		if !near {
			continue
		}
		around := likely[max(i-1, 0)] + likely[min(i+1, len(likely)-1)]
		merit := float64(w+0.7*around) * math.Exp(sharpness*float64(look.resembles(&looks[i])))
		if *look == looks[i] && !look.Blank() {
			merit *= 1e6 // the very picture
		}
		if merit > best {
			s.Place, best = f.from+i, merit
		}
	}
	return s
}
