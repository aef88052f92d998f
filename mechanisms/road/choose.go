package road

import (
	"cmp"
	"slices"
)

// How many passes a fit uses at any one place, and in all.
const (
	passesPerVehicle = 6
	passesPerPlace   = 12
	passesPerFit     = 64
)

// choose picks the passes for a fit over length metres: the newest two at each place, which can show a
// change; then each vehicle's newest first, and an older one only where it adds to a place that has too few.
// It leaves the passes, and returns them, from the newest to the oldest.
func choose(passes []*pass, length float64) []*pass {
	const places = 128
	place := func(s float64) int { return max(0, min(places-1, int(s/length*places))) }
	slices.SortStableFunc(passes, (*pass).newer)
	var newer [places]int
	turn, taken := map[*pass]int{}, map[string]int{}
	for _, p := range passes {
		turn[p] = taken[p.newest.Vehicle()]
		taken[p.newest.Vehicle()]++
		for i := place(p.from()); i <= place(p.to()); i++ {
			if newer[i]++; newer[i] <= 2 {
				turn[p] = -1
			}
		}
	}

	var all [places]int
	own := map[string][places]int{}
	var chosen []*pass
	for _, p := range slices.SortedStableFunc(slices.Values(passes), func(a, b *pass) int { return cmp.Compare(turn[a], turn[b]) }) {
		mine, adds := own[p.newest.Vehicle()], false
		withAll := all
		for i := place(p.from()); i <= place(p.to()); i++ {
			adds = adds || (mine[i] < passesPerVehicle && all[i] < passesPerPlace)
			mine[i]++
			withAll[i]++
		}
		if adds && len(chosen) < passesPerFit {
			chosen, all, own[p.newest.Vehicle()] = append(chosen, p), withAll, mine
		}
	}
	slices.SortStableFunc(chosen, (*pass).newer)
	return chosen
}
