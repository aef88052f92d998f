package road_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

var yard = geo.LatLon{Lat: 45.5, Lon: -73.6}

// accuracy is how a profile compares with a scene's true road, metre by metre.
type accuracy struct {
	known, within float64 // shares: of the metres, and of the known ones that are within 2σ
	rms, worst    float64
}

func compare(p *road.Profile, scene *sim.Scene) (a accuracy) {
	var n float64
	for s := 0.0; s < scene.Route.Path.Length(); s++ {
		if cell := p.At(s); cell.Known() {
			miss := math.Abs(cell.Road - scene.Course.Road(s))
			n, a.rms, a.worst = n+1, a.rms+miss*miss, max(a.worst, miss)
			if miss <= 2*cell.Sigma {
				a.within++
			}
		}
	}
	return accuracy{n / scene.Route.Path.Length(), a.within / n, math.Sqrt(a.rms / n), a.worst}
}

func wantMap(t *testing.T, scene *sim.Scene, experiences []*road.Experience, known, rms float64) accuracy {
	t.Helper()
	a := compare(sim.Survey(scene.Route.Path, experiences), scene)
	if a.known < known || !(a.rms <= rms) {
		t.Errorf("%+v; want known at least %g and rms at most %g", a, known, rms)
	}
	t.Logf("%+v", a)
	return a
}

func TestUnlikeVehiclesFindTheRoadAnywhere(t *testing.T) {
	for name, start := range map[string]geo.LatLon{
		"Montreal": yard, "null island": {}, "date line": {Lat: -16.8, Lon: 179.999}, "Svalbard": {Lat: 78.2, Lon: 15.6},
		"south pole": {Lat: -89.9995, Lon: 10},
	} {
		t.Run(name, func(t *testing.T) {
			scene := sim.Campus(start, 900, uint64(len(name)))
			if a := wantMap(t, scene, sim.Scouted(scene, 1), 0.98, 0.045); a.within < 0.9 {
				t.Errorf("the truth is within 2σ at only %.0f%% of places", 100*a.within)
			}
		})
	}
}

func TestSectionsJoinSmoothly(t *testing.T) {
	scene := sim.Campus(yard, 5000, 1)
	if a := wantMap(t, scene, sim.Scouted(scene, 1), 0.99, 0.04); a.worst > 0.3 {
		t.Errorf("the worst place is off by %g", a.worst)
	}
}

// Every vehicle is a third weaker than its data sheet, so no average would cancel the error.
func TestGainsAreFittedTogetherWithTheMap(t *testing.T) {
	scene := sim.Campus(yard, 1200, 2)
	var experiences []*road.Experience
	for i, spec := range []vehicle.Spec{sim.Cart(), sim.Van(), sim.Shuttle()} {
		paced := sim.Campus(yard, 1200, uint64(10+i))
		own := sim.NewScene(scene.Points, scene.Course.Ground, func(along, _ float64) float64 { return paced.Target(along) })
		m := sim.Machine{Spec: spec, Slowness: 1, Truth: vehicle.Calibration{DriveGain: 0.67, BrakeGain: 0.67, WheelScale: 1.05}}
		experiences = append(experiences, sim.Scout{Scene: own, Machine: m, Seed: uint64(i)}.Experiences()...)
	}
	// Taken at their data sheets, they would give a map that is off by 0.25.
	wantMap(t, scene, experiences, 0.98, 0.05)
}

// Laps that are driven alike say nothing of the gain, however many there are, and must not shrink it.
func TestIdenticalLapsKeepTheDataSheetsGain(t *testing.T) {
	scene := sim.NewScene(sim.Trace(yard, 0, sim.Piece{Length: 400, Turn: 360}), sim.Hills(rand.New(rand.NewPCG(2, 0)), 400, 30), steady)
	// An unbraced fit is off by 0.23.
	wantMap(t, scene, slices.DeleteFunc(laps(scene, 9), func(e *road.Experience) bool { return e.Part < 4 }), 1, 0.07)
}

func TestOnePassIsAMapThatKnowsItsLimits(t *testing.T) {
	scene := sim.Campus(yard, 600, 3)
	one := sim.Scout{Scene: scene, Machine: sim.Worn(sim.Cart(), rand.New(rand.NewPCG(1, 0)))}.Experiences()
	if a := wantMap(t, scene, one, 0.98, 0.12); a.within < 0.9 {
		t.Errorf("the truth is within 2σ at only %.0f%% of places", 100*a.within)
	}
	alone, together := sim.Survey(scene.Route.Path, one).At(300), sim.Survey(scene.Route.Path, slices.Concat(one, sim.Scouted(scene, 1))).At(300)
	if alone.Passes != 1 || together.Passes != 4 || together.Sigma > 0.7*alone.Sigma {
		t.Errorf("one pass gives %+v and four give %+v", alone, together)
	}
}

