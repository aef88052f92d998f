package care

// switches solves the optimal switching problem over some stretches: it returns whether to take care on
// each, so that the sum of the gains where it does, less a cost for each change of pace, is greatest.
// The vehicle begins careful or not, and ends normal. Care is not optional where a gain is +Inf.
func switches(gains []float64, careful bool, cost float64) []bool {
	// Backwards, advantage[i] is how much more can be had from stretch i on by taking care on it. Whatever
	// the next one's is, a switch caps what it is worth to be ready for that.
	advantage, next := make([]float64, len(gains)), -cost
	for i := len(gains) - 1; i >= 0; i-- {
		advantage[i] = gains[i] + max(-cost, min(cost, next))
		next = advantage[i]
	}
	paces := make([]bool, len(gains))
	for i, a := range advantage {
		careful = a > cost || careful && a >= -cost
		paces[i] = careful
	}
	return paces
}
