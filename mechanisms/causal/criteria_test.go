package causal

import "slices"

// The criteria, as they are defined. The tests hold the searches against them.

// Adjusts tells whether adjusting by z gives the total effect of x on y.
func (d *Diagram) Adjusts(x, y, z []string) (bool, error) {
	q, err := d.distinct(x, y, z)
	if err != nil {
		return false, err
	}
	backDoors, forbidden := d.backDoors(q[0], q[1])
	return !slices.ContainsFunc(q[2], func(v node) bool { return forbidden[v] }) && backDoors.openPath(q[0], q[1], q[2]) == nil, nil
}

// Safe tells whether a choice of inputs meets the sequential π-backdoor criterion.
func (m *Imitation) Safe(inputs Inputs) (bool, error) {
	parents := slices.Clone(m.parents)
	for _, x := range slices.Backward(m.actions) {
		q, err := m.distinct(inputs[m.variables[x].Name])
		if err != nil {
			return false, err
		}
		z := q[0]
		if slices.ContainsFunc(z, func(v node) bool { return m.variables[v].Latent || m.time[v] >= m.time[x] }) {
			return false, nil
		}
		if reach(parents, []node{m.reward}, nil)[x] &&
			arrowsFrom(parents).without(func(from, _ node) bool { return from == x }).openPath([]node{x}, []node{m.reward}, z) != nil {
			return false, nil
		}
		parents[x] = z // earlier actions are judged with this one imitated
	}
	return true, nil
}
