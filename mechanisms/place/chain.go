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

// frame is a picture that has yet to be settled.
type frame struct {
	look   Look
	gait   gait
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

// forward adds a picture, and returns the evidence that it gives.
func (c *chain) forward(look Look) (evidence float64) {
	var f *frame
	if n := len(c.spare); n > 0 {
		f, c.spare = c.spare[n-1], c.spare[:n-1]
	} else {
		f = &frame{odds: make([]float32, c.Len()), belief: unsure(c.Len())}
	}
	f.look, f.gait = look, newGait(&look, &c.last.look)
	c.compare(f.odds, 0, &look)
	fresh := c.novelty.of(&look)
	for i, score := range f.odds {
		// A place that one changing picture after another resembles is no likelier for that.
		const memory, usual = 3, 1 // pictures, and standard deviations
		f.odds[i] = odds(score-max(0, c.habit[i]-usual), fresh)
		c.habit[i] += float32(fresh) * (score - c.habit[i]) / memory
	}
	f.belief.wander(&c.last.belief, f.gait.cut)
	for i, w := range c.last.belief.at {
		moves := c.moves(&f.gait, i)
		for k, p := range moves[:min(strides, c.Len()-i)] {
			f.belief.at[i+k] += p * w
		}
	}
	c.last, c.frames = f, append(c.frames, f)
	return math.Log(float64(f.belief.observe(f.odds)))
}

// settle returns the oldest frames' sightings, in the light of the later ones.
func (c *chain) settle(n int) []Sighting {
	// How well each state explains the pictures after some frame.
	sightings, later := make([]Sighting, n), belief{slices.Repeat([]float32{1}, c.Len()), 1}
	likely := unsure(c.Len())
	for t, f := range slices.Backward(c.frames) {
		if t < n {
			copy(likely.at, f.belief.at)
			likely.elsewhere = f.belief.elsewhere * later.elsewhere
			likely.observe(later.at)
			sightings[t] = c.choose(&f.look, likely.at)
		}
		later.observe(f.odds)
		leaving := f.gait.cut * later.elsewhere
		later.elsewhere = (1-f.gait.cut)*later.elsewhere + f.gait.cut*later.known()/float32(c.Len())
		for i := range later.at {
			moves, sum := c.moves(&f.gait, i), leaving
			for k, p := range moves[:min(strides, c.Len()-i)] {
				sum += p * later.at[i+k]
			}
			later.at[i] = sum
		}
	}
	c.spare, c.frames = append(c.spare, c.frames[:n]...), c.frames[n:]
	return sightings
}

// choose picks the likeliest place. Its neighbours, as far as they look much the same, are as good as it.
func (c *chain) choose(look *Look, likely []float32) Sighting {
	const (
		beside, same = 3, 0.4
		// A picture that adds little to the chain can still tell one neighbour from the next.
		sharpness = 5
	)
	peak := slices.Index(likely, slices.Max(likely))
	from, to := peak, peak
	for from > 0 && (peak-from < beside || c.looks[from-1].Alike(&c.looks[peak]) > same) {
		from--
	}
	for to < len(likely)-1 && (to-peak < beside || c.looks[to+1].Alike(&c.looks[peak]) > same) {
		to++
	}
	s, best := Sighting{Place: peak}, 0.0
	for i, w := range likely {
		near := from <= i && i <= to
		if near || c.twins != nil && w > 1e-3 && c.twins(peak, i) {
			s.Confidence = min(1, s.Confidence+float64(w))
		}
		if !near {
			continue
		}
		around := likely[max(i-1, 0)] + likely[min(i+1, len(likely)-1)]
		merit := float64(w+0.7*around) * math.Exp(sharpness*float64(look.resembles(&c.looks[i])))
		if *look == c.looks[i] && !look.Blank() {
			merit *= 1e6 // the very picture
		}
		if merit > best {
			s.Place, best = i, merit
		}
	}
	return s
}
