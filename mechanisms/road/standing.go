package road

import (
	"cmp"
	"math"
	"slices"

	"roadforce/mechanisms/series"
)

// block is about a second of a pass, by its data sheet alone, in m/s².
type block struct {
	known  bool
	accel  float64 // with the drag taken out
	effort float64
	sample int // its last, in the pass
}

func (b block) road() float64 { return b.accel - b.effort }

// blockLength is the metres that some passes cover in a second, or in a few of their samples.
func blockLength(passes []*pass, cell float64) float64 {
	lengths := make([]float64, len(passes))
	for i, p := range passes {
		lengths[i] = max((p.to()-p.from())/p.duration(), 3*p.stride())
	}
	return max(3*cell, series.Median(lengths))
}

// blocks sums a pass up over a path of some length.
func (p *pass) blocks(length, each float64) []block {
	blocks, times := make([]block, int(length/each)+1), make([]float64, int(length/each)+1)
	covered := make([]float64, len(blocks))
	for i := 1; i < len(p.along); i++ {
		a, b, at := &p.motion[p.first+i-1], &p.motion[p.first+i], int(p.along[i-1]/each)
		if a.telling && b.telling && p.along[i-1] >= 0 && at < len(blocks) {
			dt := (a.duration + b.duration) / 2
			blocks[at].accel += b.speed - a.speed + a.drag.rise + b.drag.fall
			blocks[at].effort += a.drive.rise + b.drive.fall - a.brake.rise - b.brake.fall
			blocks[at].sample, times[at], covered[at] = i, times[at]+dt, covered[at]+b.speed*dt
		}
	}
	for i := range blocks {
		if b := &blocks[i]; covered[i] > each/2 {
			b.known, b.accel, b.effort = true, b.accel/times[i], b.effort/times[i]
		}
	}
	return blocks
}

// jury compares passes with one another before any fit, which a liar would bend toward itself.
type jury struct {
	passes []*pass
	blocks [][]block
}

func newJury(passes []*pass, length, each float64) *jury {
	j := &jury{passes: passes}
	for _, p := range passes {
		j.blocks = append(j.blocks, p.blocks(length, each))
	}
	return j
}

// fewestBlocks is how much two passes must share to say anything of each other.
const fewestBlocks = 8

// distance is how far apart two passes put the road, in m/s², beyond what a payload, wear and a wind
// explain. It is robust, so a change in under half of the road does not show. It is NaN if they share too little.
func distance(p, q []block) float64 {
	const gains, offsets = 0.5, 0.12
	var gaps, efforts []float64
	var xx, xy float64
	for i := range p {
		if p[i].known && q[i].known {
			gap, effort := p[i].road()-q[i].road(), (p[i].effort+q[i].effort)/2
			gaps, efforts, xx, xy = append(gaps, gap), append(efforts, effort), xx+effort*effort, xy+effort*gap
		}
	}
	if len(gaps) < fewestBlocks {
		return math.NaN()
	}
	gain := max(-gains, min(gains, xy/(xx+1e-9)))
	for i := range gaps {
		gaps[i] -= gain * efforts[i]
	}
	offset := max(-offsets, min(offsets, series.Median(slices.Clone(gaps))))
	for i := range gaps {
		gaps[i] -= offset
	}
	return spread(gaps)
}

// unphysical tells whether a pass speeds up under its brake and slows under its throttle, as no road makes one do.
func unphysical(blocks []block) bool {
	const hard, impossible = 0.7, 2.0 // m/s²
	var manoeuvres, contrary [2]int
	for _, b := range blocks {
		if way := int(math.Float64bits(b.accel) >> 63); b.known && math.Abs(b.accel) > hard {
			if manoeuvres[way]++; b.accel*b.effort < 0 && math.Abs(b.road()) > impossible {
				contrary[way]++
			}
		}
	}
	return 2*contrary[0] > manoeuvres[0] && 2*contrary[1] > manoeuvres[1]
}

// suspects returns the passes that contradict physics, or that no other vehicle bears out although
// the others bear one another out. Vehicles are weighed, not passes, so repeating a lie does not help it.
func (j *jury) suspects() (suspects []*pass) {
	const (
		plain = 0.2 // m/s²: no two sound vehicles differ by more
		times = 3   // what the others differ by
	)
	n := len(j.passes)
	apart := make([]float64, n*n)
	for a := range n {
		for b := range a {
			if apart[a*n+b] = math.NaN(); j.passes[a].newest.Vehicle() != j.passes[b].newest.Vehicle() {
				apart[a*n+b] = distance(j.blocks[a], j.blocks[b])
			}
			apart[b*n+a] = apart[a*n+b]
		}
		apart[a*n+a] = math.NaN()
	}
	nearest := func(a int, without string) float64 {
		least := math.Inf(1)
		for b, p := range j.passes {
			if apart[a*n+b] < least && p.newest.Vehicle() != without {
				least = apart[a*n+b]
			}
		}
		return least
	}
	for a, p := range j.passes {
		contradicted := false
		if own := nearest(a, ""); own > plain && !math.IsInf(own, 1) {
			var usual []float64
			for b, other := range j.passes {
				if d := nearest(b, p.newest.Vehicle()); other.newest.Vehicle() != p.newest.Vehicle() && !math.IsInf(d, 1) {
					usual = append(usual, d)
				}
			}
			contradicted = usual != nil && own > times*series.Median(usual)
		}
		if contradicted || unphysical(j.blocks[a]) {
			suspects = append(suspects, p)
		}
	}
	return suspects
}

