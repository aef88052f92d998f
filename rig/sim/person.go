package sim

import "roadforce/mechanisms/vehicle"

// Person drives by feel: they know their vehicle roughly, and notice a hill once it has slowed them.
type Person struct {
	lean float64 // what they have learnt to add, m/s²
}

// Throttle returns what the person does this tick to reach a speed. At 0, they stop and hold.
func (p *Person) Throttle(t *Trip, target float64) float64 {
	const briskest = 2.0 // m/s²
	spec := &t.Machine.Spec
	if target == 0 && t.Speed < 0.3 {
		return Parked
	}
	reaction := 0.4 + 2*spec.Delay + spec.Lag
	push := (target - t.Speed) / reaction
	if push > -briskest && push < briskest {
		p.lean += push / (4 * reaction) / t.Conditions.Rate
	}
	accel := max(-briskest, min(briskest, push)) + p.lean + spec.Drag(t.Speed) - vehicle.FlatRoad
	return spec.Throttle(accel, t.operating(), vehicle.Nominal())
}
