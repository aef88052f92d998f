package control_test

import (
	"math"
	"testing"

	"roadforce/daemon/control"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// oily is a level road with oil before its stop line.
func oily() *sim.Scene {
	scene := straight(200, 6)
	scene.Course.Spills = []sim.Spill{{From: 180, To: 260, Grip: 0.08}}
	return scene
}

func slide(scene *sim.Scene, from, to, grip float64) road.Slide {
	path := scene.Route.Path
	s := road.Slide{Vehicle: "peer", Time: sim.Epoch, Grip: grip, Speed: 5, Accuracy: 0.3, Heading: path.Heading(from, 1)}
	for along := from; along <= to; along += 2 {
		s.Line = append(s.Line, path.At(along))
	}
	return s
}

// warned is a map that holds nothing but hazards.
func warned(scene *sim.Scene, slides ...road.Slide) *road.Profile {
	survey := road.NewSurvey(scene.Route.Path, 1)
	survey.Warn(slides)
	return survey.Cover(0, scene.Route.Path.Length(), sim.Library(nil))
}

func TestNobodySlidesWhereAnotherDid(t *testing.T) {
	first := newDrive(oily(), sim.Exact(sim.Van())).arm()
	learnt := first.share(t)
	first.halts(t, control.RouteEnd)
	if first.record.Sliding() < 0.5 {
		t.Fatal("the first vehicle did not slide")
	}
	profile := learnt()
	for _, m := range wornVehicles() {
		t.Run(m.Spec.ID, func(t *testing.T) {
			d := newDrive(oily(), m).with(profile).arm()
			d.halts(t, control.RouteEnd)
			below(t, "sliding", d.record.Sliding(), 0.05) // the hold may lock the wheels for the last millimetre
			below(t, "miss of the line", math.Abs(d.Along-200), 1)
		})
	}
}

func TestASlideOnUnmappedGroundIsCaughtAndEased(t *testing.T) {
	for _, m := range wornVehicles() {
		t.Run(m.Spec.ID, func(t *testing.T) {
			scene := straight(300, 6)
			scene.Course.Spills = []sim.Spill{{From: -10, To: 100, Grip: 0.08}}
			d := newDrive(scene, m).arm()
			d.until(t, "felt the slide", func() bool { return d.status.Traction.Sliding })
			below(t, "time to notice", d.record.Sliding(), 1)
			d.to(t, 150)
			below(t, "sliding", d.record.Sliding(), 8) // of over 20 s on the oil
			below(t, "overshoot", overshoot(d.record, 6), 0.15)
			below(t, "error after", worst(d.during(5)), 0.15)
		})
	}
}

func TestAFadedHazardHidesNoFreshOne(t *testing.T) {
	scene := oily()
	old := slide(scene, 180, 200, 0.05)
	old.Time -= 24 * 3600
	d := newDrive(scene, sim.Exact(sim.Van())).with(warned(scene, old, slide(scene, 180, 200, 0.064))).arm()
	d.halts(t, control.RouteEnd)
	below(t, "sliding", d.record.Sliding(), 0.05)
}

func TestAWheelSensorThatReadsLowGetsItsBrakeBack(t *testing.T) {
	for _, m := range wornVehicles() {
		d := newDrive(straight(400, 6, slope(-0.12)), m).arm()
		d.to(t, 100)
		d.tamper = func(r *sensors.Reading) { r.WheelSpeed.V /= 2 }
		below(t, m.Spec.ID+"'s overshoot", overshoot(d.during(20), 6), 0.35)
	}
}

func TestStopsOnAClimbThatIsTooSlick(t *testing.T) {
	for _, m := range wornVehicles() {
		scene := straight(300, 3, slope(0), sim.Stretch{From: 40, Grade: 0.075, Rolling: sim.Tarmac})
		scene.Course.Spills = []sim.Spill{{From: 40, To: 300, Grip: 0.085}}
		d := newDrive(scene, m).arm()
		d.during(120)
		below(t, m.Spec.ID+"'s rollback", d.record.Rollback(), 0.5)
		below(t, m.Spec.ID+"'s speed", -d.Speed, 0)
	}
}

func TestNoRunUpWithoutAHill(t *testing.T) {
	scene := sim.NewScene(sim.Trace(depot, 0, sim.Piece{Length: 200}), nil, func(along, _ float64) float64 { return min(8, max(2, along-58)) })
	d := newDrive(scene, sim.Exact(sim.Cart()), func(s *control.Settings, _ *sim.Conditions) { s.Limits.RunUp = 1.5 }).with(warned(scene)).arm()
	d.to(t, 58)
	below(t, "overshoot", overshoot(d.record, 2), 0.1)
}

func TestSlowsForASlickBend(t *testing.T) {
	const radius, grip = 15.0, 0.1
	bend := radius * math.Pi / 2
	scene := sim.NewScene(sim.Trace(depot, 0, sim.Piece{Length: 100}, sim.Piece{Length: bend, Turn: 90}, sim.Piece{Length: 150}), nil, sim.Cruise(6))
	for name, c := range map[string]struct{ grip, least, most float64 }{
		"as the grip allows":     {grip, 2, math.Sqrt(9.81 * grip * radius)},
		"to the floor, at least": {road.LeastGrip, 1, math.Sqrt(9.81 * road.LeastGrip * radius)},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDrive(scene, sim.Exact(sim.Cart())).with(warned(scene, slide(scene, 100, 100+bend, c.grip))).arm()
			d.to(t, 220)
			for _, m := range d.record.Between(103, 97+bend) {
				if m.Speed < c.least || m.Speed > c.most {
					t.Fatalf("%.2f m/s at %.0f m, want %.2f to %.2f", m.Speed, m.Along, c.least, c.most)
				}
			}
			below(t, "overshoot", overshoot(d.record, 6), 0.03)
			below(t, "error after", worst(d.during(2)), 0.1)
		})
	}
}

func TestARunUpStaysWithinItsAllowance(t *testing.T) {
	scene := straight(400, 6, slope(0), sim.Stretch{From: 200, Grade: 0.16, Rolling: sim.Tarmac}, sim.Stretch{From: 225, Rolling: sim.Tarmac})
	profile, m := sim.Survey(scene.Route.Path, sim.Scouted(scene, 1)), sim.Exact(sim.Cart())
	m.Spec.Engine.Curve.Power /= 2
	climb := func(allowance float64) float64 {
		d := newDrive(scene, m, func(s *control.Settings, _ *sim.Conditions) { s.Limits.RunUp = allowance }).with(profile).arm()
		d.to(t, 300)
		slowest, fastest := math.Inf(1), 0.0
		for _, m := range d.record.Between(100, 300) {
			slowest, fastest = min(slowest, m.Speed), max(fastest, m.Speed)
		}
		below(t, "top speed", fastest, 6+allowance+0.1)
		return slowest
	}
	without, with := climb(0), climb(1.5)
	below(t, "loss on the hill", 6-with, 0.75*(6-without))
}