func TestASlowLogStillGivesTheRoad(t *testing.T) {
	scene := sim.NewScene(sim.Trace(yard, 0, sim.Piece{Length: 4000}), sim.Hills(rand.New(rand.NewPCG(1, 0)), 4000, 200), sim.Cruise(12))
	scene.Course.Blend = 40
	var experiences []*road.Experience
	for seed := range uint64(3) {
		recorder := road.NewRecorder(road.Trip{Name: string(rune('a' + seed)), Spec: sim.Van(), Cell: 1})
		own := sim.NewScene(scene.Points, nil, func(along, _ float64) float64 { return 12 + 2*math.Sin(along/90+2*float64(seed)) })
		own.Course = scene.Course
		var impulse float64
		for _, r := range (sim.Scout{Scene: own, Machine: sim.Exact(sim.Van()), Seed: seed}).Readings() {
			if impulse += r.Throttle.V / sim.Usual().Rate; r.HasFix && math.Mod(r.Fix.Time+0.01, 1) < 0.02 {
				u := impulse
				impulse = 0
				fix := road.Fix{Time: r.Time, At: geo.LatLon{Lat: r.Fix.Lat, Lon: r.Fix.Lon}.Point(), Speed: math.NaN(), Accuracy: 2}
				done, _ := recorder.Add(road.Observation{Time: r.Time, WheelSpeed: r.WheelSpeed.V, Throttle: max(u, 0), Brake: max(-u, 0),
					RPM: r.RPM.V, Power: math.NaN(), Calibration: vehicle.Nominal(), Fix: fix, HasFix: true})
				experiences = append(experiences, done...)
			}
		}
		done, _ := recorder.Flush()
		experiences = append(experiences, done...)
	}
	wantMap(t, scene, experiences, 0.97, 0.06)
}

func TestNoRoadIsLearntFromDoubtfulSamples(t *testing.T) {
	descent := []sim.Stretch{{Grade: 0.03, Rolling: sim.Tarmac}, {From: 100, Grade: -0.1, Rolling: sim.Tarmac}, {From: 200, Grade: 0.03, Rolling: sim.Tarmac}}
	scene := sim.NewScene(sim.Trace(yard, 0, sim.Piece{Length: 300}), descent, sim.Cruise(5))
	inside := func(along float64) bool { return along > 100 && along < 200 }
	unbraked := sim.Exact(sim.Cart())
	for name, tamper := range map[string]func(*sensors.Reading, float64){
		"a brake that is not measured": func(r *sensors.Reading, _ float64) { r.Throttle.V, r.BrakeHidden = max(0, r.Throttle.V), true },
		"no throttle":                  func(r *sensors.Reading, along float64) { r.Throttle.Known = !inside(along) },
		"no wheel speed":               func(r *sensors.Reading, along float64) { r.WheelSpeed.Known = !inside(along) },
		"no fix":                       func(r *sensors.Reading, along float64) { r.HasFix = r.HasFix && !inside(along) },
		"spinning wheels": func(r *sensors.Reading, along float64) {
			if inside(along) {
				r.WheelSpeed.V *= 1.25
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			experiences := sim.Scout{Scene: scene, Machine: unbraked, Tamper: tamper}.Experiences()
			wantMap(t, scene, experiences, 0.5, 0.06)
			if cell := sim.Survey(scene.Route.Path, experiences).At(150); cell.Known() {
				t.Errorf("learnt %+v", cell)
			}
		})
	}
}

// Gains of 0 and a flat road would explain these two perfectly.
func TestPassesThatMoveAlikeDoNotSwitchTheEnginesOff(t *testing.T) {
	scene := sim.Campus(yard, 600, 7)
	right := once(scene, 1)
	experiences := slices.Clone(right)
	for _, e := range right {
		header := e.Header
		header.Spec.ID, header.Spec.Lag, header.Spec.Engine = "misdescribed", 0.6, sim.Robot().Engine
		header.Spec.Engine.Motor = &vehicle.Motor{StallForce: 2600, FreeSpeed: 150, MaxForce: 2000}
		wrong, err := road.New(header, e.Samples)
		if err != nil {
			t.Fatal(err)
		}
		experiences = append(experiences, wrong)
	}
	wantMap(t, scene, experiences, 0.98, 0.2) // a flat road would be off by 0.5
}

func TestAMassThatIsFarOffIsStillFound(t *testing.T) {
	scene := sim.Campus(yard, 900, 2)
	var experiences []*road.Experience
	for seed := range uint64(3) {
		paced := sim.Campus(yard, 900, 10+seed)
		own := sim.NewScene(scene.Points, scene.Course.Ground, func(along, _ float64) float64 { return paced.Target(along) })
		for _, e := range once(own, seed) {
			header := e.Header
			header.Spec.Mass, header.Spec.DragArea = 0.4*header.Spec.Mass, 0.4*header.Spec.DragArea
			light, err := road.New(header, e.Samples)
			if err != nil {
				t.Fatal(err)
			}
			experiences = append(experiences, light)
		}
	}
	wantMap(t, scene, experiences, 0.98, 0.08)
}

func TestOnlyTheLatestRevisionCounts(t *testing.T) {
	scene := sim.Campus(yard, 600, 7)
	var old, latest []*road.Experience
	for _, e := range once(scene, 1) {
		header := e.Header
		header.Revision = 1
		revised, err := road.New(header, e.Samples)
		if err != nil {
			t.Fatal(err)
		}
		old, latest = append(old, e), append(latest, revised)
	}
	if !slices.Equal(cells(sim.Survey(scene.Route.Path, slices.Concat(old, latest))), cells(sim.Survey(scene.Route.Path, latest))) {
		t.Error("the old revision counts")
	}
}

func TestAWheelSpeedOnSomeTicksIsEnough(t *testing.T) {
	scene, tick := sim.Campus(yard, 400, 7), 0
	sparse := func(r *sensors.Reading, _ float64) { tick++; r.WheelSpeed.Known = tick%3 == 0 }
	wantMap(t, scene, sim.Scout{Scene: scene, Machine: sim.Exact(sim.Cart()), Tamper: sparse}.Experiences(), 0.98, 0.04)
}
