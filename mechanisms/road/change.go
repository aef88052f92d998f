package road

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"roadforce/mechanisms/series"
)

// surprising is how many standard deviations the newest passes must stand from the older ones. Under
// normal noise, that and the demand that two agree give under one false alarm in 1,000 places. A false
// alarm only costs a place its older passes.
const surprising = 4

// findChanges runs a sequential test over the passes at each place, in the order of time: the
// generalised likelihood ratio for a step in their mean, which is CUSUM for a step of unknown size. Where
// it fires, the passes before the step are outdated. It reports whether any are.
func (f *fit) findChanges() (found bool) {
	if len(f.witnesses) < 3 {
		return false
	}
	order := slices.SortedStableFunc(slices.Values(f.witnesses), func(a, b *witness) int { return a.newer(b.pass) })
	blocks := int(float64(f.nodes)/f.block) + 2
	misses := make([][]float64, len(order))
	for i, w := range order {
		w.outdated = nil
		misses[i] = f.blockMisses(w, blocks)
	}
	noise := noises(misses)

	const hidden = 5 // blocks
	var here []evidence
	for b := range blocks {
		// Passes that are a little out of place, or of time, differ wherever the road does.
		node := func(b int) float64 { return f.road[max(0, min(f.nodes, int(float64(b)*f.block)))] }
		edge := max(math.Abs(node(b+1)-node(b)), math.Abs(node(b+2)-node(b+1))/2, math.Abs(node(b)-node(b-1))/2)
		here = here[:0]
		for i, w := range order {
			if miss := misses[i][b]; !math.IsNaN(miss) {
				blur := edge * (0.1 + w.accuracy/(f.block*f.step))
				here = append(here, evidence{w, miss, 1 / (noise[i]*noise[i] + blur*blur)})
			}
		}
		for _, e := range here[current(here):] {
			if found = true; e.outdated == nil {
				e.outdated = make([]bool, blocks)
			}
			// A change seldom ends with a block, and goes on through an edge that hides it for a few.
			from := max(0, b-1)
			if last := slices.Index(e.outdated[max(0, b-hidden):b], true); last >= 0 {
				from = max(0, b-hidden) + last
			}
			for near := from; near <= min(blocks-1, b+1); near++ {
				e.outdated[near] = true
			}
		}
	}
	for i, w := range order {
		w.retire(misses[i])
	}
	return found
}

// retire outdates the whole of a pass that is mostly so. Where it still agrees, that may be only because
// the road has changed there by just what the newer passes' offsets took up.
func (w *witness) retire(misses []float64) {
	balance := 0
	for b, outdated := range w.outdated {
		if outdated {
			balance++
		} else if !math.IsNaN(misses[b]) {
			balance--
		}
	}
	if balance > 0 {
		w.outdated = slices.Repeat([]bool{true}, len(misses))
	}
}

// blockMisses returns how far a pass puts the road from the fitted one in each block, or NaN.
func (f *fit) blockMisses(w *witness, blocks int) []float64 {
	misses, times, covered := make([]float64, blocks), make([]float64, blocks), make([]float64, blocks)
	drives := make([]float64, blocks)
	for l, e := range f.equations(w) {
		b := int(l.x[1] / f.block)
		drives[b] += e.own[driveGain]
		misses[b], times[b], covered[b] = misses[b]+e.residual(f.road, f.calibration(w)), times[b]+e.own[offset], covered[b]+(l.x[2]-l.x[0])/2
	}
	for b := range misses {
		if misses[b], drives[b] = misses[b]/times[b], drives[b]/times[b]; covered[b] < f.block/2 {
			misses[b] = math.NaN()
		}
	}
	unbend(misses, drives)
	return misses
}

// unbend gives back what a pass's own gain and offset took up of a change, and spread over the whole
// road. It chooses them anew by the least median of the misses, which a change in under half does not move.
func unbend(misses, drives []float64) {
	const widest, step = 0.3, 0.02
	var left []float64
	least, gain, offset := math.Inf(1), 0.0, 0.0
	for g := -widest; g <= widest; g += step {
		left = left[:0]
		for b, miss := range misses {
			if !math.IsNaN(miss) {
				left = append(left, miss-g*drives[b])
			}
		}
		middle := series.Median(left)
		floats.AddConst(-middle, left)
		if size := spread(left) + calm*math.Abs(g); size < least {
			least, gain, offset = size, g, middle
		}
	}
	floats.AddScaled(misses, -gain, drives)
	floats.AddConst(-offset, misses)
}

// noises judges each pass by the one that it agrees with best, so that a change is not taken for noise.
func noises(misses [][]float64) []float64 {
	noise := slices.Repeat([]float64{math.Inf(1)}, len(misses))
	var gaps []float64
	for i := range misses {
		for j := range i {
			gaps = gaps[:0]
			for b, miss := range misses[i] {
				if gap := miss - misses[j][b]; !math.IsNaN(gap) {
					gaps = append(gaps, gap)
				}
			}
			if len(gaps) >= fewestBlocks {
				each := max(calm, spread(gaps)/math.Sqrt2)
				noise[i], noise[j] = min(noise[i], each), min(noise[j], each)
			}
		}
	}
	return noise
}

type evidence struct {
	*witness
	miss, weight float64
}

// current returns how many passes, from the newest, have come since the likeliest change: all, if there was none.
func current(newestFirst []evidence) int {
	var total, totalWeight float64
	for _, e := range newestFirst {
		total, totalWeight = total+e.weight*e.miss, totalWeight+e.weight
	}
	count, best := len(newestFirst), float64(surprising)
	var sum, weight float64
	for i := range len(newestFirst) - 1 {
		e := newestFirst[i]
		sum, weight = sum+e.weight*e.miss, weight+e.weight
		// Nothing says which of two undated trips came first.
		if ordered := e.newest.Start > 0 || e.newest.tripKey() == newestFirst[i+1].newest.tripKey(); i == 0 || !ordered {
			continue
		}
		old := (total - sum) / (totalWeight - weight)
		step := sum/weight - old
		shown := func(e evidence) bool { return (e.miss-old)/step > 0.5 }
		if z := math.Abs(step) / math.Sqrt(1/weight+1/(totalWeight-weight)); z > best && shown(newestFirst[0]) && shown(newestFirst[1]) {
			count, best = i+1, z
		}
	}
	return count
}
