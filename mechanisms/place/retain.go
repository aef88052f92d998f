package place

import (
	"slices"

	"roadforce/mechanisms/series"
)

// Retain says whether a new reel shows anything that those of its tile do not, and if so, which of
// those it makes needless. A road that is driven daily thus costs no writing, and keeps a few of its
// appearances, such as by day and by night.
func Retain(held []*Reel, fresh *Reel, spacing float64) (keep bool, needless []*Reel) {
	const (
		beyond      = 0.12 // how much more alike than two places are by chance
		further     = 8    // places
		appearances = 3
		most        = 64 // reels in a tile
	)
	near := func(p *Place, r *Reel, least float32) bool {
		return slices.ContainsFunc(r.Places, func(q Place) bool { return p.Near(&q, spacing) && (least < 0 || p.Look.resembles(&q.Look) > least) })
	}
	// shown tells whether nearly every place of a reel is in enough others.
	shown := func(r *Reel, others []*Reel, enough int, least float32) bool {
		missed := 0
		for i := 0; i < len(r.Places) && 20*missed <= len(r.Places); i++ {
			found := 0
			for k := 0; k < len(others) && found < enough; k++ {
				if near(&r.Places[i], others[k], least) {
					found++
				}
			}
			if found < enough {
				missed++
			}
		}
		return 20*missed <= len(r.Places)
	}
	chance := make([]float64, len(fresh.Places))
	for i := range chance {
		chance[i] = float64(fresh.Places[i].Look.resembles(&fresh.Places[(i+further)%len(chance)].Look))
	}
	if shown(fresh, held, 1, float32(min(0.5, max(0, series.Median(chance))+beyond))) {
		return false, nil
	}
	kept := []*Reel{fresh}
	for _, r := range slices.Backward(slices.SortedFunc(slices.Values(held), (*Reel).Compare)) {
		if len(kept) == most || shown(r, kept, appearances, -1) {
			needless = append(needless, r)
		} else {
			kept = append(kept, r)
		}
	}
	return true, needless
}