// splitPayloads returns the passes, with each trip in two eras if its gain changed on the way. Only
// the other trips can show that: to a pass alone, a load is a steeper road.
func (j *jury) splitPayloads() (passes []*pass) {
	trips := map[tripKey][]int{}
	for i, p := range j.passes {
		trips[p.newest.tripKey()] = append(trips[p.newest.tripKey()], i)
	}
	for i, p := range j.passes {
		own := trips[p.newest.tripKey()]
		if own[0] != i {
			continue
		}
		own = slices.SortedFunc(slices.Values(own), func(a, b int) int { return j.passes[b].newer(j.passes[a]) })
		at, sample := j.payloadChange(own)
		for turn, k := range own {
			switch p := j.passes[k]; {
			case at < 0 || turn < at:
				passes = append(passes, p)
			case turn > at || sample < 2:
				passes = append(passes, &pass{p.track, p.first, p.along, 1})
			case len(p.along)-sample < 3:
				passes = append(passes, p)
			default:
				passes = append(passes, &pass{p.track, p.first, p.along[:sample+1], 0}, &pass{p.track, p.first + sample, p.along[sample:], 1})
			}
		}
	}
	slices.SortStableFunc(passes, (*pass).newer)
	return passes
}

// payloadChange looks along one trip's passes, in order, for the place at which two gains explain far more
// than one. It returns which pass and which sample, or -1.
func (j *jury) payloadChange(own []int) (turn, sample int) {
	const step, explained, disputed = 1.15, 0.5, 0.2
	type sums struct {
		xx, xy, yy   float64
		turn, sample int
	}
	running := []sums{{}}
	var others []float64
	for turn, k := range own {
		for at, b := range j.blocks[k] {
			others = others[:0]
			for other, blocks := range j.blocks {
				if b.known && blocks[at].known && !slices.Contains(own, other) {
					others = append(others, blocks[at].road())
				}
			}
			if len(others) == 0 {
				continue
			}
			// Where the newest of them stands apart too, it may be the road that has changed.
			if newest, road := others[0], series.Median(others); math.Abs(newest-road) < disputed {
				last, needed := running[len(running)-1], b.accel-road
				running = append(running, sums{last.xx + b.effort*b.effort, last.xy + b.effort*needed, last.yy + needed*needed, turn, b.sample})
			}
		}
	}
	all := running[len(running)-1]
	turn, least := -1, explained*(all.yy-all.xy*all.xy/all.xx)
	for i := fewestBlocks; i < len(running)-fewestBlocks; i++ {
		s := running[i]
		before, after := s.xy/s.xx, (all.xy-s.xy)/(all.xx-s.xx)
		if left := all.yy - before*s.xy - after*(all.xy-s.xy); left < least && min(before, after) > 0 && max(before/after, after/before) > step {
			least, turn, sample = left, s.turn, s.sample
		}
	}
	return turn, sample
}

// newer orders passes from the newest to the oldest.
func (p *pass) newer(q *pass) int {
	return cmp.Or(q.newest.Compare(p.newest), cmp.Compare(q.first+len(q.along), p.first+len(p.along)))
}

// vet chooses the passes for a fit, and names the vehicles whose newest pass it had to leave out.
func vet(passes []*pass, length, cell float64) (sound []*pass, distrusted []string) {
	if sound = choose(passes, length); len(sound) == 0 {
		return nil, nil
	}
	each := blockLength(sound, cell)
	// Those that take a suspect's place are tried in their turn.
	for range 3 {
		j := newJury(sound, length, each)
		suspects := j.suspects()
		if len(suspects) == 0 {
			return j.splitPayloads(), distrusted
		}
		for _, p := range suspects {
			id := p.newest.Vehicle()
			if newest := slices.IndexFunc(passes, func(q *pass) bool { return q.newest.Vehicle() == id }); passes[newest] == p && !slices.Contains(distrusted, id) {
				distrusted = append(distrusted, id)
			}
		}
		guilty := func(p *pass) bool { return slices.Contains(suspects, p) }
		sound, passes = slices.DeleteFunc(sound, guilty), slices.DeleteFunc(passes, guilty)
		if len(sound) < len(passes) {
			sound = choose(passes, length)
		}
	}
	return sound, distrusted
}
